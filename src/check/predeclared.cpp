#include "check/predeclared.h"

#include <algorithm>
#include <array>

namespace nexa::check {
namespace {

using binding::Constructor;
using binding::Special;

// Without those that would act on the worker's own code or terminal, and without `open`: files go through
// `std.fs`, whose writes are guarded and recoverable.
constexpr auto python_builtins = std::to_array<std::string_view>(
    {"abs",       "all",    "any",     "ascii",      "bin",        "bool",       "bytearray", "bytes",
     "callable",  "chr",    "complex", "delattr",    "dict",       "dir",        "divmod",    "enumerate",
     "eval",      "exec",   "filter",  "float",      "format",     "frozenset",  "getattr",   "hasattr",
     "hash",      "hex",    "id",      "int",        "isinstance", "issubclass", "iter",      "len",
     "list",      "map",    "max",     "memoryview", "min",        "next",       "object",    "oct",
     "ord",       "pow",    "range",   "repr",       "reversed",   "round",      "set",       "setattr",
     "slice",     "sorted", "str",     "sum",        "tuple",      "type",       "vars",      "zip",
     "__import__"});

constexpr auto python_exceptions = std::to_array<std::string_view>({"BaseException",
                                                                    "BlockingIOError",
                                                                    "BrokenPipeError",
                                                                    "BufferError",
                                                                    "ConnectionAbortedError",
                                                                    "ConnectionRefusedError",
                                                                    "ConnectionResetError",
                                                                    "FileExistsError",
                                                                    "FloatingPointError",
                                                                    "IOError",
                                                                    "ImportError",
                                                                    "InterruptedError",
                                                                    "IsADirectoryError",
                                                                    "MemoryError",
                                                                    "ModuleNotFoundError",
                                                                    "NotADirectoryError",
                                                                    "NotImplementedError",
                                                                    "StopIteration",
                                                                    "SyntaxError",
                                                                    "SystemError",
                                                                    "UnicodeDecodeError",
                                                                    "UnicodeEncodeError",
                                                                    "UnicodeError"});

constexpr auto json_members =
    std::to_array<std::string_view>({"dump", "dumps", "load", "loads", "JSONDecoder", "JSONEncoder",
                                     "JSONDecodeError", "decoder", "encoder"});

struct ConstructorSpelling {
  Constructor constructor;
  std::string_view name;
  std::string_view type;
  std::string_view python_name;
  std::string_view python_type;
};

constexpr auto constructors = std::to_array<ConstructorSpelling>({
    {Constructor::Ok, "Ok", "Result", "ok", "NexaResult"},
    {Constructor::Err, "Err", "Result", "err", "NexaResult"},
    {Constructor::Some, "Some", "Option", "some", "NexaOption"},
    {Constructor::None, "None", "Option", "none", "NexaOption"},
});

template <class Words>
bool has(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

Binding predeclared(std::string_view name, const Catalog& catalog) {
  if (name == "snapshot") return Special::Snapshot;
  if (name == "join") return Special::Join;
  if (const Declaration* builtin = catalog.find(name)) return binding::Builtin{builtin};
  if (name.front() <= 'Z') {
    if (const auto constructor = find_constructor({}, name)) return *constructor;
    if (const ErrorKind* kind = find_error_kind(name)) return binding::Kind{kind};
    if (is_python_exception(name)) return binding::PythonName{name};
  } else if (has(python_builtins, name) || is_python_module(name)) {
    return binding::PythonName{name};
  }
  return binding::Unknown();
}

std::optional<Constructor> find_constructor(std::string_view qualifier, std::string_view name) {
  for (const ConstructorSpelling& spelling : constructors) {
    if (name == spelling.name && (qualifier.empty() || qualifier == spelling.type))
      return spelling.constructor;
    if (name == spelling.python_name && qualifier == spelling.python_type) return spelling.constructor;
  }
  return std::nullopt;
}

bool is_python_module(std::string_view name) {
  return name == "os" || name == "sys" || name == "time" || name == "json";
}

bool is_python_member(std::string_view module, std::string_view member) {
  return is_python_module(module) && (module != "json" || has(json_members, member));
}

bool is_python_exception(std::string_view name) {
  return has(python_exceptions, name);
}

}  // namespace nexa::check
