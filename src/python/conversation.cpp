#include "python/conversation.h"

#include <algorithm>

#include "io/digest.h"
#include "run/sandbox/confinement.h"
#include "run/scheduler.h"
#include "run/waits.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"
#include "value/portable.h"

namespace nexa::python {
namespace {

// The one key of a result from the worker, which sets it apart from an operator's.
constexpr const char* result_key = "from python";
// Any more is shown, but not kept for a replay.
constexpr std::size_t max_recorded_output_bytes = std::size_t{10} << 20;
constexpr std::size_t max_plain_argument_bytes = 200;

class Conversation {
 public:
  Conversation(run::Task& task, const Request& request)
      : task_{task}, session_{Session::of(task)}, request_{request} {}

  vm::Routine<Reply> run() {
    run::Effect effect{.declaration = request_.declaration, .arguments = request_.recorded};
    effect.prepare = [this] {
      message_ = request_.compose();
      return Value{};
    };
    effect.start = std::bind_front(&Conversation::start, this);
    effect.answer = std::bind_front(&Conversation::answer, this);
    const Value stored = co_await run::perform(task_, std::move(effect));

    const Value result = member(stored, result_key);
    if (!result.is(Tag::Map)) co_return Reply{stored, true};
    show_output(result);
    follow_truths(member(result, "flipped"));
    if (const Value* code = result.as_map().find_text("exit")) {
      constexpr std::int64_t exit_code_mask = 0xff;
      if (code->is(Tag::Int))
        task_.scheduler().exit(task_, static_cast<int>(code->as_int() & exit_code_mask));
      task_.scheduler().exit(task_, 1, display(*code));
    }
    co_return Reply{session_.revive(result)};
  }

 private:
  // Stops listening when the wait for one outcome ends.
  class Listening final : public io::Activity {
   public:
    explicit Listening(Conversation& conversation) : conversation_{conversation} {}
    Listening(const Listening&) = delete;
    Listening& operator=(const Listening&) = delete;
    ~Listening() override { conversation_.settle_ = nullptr; }

   private:
    Conversation& conversation_;
  };

  io::Pending start(const run::Attempt& attempt, run::Settle settle) {
    is_write_ = attempt.effect_class != EffectClass::Read;
    settle_ = std::move(settle);
    auto listening = std::make_unique<Listening>(*this);
    if (!attempt.reply) {
      begin();
    } else if (!call_) {
      finish(run::Unknown{"the process ended while Python was calling the program", true});
    } else if (death_) {
      finish(outcome_of_death(*death_));
    } else {
      call_->reply(session_.encode(*attempt.reply));
    }
    return listening;
  }

  void begin() {
    call_.reset();
    death_.reset();
    // A read that was under way at a crash begins again without being prepared.
    Value message = message_.is_null() ? request_.compose() : std::move(message_);
    const std::shared_ptr<Worker>& worker = session_.worker(task_);
    message.own_map().set("release", make_list(std::exchange(worker->released(), {})));
    call_.emplace(worker, task_.id(), session_.encode(message), std::bind_front(&Conversation::hear, this));
  }

  void hear(Event event) {
    try {
      switch (event.kind) {
        case Event::Kind::Print: return print(display(parse_json(event.text)));
        case Event::Kind::Question: return finish(run::CalledBack{with_output(from_portable(event.text))});
        case Event::Kind::Done: return finish(outcome_of(with_output(from_portable(event.text))));
        case Event::Kind::Died: return finish(outcome_of_death(death_.emplace(event.text)));
        case Event::Kind::NeverStarted:
          return finish(run::Failed{make_error(kinds::runtime, std::string{event.text})});
      }
    } catch (const Raised& raised) {
      finish(outcome_of_death("Python's reply could not be read: " + raised.error.as_error().message));
    }
  }

  void finish(run::Outcome outcome) {
    if (settle_) std::exchange(settle_, nullptr)(std::move(outcome));
  }

  run::Outcome outcome_of(const Value& result) const {
    if (const std::string_view doubt = member_text(result, "doubt"); is_write_ && !doubt.empty()) {
      return run::Unknown{std::string{doubt}};
    }
    // Even an error comes with the variables that the code had set by then.
    Value stored = make_map({{result_key, result}});
    const bool has_failed = !member(result, "error").is_null() || is_true(member(result, "exit"));
    if (has_failed) return run::Rejected{std::move(stored)};
    return run::Succeeded{std::move(stored)};
  }

  run::Outcome outcome_of_death(const std::string& how) const {
    if (is_write_) return run::Unknown{how};
    return run::Failed{make_error(kinds::runtime, how)};
  }

  // Prints are shown as they come, and stored with the next outcome for a replay to show.
  void print(std::string_view text) {
    task_.print(text);
    if (output_.size() < max_recorded_output_bytes) output_ += text;
  }

  Value with_output(Value message) {
    if (!message.is(Tag::Map)) raise(kinds::value, "it is no map");
    if (!output_.empty()) message.own_map().set("output", std::exchange(output_, {}));
    return message;
  }

  void show_output(const Value& message) {
    if (const std::string_view text = member_text(message, "output"); !call_ && !text.empty())
      task_.print(text);
  }

  void follow_truths(const Value& flipped) const {
    if (!flipped.is(Tag::List)) return;
    for (const Value& number : flipped.items()) {
      const auto found = std::ranges::find_if(request_.objects, [&](const Value& object) {
        return equal(handle_cast<ForeignObject>(object)->number(), number);
      });
      if (found != request_.objects.end()) handle_cast<ForeignObject>(*found)->flip_truth();
    }
  }

  vm::Routine<Value> answer(const Value& question) {
    show_output(question);
    Value reply;
    try {
      Value value = co_await work_out(session_.revive(question));
      reply = make_map({{"value", std::move(value)}});
      session_.survey(reply);
    } catch (Raised& raised) {
      reply = make_map({{"error", std::move(raised.error)}});
    }
    co_return reply;
  }

  vm::Routine<Value> work_out(Value question) {
    if (const std::string_view key = member_text(question, "call"); !key.empty()) {
      co_return co_await call_program(session_.lent(key), question);
    }
    std::optional<std::string> text;
    if (is_true(member(question, "input"))) {
      text = co_await run::read_input_line(task_);
    } else {
      run::refuse_if_confined(task_, "read secrets");
      const std::string_view block = member_text(question, "block");
      const std::string_view key = member_text(question, "secret");
      text = block.empty() ? task_.secrets().read(key) : task_.secrets().read(block, key);
    }
    co_return text ? Value{*text} : Value{};
  }

  vm::Routine<Value> call_program(const Value& callee, const Value& question) {
    std::vector<Value> arguments = to_sequence(member(question, "arguments")).items();
    Value named = is_true(member(question, "named")) ? member(question, "named") : Value{};
    std::string method{member_text(question, "method")};
    if (method.empty() && type_name(callee) == "agent") method = "run";
    if (method.empty()) return task_.fiber().call(callee, std::move(arguments), std::move(named));
    return task_.fiber().call_method(callee, method, std::move(arguments), std::move(named));
  }

  run::Task& task_;
  Session& session_;
  const Request& request_;
  // Between being prepared and being sent.
  Value message_;
  bool is_write_ = false;
  run::Settle settle_;
  std::string output_;
  // How the worker ended, which it may do while the program is answering it.
  std::optional<std::string> death_;
  // Empty on replay.
  std::optional<Worker::Call> call_;
};

}  // namespace

vm::Routine<Reply> converse(run::Task& task, Request request) {
  Conversation conversation{task, request};
  co_return co_await conversation.run();
}

Value summarize(run::Task& task, const Value& value, const Survey& survey) {
  // Redacted first, so that a rotated key changes neither the choice nor the digest.
  const std::string text = task.secrets().redact_json(survey.text);
  if (text.size() <= max_plain_argument_bytes) return from_portable(survey.text);
  return fmt::format("<{}, {} bytes, digest {:016x}>", type_name(value), text.size(), io::hash64(text));
}

void throw_lost(run::Task& task, const ForeignObject& object) {
  const Location location = task.fiber().location();
  throw run::Fault{
      fmt::format("{}:{}:{}: {} is gone, along with the Python process that held it\n"
                  "  Only top-level `import`, `def` and `class` statements run again. Have the program make "
                  "the object again "
                  "before this use, and resume with `--with FILE`.",
                  location.file, location.line, location.column, object.describe())};
}

}  // namespace nexa::python
