#include "open/execute/python_syntax.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "open/execute/children.h"
#include "open/execute/executor.h"
#include "open/execute/scripts.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::open {
namespace {

constexpr double patience_seconds = 60;
constexpr std::size_t most_answer_bytes = std::size_t{16} << 20;

}  // namespace

std::vector<std::string> find_python_problems(std::span<const std::string_view> bodies) {
  std::vector<std::string> problems(bodies.size());
  const std::string python{default_python};
  if (bodies.empty() || ::access(python.c_str(), X_OK) != 0) return problems;

  std::string input;
  for (const std::string_view body : bodies) input += fmt::format("{}\n{}", body.size(), body);
  io::ProcessRequest request{
      .arguments = {python, "-I", "-S", "-c", std::string{scripts::parse_candidate()}}};
  const Capture capture = Children{}.run(std::move(request), input, patience_seconds, most_answer_bytes);

  std::string_view answers = capture.output;
  for (std::string& problem : problems) {
    if (answers.empty()) {
      if (capture.exit.signal != 0) problem = "the Python code cannot be parsed";
      break;
    }
    const auto [line, rest] = cut(answers, "\n");
    problem = repair_utf8(std::string{line});
    answers = rest;
  }
  return problems;
}

}  // namespace nexa::open
