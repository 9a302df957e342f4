#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace nexa {

// What an interruption means for an effect. docs/durability.md explains each class.
enum class EffectClass : std::uint8_t { Pure, Observation, Read, KeyedWrite, Write };

// A builtin as data. It is written once, beside the builtin's code; the checker, the VM's argument
// binding, tool schemas and the manual all read it.
struct Declaration {
  // As a program spells it: `len`, `json.loads`, `std.fs.read`. A name that starts with `$` is an
  // intrinsic, which only the compiler calls.
  std::string_view name;
  // As in `path: str, encoding: str = "utf-8"`. A type is one of `str int float bool list tuple dict null`
  // or several joined by `|`; without one, anything fits. A default is JSON; `name?` has none and is unset
  // when left out. `*rest` collects further arguments in a list, `**named` further named ones in a map.
  std::string_view parameters;
  std::string_view help;
  EffectClass effect = EffectClass::Pure;
  // Further full spellings, separated by spaces: `std.fs.file_read`.
  std::string_view aliases;
  // For a write: the JSON Schema of its result, which an operator's `resolve --result` must fit.
  // Empty if any value does.
  std::string_view result_schema;
  // Its name stands for what it gives, and is not called.
  bool is_constant = false;
  // For a write: it changes a file or store, and its effect has a probe that can see afterwards whether it
  // landed. So it happens exactly once, whatever the tool around it declares.
  bool leaves_evidence = false;
};

struct Parameter {
  enum class Form : std::uint8_t { Required, Optional, Rest, NamedRest };

  std::string_view name;
  Form form = Form::Required;
  // Empty if anything fits.
  std::vector<std::string_view> types;
  // Empty if there is none.
  std::string_view default_json;
};

std::vector<Parameter> parse_parameters(std::string_view parameters);

// The builtins that a program can name. Only `method_declarations` gives methods.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // By name or alias. Null if there is none.
  virtual const Declaration* find(std::string_view name) const = 0;
  virtual std::vector<const Declaration*> declarations() const = 0;
  // Each is named after its receiver's type, as in `agent.run`.
  virtual std::vector<const Declaration*> method_declarations() const = 0;
};

// The builtin of that name, or else those of that namespace.
std::vector<const Declaration*> declarations_under(const Catalog& catalog, std::string_view path);

// What a model calls the builtin: `file_read` for `std.fs.read`.
std::string_view tool_name(const Declaration& declaration);

// What implements a `tool NAME { }` without code. Null if nothing does.
const Declaration* find_builtin_tool(const Catalog& catalog, std::string_view name);

}  // namespace nexa
