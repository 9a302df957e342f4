#pragma once

#include <optional>
#include <string>
#include <vector>

#include "open/source/findings.h"
#include "support/source.h"

// A program as it is written. Where there was a syntax error, a part is left out or empty.
namespace nexa::open::tree {

// A name, a dotted name, or what a string stands for.
struct Word {
  std::string text;
  Span span;
};

struct TypedWord {
  Word name;
  Word type;
};

// A goal's clause, or a program's label. An implementation has its kind, and then any body.
struct Clause {
  Word keyword;
  std::vector<Word> words;
};

struct Goal {
  Word name;
  std::vector<TypedWord> parameters;
  Word return_type;
  std::vector<Clause> clauses;
  Span span;
  bool is_whole = false;
};

struct Handler {
  Word event;
  Word parameter;
  Word result;
  Word goal;
  Word resolved;
  Word repository;
  Word applied;
  Span span;
};

struct Program {
  Word name;
  std::vector<TypedWord> parameters;
  bool has_whole_header = false;
  std::vector<Clause> labels;
  std::vector<Goal> goals;
  std::vector<Handler> handlers;
};

// The file is UTF-8.
Program parse(const SourceFile& file, Findings& findings);

}  // namespace nexa::open::tree
