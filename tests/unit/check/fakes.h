#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <string>

#include "check/program.h"
#include "support/render.h"

namespace nexa {

class FakeCatalog : public Catalog {
 public:
  const Declaration* find(std::string_view name) const override {
    const auto* found = std::ranges::find(builtins, name, &Declaration::name);
    return found == builtins.end() ? nullptr : found;
  }

  std::vector<const Declaration*> declarations() const override {
    std::vector<const Declaration*> all;
    all.reserve(builtins.size());
    for (const Declaration& builtin : builtins) all.push_back(&builtin);
    return all;
  }

  std::vector<const Declaration*> method_declarations() const override { return {&run, &run_result}; }

 private:
  static constexpr Declaration run{"agent.run"};
  static constexpr Declaration run_result{"agent.run_result"};
  static constexpr auto builtins = std::to_array<Declaration>({
      {"print", "*values, sep = \" \""},
      {"len", "value"},
      {"input", "prompt?"},
      {"exit", "code = 0"},
      {"json.loads", "text: str"},
      {"std.fs.read", "path: str, encoding: str = \"utf-8\"", "", EffectClass::Read},
      {.name = "std.fs.write",
       .parameters = "path: str, content: str",
       .effect = EffectClass::Write,
       .leaves_evidence = true},
      {"std.http.get", "url: str", "", EffectClass::Read},
      {"race", "handlers", "", EffectClass::Pure, "std.concurrent.race"},
      {"std.http.post", "url: str, data", "", EffectClass::Write},
      {"std.kv.open", "path: str", "", EffectClass::Read},
  });
};

using Files = std::map<std::string, std::string, std::less<>>;

class MemoryReader : public SourceReader {
 public:
  explicit MemoryReader(const Files& files) : files_(files) {}

  std::string canonical(std::string_view path) const override {
    return std::filesystem::path(path).lexically_normal();
  }

  std::optional<std::string> read(std::string_view path) const override {
    const auto found = files_.find(path);
    return found == files_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  const Files& files_;
};

inline CheckedProgram check_files(const Files& files, std::string_view main = "main.nx",
                                  const CheckOptions& options = {}) {
  static const FakeCatalog catalog;
  return check_program(main, options, catalog, MemoryReader(files));
}

inline CheckedProgram check_text(std::string text, const CheckOptions& options = {}) {
  return check_files({{"main.nx", std::move(text)}}, "main.nx", options);
}

inline std::string report_of(const CheckedProgram& program) {
  return render_diagnostics(program.diagnostics, program.sources);
}

}  // namespace nexa
