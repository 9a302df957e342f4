#pragma once

#include <map>
#include <optional>
#include <string>

#include "run/effect.h"
#include "run/tool_call.h"

namespace nexa::run {

// An attachment. A tool that raises ToolOutcomeUnknown may have its body run again. The writes that an
// earlier pass finished then give their results as before, and are not made a second time.
class FinishedWrites {
 public:
  struct Write {
    std::string key;
    Value arguments;
    Value result;
    // It is known to have happened, whatever the tool goes on to doubt.
    bool is_certain = false;
  };

  void add(const Task& task, const Write& write);
  std::optional<Value> find(const Task& task, const std::string& key, const Value& arguments) const;
  // The doubt is about the call's last write, so once that is found not to have happened it is made again.
  void take_back_last(const Task& task);
  void end_call(const ToolFrame& frame) { by_call_.erase(&frame); }

 private:
  struct Call {
    std::map<std::string, Write> writes;
    std::string last_key;
  };

  // Under the outermost call, since its next pass makes the inner calls again.
  std::map<const ToolFrame*, Call> by_call_;
};

}  // namespace nexa::run
