#include <filesystem>

#include "lsp/answers.h"
#include "lsp/surroundings.h"
#include "support/unicode.h"

namespace nexa::lsp {
namespace {

// The protocol's SymbolKind.
enum class SymbolKind : std::uint8_t {
  Module = 2,
  Class = 5,
  Method = 6,
  Field = 8,
  Enum = 10,
  Interface = 11,
  Function = 12,
  Variable = 13,
  Object = 19,
  EnumMember = 22,
  Struct = 23,
};

SymbolKind kind_of(const Symbol& symbol) {
  using enum Symbol::Kind;
  switch (symbol.kind) {
    case Function:
    case Tool: return SymbolKind::Function;
    case Method: return SymbolKind::Method;
    case Agent:
    case Job: return SymbolKind::Class;
    case Struct: return SymbolKind::Struct;
    case Enum: return SymbolKind::Enum;
    case Variant: return SymbolKind::EnumMember;
    case Field: return SymbolKind::Field;
    case Interface: return SymbolKind::Interface;
    case Impl: return SymbolKind::Object;
    case Variable: return SymbolKind::Variable;
    case Section: break;
  }
  return SymbolKind::Module;
}

Value as_json(const Analysis& analysis, const Symbol& symbol) {
  std::vector<Value> children;
  children.reserve(symbol.children.size());
  for (const Symbol& child : symbol.children) children.push_back(as_json(analysis, child));
  return make_map({{"name", symbol.name},
                   {"kind", static_cast<int>(kind_of(symbol))},
                   {"range", analysis.range_of(symbol.span)},
                   {"selectionRange", analysis.range_of(symbol.name_span)},
                   {"children", make_list(std::move(children))}});
}

// Null unless the cursor is in the path of an `include`.
const SourceFile* included_at(const Workspace& workspace, const Cursor& cursor) {
  for (const ast::File& file : cursor.analysis.draft.files) {
    for (const ast::Text& path : file.includes) {
      if (cursor.offset < path.span.begin || cursor.offset >= path.span.end) continue;
      const auto beside = std::filesystem::path(cursor.file.canonical_path).parent_path() / path.value;
      return cursor.analysis.find_file(workspace.canonical(beside.string()));
    }
  }
  return nullptr;
}

}  // namespace

Value find_definition(const Workspace& workspace, const Cursor& cursor) {
  std::vector<Value> locations;
  const auto add = [&](Span span) {
    if (const SourceFile* file = cursor.analysis.sources().file_of(span))
      locations.push_back(
          make_map({{"uri", workspace.uri_of(*file)}, {"range", cursor.analysis.range_of(span)}}));
  };
  const Word word = word_at(cursor);
  if (const SourceFile* included = included_at(workspace, cursor)) {
    add({included->base, included->base});
  } else if (!surroundings_of(cursor, word).is_prose) {
    for (const Meaning& meaning : meanings_of(cursor, word)) {
      if (const auto* variable = std::get_if<const Variable*>(&meaning)) add((*variable)->span);
      if (const auto* symbol = std::get_if<const Symbol*>(&meaning)) add((*symbol)->name_span);
    }
  }
  return make_list(std::move(locations));
}

Value list_symbols(const Analysis& analysis, const SourceFile& file) {
  std::vector<Value> symbols;
  for (const Symbol& symbol : analysis.symbols) {
    if (analysis.sources().file_of(symbol.span) == &file) symbols.push_back(as_json(analysis, symbol));
  }
  return make_list(std::move(symbols));
}

}  // namespace nexa::lsp
