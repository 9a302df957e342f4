#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/declaration.h"
#include "catalog/error_kinds.h"
#include "syntax/ast.h"

namespace nexa {

// An index into Scope::variables.
using Slot = std::uint32_t;

namespace binding {

// The word names nothing by itself: a field, a method, a built-in or unknown type. As a variable's outer
// meaning: the variable starts unbound.
struct Nothing {};
// A variable of the scope that the occurrence is in.
struct Local {
  Slot slot = 0;
};
// A variable of the top level's scope. All its variables are globals, and code at the top level refers to
// them this way, never as Local.
struct Global {
  Slot slot = 0;
};

// Which list of CheckedProgram the index is for.
enum class DeclaredKind : std::uint8_t {
  Function,
  Agent,
  Tool,
  Struct,
  Enum,
  Protocol,
  Alias,
  Trait,
  Resource,
  Job
};
struct Declared {
  DeclaredKind kind{};
  std::uint32_t index = 0;
};
struct Variant {
  // Into CheckedProgram::enums, and into that enum's variants.
  std::uint32_t enum_index = 0;
  std::uint32_t variant_index = 0;
};
struct Builtin {
  const Declaration* declaration = nullptr;
};
struct Kind {
  const ErrorKind* kind = nullptr;
};
// Also for `Result::Ok`, `NexaResult.ok` and the like. `None` is a value, but `NexaOption.none` is called.
enum class Constructor : std::uint8_t { Ok, Err, Some, None };
// Names that only the compiler can give a meaning: `snapshot()`, `old(e)` in a clause, `join(A, B)`, and
// the `secrets` of `secrets.BLOCK.KEY`.
enum class Special : std::uint8_t { Snapshot, Old, Join, Secrets };
// Evaluated by the Python worker: `hex`, `os`, `os.path`, `sys.argv`. It has at most one dot; what follows
// is an ordinary Member.
struct PythonName {
  std::string_view path;
};
// A bare name as the value of a setting, or as an item of such a list, that is neither a variable nor a
// declaration. It stands for its own text.
struct Symbol {};
// Only as a variable's outer meaning: the nested function that is running, so that it can call itself.
struct Itself {};
// Reading it raises NameError. In a program without errors, only code that nothing reaches has one. As the
// kind of a binder it is matched by name, since it may be a Python class.
struct Unknown {};

}  // namespace binding

using Binding =
    std::variant<binding::Nothing, binding::Local, binding::Global, binding::Declared, binding::Variant,
                 binding::Builtin, binding::Kind, binding::Constructor, binding::Special, binding::PythonName,
                 binding::Symbol, binding::Itself, binding::Unknown>;

enum class VariableRole : std::uint8_t {
  Parameter,
  // Bound by `=`, `let`, `for`, a pattern, a nested function or a fork.
  Assigned,
  // The name of one binder. Another variable may have the same name.
  Binder,
  // `attempt`, `_merge_result`, `runtime`, the `result` of a function with exit clauses, an extra input.
  Implicit,
  // A captured variable that is only read, or a captured or global one that is changed in place, or may be
  // by a method call.
  Borrowed,
  // Known only as a word of a `python!` block.
  PythonWord,
};

struct Variable {
  std::string_view name;
  // Where it first appears. No place for some implicit ones.
  Span span;
  VariableRole role{};
  // What the name means outside the scope. The variable starts as a copy of that value, and unbound if there
  // is none or it is unbound itself. A Local here is a slot of the parent scope. It is Nothing for a
  // parameter or binder, and never a PythonName, Special, Symbol or Unknown.
  Binding outer;
  // True if `outer` is to be read when the closure is created; otherwise it is read on each entry. It holds
  // for every Local, and for a Global if the parent scope is the top level.
  bool is_captured = false;
  // True if it is the whole target of some `=`, `+=` or the like, other than `= snapshot()`. These are the
  // variables that a snapshot records.
  bool in_snapshots = false;
};

// The variables of one function-like piece of code: whatever has an ast::ScopeId.
struct Scope {
  // Set for a closure: a lambda, nested function, hook or fork branch.
  std::optional<ast::ScopeId> parent;
  // Parameters come first, in order.
  std::vector<Variable> variables;
  std::uint32_t parameter_count = 0;
  // The variable `result`, if the scope has one of its own. It has if there is an exit clause.
  std::optional<Slot> result;
  // For a flow: the variable whose final value it returns on reaching its end, or null if that is unbound.
  // Without one it returns null.
  std::optional<Slot> flow_value;
  // The variable `runtime`, which each `loop` keeps up. Only set if the scope has a `loop` and reads it.
  std::optional<Slot> runtime;
};

}  // namespace nexa
