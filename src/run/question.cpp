#include "run/question.h"

#include <fmt/core.h>

#include <list>

#include "run/boundary.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"

namespace nexa::run {
namespace {

class Question;

struct QuestionQueue {
  std::list<Question*> questions;
};

class Question final : public io::Activity {
 public:
  Question(Task& task, std::string text, std::function<void(std::optional<Decision>)> done)
      : world_{task.world()},
        clock_{task.boundary().clock()},
        queue_{task.attachments().get<QuestionQueue>().questions},
        text_{std::move(text)},
        done_{std::move(done)} {
    clock_.pause();
    queue_.push_back(this);
    if (queue_.size() == 1) take_turn();
  }
  Question(const Question&) = delete;
  Question& operator=(const Question&) = delete;
  ~Question() override { leave(); }

 private:
  // On a later turn of the loop, so that a run which is ending shows no more questions.
  void take_turn() {
    step_ = world_.loop.defer([this] {
      world_.console.write_error(text_);
      prompt();
    });
  }

  void prompt() {
    world_.console.write_error("Approve? yes, no [REASON], or later: ");
    step_ = world_.console.read_line([this](const std::optional<std::string>& line) { hear(line); });
  }

  void hear(const std::optional<std::string>& line) {
    const std::string answer = repair_utf8(line.value_or("later"));
    const auto [first_word, reason] = cut(trim(answer), " ");
    const std::string word = to_lower(first_word);
    std::optional<Decision> decision;
    if ((word == "y" || word == "yes") && reason.empty()) {
      decision = {.approved = true};
    } else if (word == "n" || word == "no") {
      decision = {.approved = false, .reason = std::string{trim(reason)}};
    } else if (word != "l" && word != "later") {
      prompt();
      return;
    }
    leave();
    done_(decision);
  }

  void leave() {
    if (std::exchange(has_left_, true)) return;
    clock_.resume();
    const bool was_first = queue_.front() == this;
    queue_.remove(this);
    if (was_first && !queue_.empty()) queue_.front()->take_turn();
  }

  const World& world_;
  ActiveClock& clock_;
  std::list<Question*>& queue_;
  std::string text_;
  std::function<void(std::optional<Decision>)> done_;
  io::Pending step_;
  bool has_left_ = false;
};

}  // namespace

io::Pending ask_at_terminal(Task& task, const Approval& approval,
                            std::function<void(std::optional<Decision>)> done) {
  std::string text = approval.tool_call ? fmt::format("\nThe tool `{}` needs approval.\n", approval.name)
                                        : fmt::format("\n{}\n", approval.name);
  // In full, as a person must see all that they approve.
  if (!approval.arguments.is_null()) text += fmt::format("  {}\n", represent(approval.arguments));
  return std::make_unique<Question>(task, escape_controls(task.secrets().redact_text(text)), std::move(done));
}

}  // namespace nexa::run
