#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "check/draft.h"
#include "open/source/tree.h"

namespace nexa::lsp {

// Something that a program declares.
struct Symbol {
  enum class Kind : std::uint8_t {
    Function,
    Method,
    Agent,
    Tool,
    Struct,
    Enum,
    Variant,
    Field,
    Interface,
    Impl,
    Job,
    Variable,
    // A test, server, handler or Open Program, which no code can name.
    Section,
  };

  Kind kind{};
  std::string_view name;
  Span name_span;
  Span span;
  // What says how to use it, such as a function without its body.
  Span header;
  std::vector<Symbol> children;
};

// Of all its files, in the order of loading.
std::vector<Symbol> outline_of(const Draft& draft);
std::vector<Symbol> outline_of(const open::tree::Program& program, const SourceSet& sources);

// The one that code means by the name: the last, and a function rather than its `tool` block. Null if none.
const Symbol* find_symbol(std::span<const Symbol> symbols, std::string_view name);

// The fields, variants, functions and methods of what is so named.
std::vector<const Symbol*> members_of(std::span<const Symbol> symbols, std::string_view name);

}  // namespace nexa::lsp
