#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/tool.h"
#include "runtime/program.h"
#include "value/schema.h"

namespace nexa::serve {

// A program's flows as tools, less those whose names start with an underscore.
class FlowTools {
 public:
  struct Flow {
    agent::Tool tool;
    Schema schema;
  };

  // Throws a Refusal if there are none.
  explicit FlowTools(std::shared_ptr<const runtime::Program> program);

  const std::shared_ptr<const runtime::Program>& program() const { return program_; }
  const std::vector<Flow>& flows() const { return flows_; }
  // Null if there is none.
  const Flow* find(std::string_view name) const;
  // A sentence for each flow that JSON cannot give arguments to.
  const std::vector<std::string>& omissions() const { return omissions_; }

 private:
  std::shared_ptr<const runtime::Program> program_;
  std::vector<Flow> flows_;
  std::vector<std::string> omissions_;
};

// Throws a Refusal if the JSON arguments do not fit.
Value invocation_of(const FlowTools::Flow& flow, const Value& arguments);

}  // namespace nexa::serve
