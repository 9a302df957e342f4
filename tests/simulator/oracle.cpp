#include "oracle.h"

#include <algorithm>

#include "network.h"
#include "support/text.h"

namespace nexa::simulator {
namespace {

using journal::Status;

// How far a step came.
struct Ending {
  enum class State : std::uint8_t { NotBegun, Abandoned, Stopped, Failed, Gave };

  State state = State::NotBegun;
  // The value, or the kind of error.
  std::string text;
  // Of the line that told of it.
  std::size_t position = 0;

  bool has_begun() const { return state != State::NotBegun; }
  bool gave() const { return state == State::Gave; }
  bool failed() const { return state == State::Failed; }
  bool ran_its_course() const { return gave() || failed(); }
  bool operator==(const Ending& other) const { return state == other.state && text == other.text; }
};

Ending giving(std::string value) {
  return {Ending::State::Gave, std::move(value)};
}

Ending failing(std::string kind) {
  return {Ending::State::Failed, std::move(kind)};
}

// A tilde marks a timeout on a channel, which may come anywhere.
std::string without_timeouts(std::string_view value) {
  return replace_all(value, "~", "");
}

class Oracle {
 public:
  Oracle(const Script& script, const run::Report& report, Witness& witness)
      : script_{script}, report_{report}, witness_{witness}, endings_(script.steps().size()) {}

  void check(const std::vector<std::string>& lines) {
    for (std::size_t position = 0; position < lines.size(); ++position) read(lines[position], position);
    for (const Step* step : script_.steps()) note_denial(*step);
    for (const Step* step : script_.steps()) check(*step);
    check_report();
  }

 private:
  const Ending& ending(const Step& step) const { return endings_[step.number]; }
  bool was_run_stopped() const { return report_.status > Status::Failed; }

  void read(std::string_view line, std::size_t position) {
    const auto [tag, rest] = cut(line, " ");
    if (tag == "at" || tag == "spun") return;
    const auto [verb, text] = cut(rest, " ");
    Ending& ending = endings_[script_.step(tag).number];
    using enum Ending::State;
    witness_.expect(ending.state == (verb == "begins" ? NotBegun : Abandoned), Rule::ResultPossible,
                    "`{}` is out of place", line);
    ending = {verb == "begins"  ? Abandoned
              : verb == "stops" ? Stopped
              : verb == "fails" ? Failed
                                : Gave,
              without_timeouts(text), position};
  }

  void note_denial(const Step& step) {
    if (!step.is_gated) return;
    const Facts& facts = witness_.facts(step);
    witness_.expect(!ending(step).has_begun() || facts.was_approved, Rule::ApprovedFirst,
                    "{} began without approval", step.tag());
    if (!ending(step).has_begun() && facts.was_denied) endings_[step.number] = failing("PermissionError");
  }

  void check(const Step& step) {
    const Ending& end = ending(step);
    if (!witness_.facts(step).receipt.empty()) {
      witness_.expect(end.has_begun() && !end.failed(), Rule::NoWriteLost,
                      "{} is booked, and the program believes otherwise", step.tag());
    }
    if (!end.has_begun() || (step.is_gated && end == failing("PermissionError") && end.position == 0)) return;
    if (end.ran_its_course()) {
      witness_.expect(is_possible(step, end), is_write(step.kind) ? Rule::NoWriteLost : Rule::ResultPossible,
                      "{} cannot have ended in `{}`", step.tag(), end.text);
    } else {
      witness_.expect(has_cause_to_stop(step), Rule::ResultPossible, "nothing stopped {}", step.tag());
    }
  }

  void check_report() const {
    const Ending& root = ending(script_.root());
    if (report_.status == Status::Completed) {
      witness_.expect(
          report_.result.is(Tag::String) && root == giving(without_timeouts(report_.result.text())),
          Rule::ResultPossible, "the result is not what s0 gave");
    } else if (report_.status == Status::Failed) {
      witness_.expect(root == failing(std::string{member_text(report_.error, "kind")}), Rule::ResultPossible,
                      "the error is not what s0 raised");
    }
  }

  bool has_cause_to_stop(const Step& step) const {
    const Step* parent = step.parent;
    if (parent == nullptr) return was_run_stopped();
    const Ending& outer = ending(*parent);
    if (!outer.ran_its_course()) return true;
    switch (parent->kind) {
      case Kind::Race: return true;
      case Kind::Parallel: return outer.failed();
      case Kind::Cancel: return &step == &parent->children.front();
      case Kind::Agent: return outer == failing("NexaTimeoutError");
      default: return false;
    }
  }

  bool is_possible(const Step& step, const Ending& end) const {
    const Facts& facts = witness_.facts(step);
    if ((end.gave() ? facts.values : facts.errors).contains(end.text)) return true;
    const bool has_timeout = step.milliseconds != 0;
    switch (step.kind) {
      case Kind::Sleep: return end == giving("true");
      case Kind::Count: return end == giving("90");
      case Kind::Throw: return end == failing("KeyError");
      case Kind::Question:
        return end == giving("true") ? facts.was_approved
                                     : end == giving("false") && (facts.was_denied || has_timeout);
      case Kind::Signal: return has_timeout && end == failing("TimeoutError");
      default: return !step.children.empty() && follows_from_children(step, end);
    }
  }

  bool follows_from_children(const Step& step, const Ending& end) const {
    const Ending& first = ending(step.children[0]);
    const Ending& second = ending(step.children[1]);
    const Ending& cleaned_up = first.gave() && second.failed() ? second : first;
    switch (step.kind) {
      case Kind::Sequence: return end == in_sequence(step);
      case Kind::Coin: return first.has_begun() != second.has_begun() && (end == first || end == second);
      case Kind::Recover: return first.failed() ? end == second : end == first && !second.has_begun();
      case Kind::Defer: return second.ran_its_course() && end == cleaned_up;
      case Kind::Errdefer:
        return end == first && (first.gave() ? !second.has_begun() : second.ran_its_course());
      case Kind::Parallel: return end.gave() ? end == in_sequence(step) : is_error_of_branch(step, end);
      case Kind::Race: return follows_from_race(step, end);
      case Kind::Cancel: return end == (second.gave() ? giving(second.text + value_or_dash(first)) : second);
      case Kind::Channel: return end == joined(in_order_of_ending(step));
      default: return follows_from_tools(step, end);
    }
  }

  Ending in_sequence(const Step& step) const {
    std::string value;
    for (const Step& child : step.children) {
      if (!ending(child).gave()) return ending(child);
      value += ending(child).text;
    }
    return giving(value);
  }

  bool follows_from_race(const Step& step, const Ending& end) const {
    const std::vector<Ending> endings = in_order_of_ending(step);
    const auto winner = std::ranges::find_if(endings, &Ending::gave);
    if (winner != endings.end()) return end == *winner;
    return std::ranges::all_of(endings, &Ending::failed) ? end == endings.back() : was_cancelled_inside(end);
  }

  bool is_error_of_branch(const Step& step, const Ending& end) const {
    return was_cancelled_inside(end) ||
           std::ranges::any_of(step.children, [&](const Step& child) { return ending(child) == end; });
  }

  // The run's end cancels the branches of a cleanup, and not the cleanup itself.
  bool was_cancelled_inside(const Ending& end) const {
    return report_.status != Status::Completed && end == failing("CancelledError");
  }

  bool follows_from_tools(const Step& agent, const Ending& end) const {
    if (end == failing("NexaTimeoutError")) return agent.milliseconds != 0;
    if (end == failing("NexaQuotaExceededError")) return was_run_stopped();
    const std::vector<Ending> endings = endings_of_children(agent);
    return std::ranges::all_of(endings, &Ending::ran_its_course) &&
           end == giving(reply_mark(agent, endings.size()) + joined(endings).text);
  }

  std::vector<Ending> endings_of_children(const Step& step) const {
    std::vector<Ending> endings;
    endings.reserve(step.children.size());
    for (const Step& child : step.children) endings.push_back(ending(child));
    return endings;
  }

  std::vector<Ending> in_order_of_ending(const Step& step) const {
    std::vector<Ending> endings = endings_of_children(step);
    std::ranges::sort(endings, {}, &Ending::position);
    return endings;
  }

  static std::string value_or_dash(const Ending& ending) { return ending.gave() ? ending.text : "-"; }

  static Ending joined(const std::vector<Ending>& endings) {
    std::string value;
    for (const Ending& ending : endings) value += value_or_dash(ending);
    return giving(value);
  }

  const Script& script_;
  const run::Report& report_;
  Witness& witness_;
  // By step.
  std::vector<Ending> endings_;
};

}  // namespace

void check_endings(const Script& script, const std::vector<std::string>& lines, const run::Report& report,
                   Witness& witness) {
  Oracle{script, report, witness}.check(lines);
}

}  // namespace nexa::simulator
