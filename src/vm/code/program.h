#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/source.h"
#include "vm/code/bytecode.h"
#include "vm/code/signature.h"
#include "vm/function.h"
#include "vm/library.h"
#include "vm/type.h"

namespace nexa::vm {

// An index into Chunk::handlers.
using HandlerId = std::int32_t;
inline constexpr HandlerId no_handler = -1;

// What happens to an error or stop that is raised in a stretch of code. Entering the stretch costs nothing.
struct Handler {
  enum class Kind : std::uint8_t {
    // Takes errors: releases the registers from `slot` on, puts the error there and goes to `target`.
    Catch,
    // The same, for stops too.
    Cleanup,
    // Around a handler's code. `slot` holds what it handles, which becomes the cause of a new error.
    Cause,
    // Around a cleanup's code. If `slot` holds an error or stop, that goes on and suppresses the new one.
    Suppress,
    // Around the operand of `?`. Marks the error, and if `records` puts (error, payload) in `slot`.
    Question,
  };

  Kind kind{};
  bool records = false;
  Register slot = 0;
  HandlerId parent = no_handler;
  std::uint32_t target = 0;
};

// The code of one function, or of anything else that is called like one.
struct Chunk {
  struct Site {
    Span span;
    HandlerId handler = no_handler;
  };

  std::vector<Instruction> code;
  std::uint32_t parameter_count = 0;
  // The parameters included. The others start unbound.
  std::uint32_t variable_count = 0;
  std::uint32_t register_count = 0;
  // So many registers outlive the call. They are the globals, and only the top level has any.
  std::uint32_t kept_count = 0;
  // A method whose first register must be written back to its receiver.
  bool changes_self = false;
  // A flow, a test or the top level.
  bool has_flow_state = false;
  // Where each of a closure's captured values goes on entry, and where the closure itself does.
  std::vector<Register> captures;
  std::optional<Register> itself;

  // One for each instruction.
  std::vector<Site> sites;
  std::vector<Handler> handlers;
  FunctionInfo info;
};

struct TypeCheck {
  // A value with one of these tags fits without a closer look.
  TagSet sure = 0;
  const Type* type = nullptr;
  // What is checked, for the message: "argument `n` of `twice`".
  std::string subject;
  // An annotation of a flow, for which the type mode decides.
  bool is_lenient = false;
};

// A struct, or one variant of an enum.
struct RecordLayout {
  RecordType type;
  // Its fields as the parameters of its constructor.
  FunctionInfo info;
  std::vector<TypeCheck> checks;
  std::unordered_map<std::string_view, const Chunk*> methods;
  // An index into Program::chunks. Only a struct with defaults or invariants needs code to be built.
  std::optional<std::int32_t> constructor;
  // Null, or a function of the fields that raises if they break an invariant.
  Value invariant;
};

// Each use of a field or method remembers what it last found.
struct FieldSite {
  Value name;
  const RecordType* type = nullptr;
  std::uint32_t index = 0;
  // What may be stored there with no further check.
  TagSet storable = 0;
  // What may be changed there, in place, with no further check.
  TagSet changeable = 0;
  // Null for a record that native code defined.
  const RecordLayout* layout = nullptr;
};

struct MethodSite {
  // The builtins that the interpreter's loop has a quick case of.
  enum class Shortcut : std::uint8_t { None, Get, Append };

  Value name;
  const RecordType* type = nullptr;
  const Chunk* chunk = nullptr;
  Tag tag = Tag::Unset;
  Shortcut shortcut = Shortcut::None;
  const Signature* builtin = nullptr;
};

// Where to find a value that is wanted by its name.
struct NamedValue {
  enum class Source : std::uint8_t { Local, Global, Constant };

  Value name;
  Source source{};
  std::uint32_t index = 0;
};
using NameTable = std::vector<NamedValue>;

class Program {
 public:
  Program(const SourceSet& source_set, const Library& builtins) : sources{source_set}, library{builtins} {}

  // Parsed when first asked for.
  const Signature& signature_of(const Builtin& builtin) const;
  // Null for a record that native code defined.
  const RecordLayout* layout_of(const RecordType& type) const;

  const SourceSet& sources;
  const Library& library;

  // Constants refer to these, so these come first and are destroyed last.
  std::deque<Type> types;
  std::vector<std::unique_ptr<Chunk>> chunks;
  std::vector<std::unique_ptr<RecordLayout>> records;
  std::unordered_map<const RecordType*, const RecordLayout*> layouts;

  // What instructions refer to by index.
  std::vector<Value> constants;
  std::vector<const Signature*> signatures;
  std::vector<TypeCheck> checks;
  std::vector<NameTable> name_tables;
  mutable std::vector<FieldSite> fields;
  mutable std::vector<MethodSite> methods;
  // The string of each ASCII character, or null until indexing first gives it.
  mutable std::array<Value, 0x80> characters;

  // Creates the tools and agents, runs the top-level statements, and calls the function in `entry_register`.
  const Chunk* top_level = nullptr;
  Register entry_register = 0;
  NameTable globals;
  // The flows, functions, tools and agents.
  NameTable declarations;
  std::vector<Value> entry_flows;
  std::vector<Value> tests;
  // Each is a DeclaredJob.
  std::vector<Value> jobs;

 private:
  mutable std::unordered_map<const Builtin*, Signature> parsed_signatures_;
};

}  // namespace nexa::vm
