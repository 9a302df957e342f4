#include "service.h"

#include <filesystem>

#include "channel.h"
#include "support/text.h"

namespace nexa::native {

Service::Service() : thread_{[this] { serve(); }} {}

Service::~Service() {
  post_box_.post([this] { is_stopping_ = true; });
  thread_.join();
}

void Service::serve() {
  commons_ = std::make_unique<Commons>(loop_);
  loop_.run_until([this] { return is_stopping_; });
  channels_.clear();
  commons_.reset();
}

void Service::open(std::uint64_t channel, std::shared_ptr<Mailbox> mailbox, std::string store_path) {
  Surroundings surroundings{.working_folder = std::filesystem::current_path(),
                            .store_path = std::move(store_path)};
  for (const std::string& variable : io::current_environment())
    surroundings.environment.emplace(cut(variable, "="));
  post_box_.post(
      [this, channel, mailbox = std::move(mailbox), surroundings = std::move(surroundings)]() mutable {
        const auto send = [channel, mailbox](std::string note) { mailbox->put({channel, std::move(note)}); };
        channels_[channel] = std::make_unique<Channel>(*commons_, std::move(surroundings), send);
      });
}

void Service::tell(std::uint64_t channel, std::string word) {
  post_box_.post([this, channel, word = std::move(word)] {
    if (const auto found = channels_.find(channel); found != channels_.end()) found->second->hear(word);
  });
}

void Service::close(std::uint64_t channel) {
  post_box_.post([this, channel] { channels_.erase(channel); });
}

}  // namespace nexa::native
