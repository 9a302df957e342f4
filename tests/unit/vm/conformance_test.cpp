// Runs the conformance cases that need nothing from outside, on the VM alone.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "script.h"
#include "support/text.h"

namespace nexa::vm {
namespace {

namespace fs = std::filesystem;

Value exit_quietly(Arguments /*arguments*/) {
  raise(make_stop(Error::Form::QuietStop, "exit"));
}

Value end_of_input(Arguments /*arguments*/) {
  raise(kinds::end_of_input, "there is no more input");
}

constexpr std::array stand_ins{Builtin{{"exit", "code = 0", ""}, exit_quietly},
                               Builtin{{"input", "prompt?", ""}, end_of_input}};

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

std::vector<std::string_view> directives(std::string_view source, std::string_view name) {
  std::vector<std::string_view> found;
  for (std::string_view line : split(source, "\n")) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with(fmt::format("// {}:", name))) found.push_back(cut(line, ": ").second);
  }
  return found;
}

bool needs_the_outside(std::string_view source, const Script& script) {
  const auto is_unsupported = [](const Diagnostic& each) { return each.code == Code::Unsupported; };
  return !directives(source, "stdin").empty() || !directives(source, "reply").empty() ||
         std::ranges::any_of(script.checked.diagnostics.kept(), is_unsupported);
}

void expect_words(const std::string& report, std::string_view first, std::string_view text) {
  EXPECT_NE(report.find(first), std::string::npos) << report;
  EXPECT_NE(report.find(text), std::string::npos) << report;
}

void run_case(std::string_view source, Script& script) {
  if (const auto rejects = directives(source, "rejects"); !rejects.empty()) {
    EXPECT_EQ(script.program, nullptr);
    const auto [line, text] = cut(rejects[0], " ");
    return expect_words(script.diagnostics(), fmt::format(":{}:", line), text);
  }
  ASSERT_NE(script.program, nullptr) << script.diagnostics();
  const std::string report = script.run();
  const Completion& completion = script.fiber->completion();
  if (const auto fails = directives(source, "fails"); !fails.empty()) {
    EXPECT_TRUE(completion.failed);
    expect_words(report, cut(fails[0], " ").first, cut(fails[0], " ").second);
  } else {
    EXPECT_TRUE(!completion.failed || completion.stopped()) << report;
  }

  std::string expected;
  for (const std::string_view line : directives(source, "expect")) expected.append(line).append("\n");
  const bool shows_result = script.output.empty() && !completion.failed && !completion.value.is_null();
  EXPECT_EQ(shows_result ? report + "\n" : script.output, expected);
}

TEST(Conformance, CasesWithoutEffectsPass) {
  const fs::path root = fs::path{NEXA_TESTS_FOLDER} / "conformance";
  int cases_run = 0;
  for (const char* folder : {"language", "errors"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator{root / folder}) {
      const fs::path& path = entry.path();
      if (path.extension() != ".nx") continue;
      SCOPED_TRACE(path.filename());
      const std::string source = read_file(path);
      Script script{source, core_library(stand_ins)};
      if (needs_the_outside(source, script)) continue;
      run_case(source, script);
      ++cases_run;
    }
  }
  EXPECT_GE(cases_run, 130);
}

}  // namespace
}  // namespace nexa::vm
