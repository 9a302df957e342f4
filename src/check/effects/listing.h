#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "check/program.h"

namespace nexa {

// What becomes of a write that the death of the process leaves in doubt.
enum class Recovery : std::uint8_t { Operator, Reconciled, Keyed, ExactlyOnce };

enum class Approval : std::uint8_t { None, Conditional, Always };

struct ReachedWrite {
  // A builtin, `python!`, or the target of an MCP server.
  std::string_view name;
  Span span;
  // The functions, agents and tools on a shortest way to it. In a long one, `...` stands for the middle.
  std::vector<std::string_view> path;
  Recovery recovery{};
  // Only for Reconciled.
  std::string_view reconciler;
  Approval approval{};
};

struct EffectsOf {
  // `flow` or `tool`; also `top level`, `job` or `server`, if that has a write.
  std::string_view kind;
  std::string_view name;
  Span span;
  // In the order of the source. A write is listed once for each recovery and approval that it can have.
  std::vector<ReachedWrite> writes;
};

// In the order of the source. The program must have no errors. A name, if given, selects the entries.
std::vector<EffectsOf> list_effects(const CheckedProgram& program, const Catalog& catalog,
                                    std::string_view name = {});

}  // namespace nexa
