#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "io/post_box.h"

// Python and the runtime share no objects. They talk over numbered channels, in JSON: Python tells the
// runtime's thread a word, and finds notes in a mailbox. So native code never waits for the interpreter's
// lock.
namespace nexa::native {

class Channel;
class Commons;

// Each note comes with the number of its channel.
using Mailbox = io::Queue<std::pair<std::uint64_t, std::string>>;

// The runtime's thread. Any other thread may call it.
class Service {
 public:
  Service();
  // Runs that are under way are left as if the process had been killed.
  ~Service();

  // The channel has the caller's environment and working folder as they are now. It keeps its runs in the
  // file `store_path`; or, if that is empty, in memory until it is closed.
  void open(std::uint64_t channel, std::shared_ptr<Mailbox> mailbox, std::string store_path);
  void tell(std::uint64_t channel, std::string word);
  void close(std::uint64_t channel);

 private:
  void serve();

  io::EventLoop loop_;
  io::PostBox post_box_{loop_};

  // These belong to the thread.
  std::unique_ptr<Commons> commons_;
  std::map<std::uint64_t, std::unique_ptr<Channel>> channels_;
  bool is_stopping_ = false;

  std::thread thread_;
};

}  // namespace nexa::native
