#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "check/program.h"
#include "support/render.h"
#include "value/display.h"
#include "vm/instance.h"

namespace nexa::vm {

inline Library core_library(Builtins functions = {}, Builtins methods = {}) {
  Library library;
  add_core_builtins(library);
  library.add_functions(functions);
  library.add_methods(methods);
  return library;
}

// One file, checked, compiled and ready to run on one fiber.
class Script : public Host, private SourceReader {
 public:
  explicit Script(std::string source, Library library = core_library(), const CheckOptions& options = {})
      : source_{std::move(source)},
        library_{std::move(library)},
        checked{check_program("main.nx", options, library_, *this)},
        program{checked.ok() ? compile(checked, library_) : nullptr} {
    if (program == nullptr) return;
    instance.emplace(program);
    fiber.emplace(*instance, *this);
  }

  std::string diagnostics() const { return render_diagnostics(checked.diagnostics, checked.sources); }

  void start(Value inputs = make_map()) { fiber->start(instance->run_main(*fiber, std::move(inputs))); }
  Pause advance(std::int64_t turns = std::numeric_limits<std::int64_t>::max()) { return fiber->run(turns); }

  // What it printed; then its error, or else its result if it printed nothing. Or why it was refused.
  std::string run() {
    if (program == nullptr) return diagnostics();
    start();
    advance();
    const auto& [value, failed] = fiber->completion();
    if (failed) return output + value.as_error().kind + ": " + value.as_error().message;
    return output.empty() ? display(value) : output;
  }

  void print(std::string_view text) override { output += text; }
  void warn(const Location& location, std::string_view message) override {
    warnings += fmt::format("{}: {}\n", location.line, message);
  }

 private:
  std::string canonical(std::string_view path) const override { return std::string{path}; }
  std::optional<std::string> read(std::string_view path) const override {
    return path == "main.nx" ? std::optional{source_} : std::nullopt;
  }

  std::string source_;
  Library library_;

 public:
  std::string output;
  std::string warnings;
  CheckedProgram checked;
  std::shared_ptr<const Program> program;
  std::optional<Instance> instance;
  std::optional<Fiber> fiber;
};

}  // namespace nexa::vm
