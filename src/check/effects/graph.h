#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "check/effects/listing.h"
#include "check/program.h"

// A program with all left out but its effects and what leads to them. Its size is linear in the program's.
namespace nexa::check::effects {

using NodeId = std::uint32_t;

struct Node {
  enum class Kind : std::uint8_t {
    // Each child in turn.
    Sequence,
    // One child. A variable is a choice among the functions and agents that it is given.
    Choice,
    // Each child in turn, any number of times.
    Loop,
    // The first child, and if that fails at any point, the second.
    Handled,
    // The first child, and however that ends, the second.
    Cleanup,
    // A function, agent or tool: a sequence that `return` leaves.
    Code,
    // The place where its one child is called, or handed to something that may call it.
    Use,
    Return,
    Break,
    Continue,
    // This and all below can fail.
    Throw,
    // Something that may raise an error, and has no effect.
    Hazard,
    Read,
    Write,
  };

  Kind kind = Kind::Sequence;
  Span span;
  // Of code, or of a write.
  std::string_view name;
  std::vector<NodeId> children;
  // What it takes to get in.
  Approval approval = Approval::None;
  bool starts_task = false;
  // An index into Graph::tools for code, and into Graph::writes for a write.
  std::optional<std::uint32_t> detail;
};

struct Write {
  // Null for Python and MCP.
  const Declaration* builtin = nullptr;
  // The source text of the URL, path or command. Writes of one name and target count as the same.
  std::string_view target;
  bool is_keyed = false;

  bool leaves_evidence() const { return builtin != nullptr && builtin->leaves_evidence; }
};

struct Tool {
  NodeId node = 0;
  ast::Arguments options;
  // Null if the tool is not written in Nexa.
  const ast::Function* function = nullptr;
  // What `effect` says, if it changes anything: Read or KeyedWrite.
  std::optional<EffectClass> effect;
  // An index into CheckedProgram::functions.
  std::optional<std::uint32_t> reconciler;
};

// A construct that runs more code after, or beside, code that may have written.
struct Repetition {
  enum class Kind : std::uint8_t { Attempts, Recovery, Race };

  Kind kind{};
  Span span;
  // The body; the value and its handler; the racers, or only one if they are not listed in place.
  std::vector<NodeId> parts;
};

struct Root {
  std::string_view kind;
  NodeId node = 0;
};

struct Graph {
  // The first ones are the program's functions, in their order.
  std::vector<Node> nodes;
  std::vector<Write> writes;
  std::vector<Tool> tools;
  std::vector<Repetition> repetitions;
  std::vector<Root> roots;

  const Write& write_at(NodeId site) const { return writes[nodes[site].detail.value_or(0)]; }
  // Null if the node is no tool.
  const Tool* tool_at(NodeId id) const {
    const Node& node = nodes[id];
    return node.kind == Node::Kind::Code && node.detail ? &tools[*node.detail] : nullptr;
  }
};

Graph build_graph(const CheckedProgram& program, const Catalog& catalog);

}  // namespace nexa::check::effects
