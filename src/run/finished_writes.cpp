#include "run/finished_writes.h"

#include "value/operators.h"

namespace nexa::run {
namespace {

const ToolFrame* outermost_call(const Task& task) {
  const ToolFrame* frame = task.tool.get();
  while (frame->outer) frame = frame->outer.get();
  return frame;
}

}  // namespace

void FinishedWrites::add(const Task& task, const Write& write) {
  Call& call = by_call_[outermost_call(task)];
  call.writes[write.key] = write;
  call.last_key = write.key;
}

std::optional<Value> FinishedWrites::find(const Task& task, const std::string& key,
                                          const Value& arguments) const {
  const auto call = by_call_.find(outermost_call(task));
  if (call == by_call_.end()) return std::nullopt;
  const auto write = call->second.writes.find(key);
  if (write == call->second.writes.end() || !equal(write->second.arguments, arguments)) return std::nullopt;
  return write->second.result;
}

void FinishedWrites::take_back_last(const Task& task) {
  Call& call = by_call_[outermost_call(task)];
  const auto last = call.writes.find(call.last_key);
  // A write from before this call began is no part of its doubt.
  if (last != call.writes.end() && !last->second.is_certain && task.tool->has_written)
    call.writes.erase(last);
}

}  // namespace nexa::run
