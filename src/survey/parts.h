#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "check/program.h"

namespace nexa::survey {

// A declaration, or another piece of a program that can use one.
struct Part {
  enum class Kind : std::uint8_t {
    Flow,
    // A method too.
    Function,
    Tool,
    // What `uses` names, if the program does not declare it.
    LibraryTool,
    McpServer,
    Agent,
    Job,
    Route,
    TopLevel,
    Protocol,
    // A test, a resource, or a type other than a protocol.
    Other,
  };

  Kind kind{};
  std::string name;
  // Of its name.
  Span span;
  // The other parts that it names, in order and without repeats.
  std::vector<std::size_t> uses;
};

struct Parts {
  std::vector<Part> all;
  // From each stage of a pipeline to the next, without repeats.
  std::vector<std::pair<std::size_t, std::size_t>> handovers;
  // The `sql` arguments that are built by `+` or `#{}`.
  std::vector<Span> built_sql;
};

// The program may have errors, but no gap (survey/layout.h).
Parts find_parts(const CheckedProgram& program);

// Whether it is `>>`, or another operator that hands work from agents to agents.
bool is_pipeline(ast::BinaryOp op);

}  // namespace nexa::survey
