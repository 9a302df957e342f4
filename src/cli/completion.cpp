#include "cli/completion.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cli/command.h"
#include "jobs/job.h"
#include "runtime/platform.h"
#include "runtime/program.h"
#include "support/text.h"

namespace nexa::cli {
namespace {

// The newest are the ones that people look for, and a key press must not wait for a large store.
constexpr std::size_t most_runs = 1000;

bool is_flag(const Option& option) {
  return std::holds_alternative<bool*>(option.target);
}

// Follows a line word by word, as the parser would.
class Line {
 public:
  void take(std::string_view word) {
    if (const Option* option = std::exchange(awaiting_, nullptr)) return note_value(*option, word);
    if (word.starts_with('-')) {
      const auto [name, value] = cut(word, "=");
      const Option* option = find_option(name);
      if (option == nullptr || is_flag(*option)) return;
      if (name.size() == word.size()) awaiting_ = option;
      return note_value(*option, value);
    }
    for (const Subcommand& child : subcommands_of(name_)) {
      if (child.word == word && positionals_ == 0) return choose(*child.command);
    }
    ++positionals_;
  }

  Completion complete(std::string_view word) && {
    if (awaiting_ != nullptr) {
      offer_values(*awaiting_);
    } else if (const std::size_t sign = word.find('=');
               word.starts_with("--") && sign != std::string_view::npos) {
      if (const Option* option = find_option(word.substr(0, sign))) offer_values(*option);
      for (Completion::Candidate& candidate : found_.candidates)
        candidate.word.insert(0, word.substr(0, sign + 1));
    } else if (word.starts_with('-')) {
      offer_options();
    } else {
      offer_words();
    }
    std::erase_if(found_.candidates,
                  [&](const Completion::Candidate& each) { return !each.word.starts_with(word); });
    return std::move(found_);
  }

 private:
  void choose(const Command& command) {
    name_ = command.name;
    grammar_.emplace(common_);
    if (command.declare != nullptr) action_ = command.declare(*grammar_);
  }

  const Option* find_option(std::string_view name) const {
    for (const Option& option : grammar_->options()) {
      if (std::ranges::count(split(option.name, ","), name) != 0) return &option;
    }
    return nullptr;
  }

  void note_value(const Option& option, std::string_view value) {
    const auto* const* field = std::get_if<std::string*>(&option.target);
    if (field != nullptr && *field == &common_.store) common_.store = value;
  }

  void offer(std::string_view word, std::string_view description = {}) {
    found_.candidates.push_back({std::string{word}, std::string{description}});
  }

  void offer_options() {
    for (const Option& option : grammar_->options()) {
      if (option.name.starts_with('-')) offer(split(option.name, ",").back(), option.help);
    }
    offer("--help", "Show what the command takes");
    if (name_.empty()) offer("--version", "Show the version");
  }

  void offer_words() {
    for (const Subcommand& child : subcommands_of(name_)) {
      if (positionals_ == 0) offer(child.word, child.command->summary);
    }
    std::size_t position = 0;
    for (const Option& option : grammar_->options()) {
      if (option.name.starts_with('-')) continue;
      const bool is_repeated = std::holds_alternative<std::vector<std::string>*>(option.target);
      if (position++ == positionals_ || is_repeated) return offer_values(option);
    }
  }

  void offer_values(const Option& option) {
    const bool is_positional = !option.name.starts_with('-');
    const std::string_view value = is_positional ? option.name : option.value_name;
    for (const std::string& choice : option.choices) offer(choice);
    if (option.name == "--status") return offer_statuses();
    if (value == "RUN") return offer_runs();
    if (value == "DIR" || value == "FOLDER") found_.paths = "/";
    if (value.starts_with("FILE") || value.starts_with("PATH") || value == "DATABASE") found_.paths = "*";
    if (value.starts_with("FILE") && (is_positional || option.name == "--with")) found_.paths = ".nx";
    if (option.name == "--intent") found_.paths = ".nxintent";
  }

  void offer_statuses() {
    if (name_.starts_with("jobs")) {
      for (const jobs::Status status : jobs::all_statuses) offer(name_of(status));
      return;
    }
    for (int status = 0; status <= static_cast<int>(journal::Status::Cancelled); ++status)
      offer(name_of(static_cast<journal::Status>(status)));
  }

  void offer_runs() {
    runtime::LocalPlatform platform{common_.store};
    if (!platform.has_store()) return;
    constexpr auto for_unfinished = std::to_array<std::string_view>(
        {"agent", "approve", "cancel", "deny", "resolve", "resume", "signal"});
    const journal::RunFilter filter{.only_unfinished = std::ranges::count(for_unfinished, name_) != 0,
                                    .limit = most_runs};
    for (const journal::RunRecord& run : platform.store().list(filter)) {
      offer(run.origin.id,
            fmt::format("{}, {}", name_of(run.summary.status),
                        runtime::shorten_path(run.origin.program_path, platform.working_folder())));
    }
  }

  CommonOptions common_;
  // Of the command so far. Its action is never run, but owns the fields that the grammar points to.
  std::string_view name_;
  std::optional<Grammar> grammar_{std::in_place, common_};
  Action action_;
  // The option whose value comes next, or null.
  const Option* awaiting_ = nullptr;
  std::size_t positionals_ = 0;
  Completion found_;
};

}  // namespace

Completion complete(const std::vector<std::string>& words) {
  Line line;
  for (const std::string& word : std::span{words}.first(words.size() - 1)) line.take(word);
  return std::move(line).complete(words.back());
}

}  // namespace nexa::cli
