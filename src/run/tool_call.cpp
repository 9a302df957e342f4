#include "run/tool_call.h"

#include "run/boundary.h"
#include "run/recovery.h"

namespace nexa::run {
namespace {

bool is_leaving(const vm::Completion& completion, const ToolFrame& frame) {
  return completion.failed && !frame.exit.is_null() && completion.value.as_object() == frame.exit.as_object();
}

}  // namespace

Value describe(const ToolCall& call) {
  return make_map({{"id", call.id.empty() ? Value{} : Value{call.id}},
                   {"name", call.name},
                   {"arguments", call.arguments}});
}

vm::Routine<Value> call_tool(Task& task, ToolCall call, ToolRecovery recovery,
                             std::function<vm::Routine<Value>()> body) {
  task.check_stop();
  task.boundary().budget().count_tool_call();
  const auto frame = std::make_shared<ToolFrame>(ToolFrame{std::move(call), std::move(recovery), &task});
  const std::shared_ptr<ToolFrame> outer = std::exchange(task.tool, frame);

  const EffectId first = task.next_id();
  vm::Completion completion;
  for (int pass = 0;; ++pass) {
    // Each pass has ids of its own, but the same keys.
    const EffectId id{pass == 0 ? first.id : first.id + "r" + std::to_string(pass), first.key_path};
    const Task::Level level{task, id};
    frame->has_reconciled_write = false;
    completion = co_await vm::capture(body());
    if (!is_leaving(completion, *frame)) break;
    if (frame->answer) {
      completion = {*frame->answer, false};
      break;
    }
  }

  task.tool = outer;
  if (outer && frame->has_written) outer->has_written = true;
  if (completion.failed && !completion.stopped()) completion.value.as_error().also_match(kinds::tool);
  co_return std::move(completion).unwrap();
}

void leave_tool(ToolFrame& frame, std::optional<Value> answer) {
  frame.answer = std::move(answer);
  frame.exit = make_stop(Error::Form::QuietStop, "the tool call was settled");
  raise(frame.exit);
}

vm::Routine<Value> declare_outcome_unknown(Task& task, Value error) {
  ToolFrame* frame = task.tool.get();
  if (frame == nullptr || frame->owner != &task) {
    raise(kinds::runtime, "only the body of a tool can raise ToolOutcomeUnknown: {}",
          error.as_error().message);
  }
  const Task::Shield shield{task};
  Doubt doubt{
      .name = frame->call.name, .arguments = frame->call.arguments, .reason = error.as_error().message};

  if (frame->recovery.effect_class == EffectClass::KeyedWrite && frame->keyed_retries < keyed_retries) {
    co_await back_off(task, ++frame->keyed_retries);
    leave_tool(*frame, std::nullopt);
  }
  if (!frame->recovery.reconcile.is_null()) {
    const bool never_happened = co_await reconcile(task, doubt.reason);
    if (never_happened) leave_tool(*frame, std::nullopt);
  }

  Outcome outcome = co_await ask_for_resolution(task, std::move(doubt));
  if (auto* failed = std::get_if<Failed>(&outcome)) raise(std::move(failed->error));
  if (auto* succeeded = std::get_if<Succeeded>(&outcome)) leave_tool(*frame, std::move(succeeded->value));
  leave_tool(*frame, std::nullopt);
}

}  // namespace nexa::run
