#include "lsp/outline.h"

#include <algorithm>

namespace nexa::lsp {
namespace {

using Kind = Symbol::Kind;

Symbol symbol_of(Kind kind, const ast::Name& name, Span span) {
  return {kind, name.text, name.span, span, span};
}

Symbol symbol_of(Kind kind, const ast::Function& function) {
  Symbol symbol = symbol_of(kind, function.name, function.span);
  if (function.has_body) symbol.header.end = function.body.span.begin;
  return symbol;
}

class Outliner {
 public:
  Outliner(const SourceSet& sources, Span span) : sources_(sources), span_(span) {}

  Symbol operator()(const ast::Function* node) const {
    Symbol symbol = symbol_of(Kind::Function, *node);
    symbol.span.begin = symbol.header.begin = span_.begin;
    return symbol;
  }
  Symbol operator()(const ast::Agent* node) const { return holder(Kind::Agent, node->name, node->functions); }
  Symbol operator()(const ast::Tool* node) const { return symbol_of(Kind::Tool, node->name, span_); }
  Symbol operator()(const ast::Test* node) const {
    return symbol_of(Kind::Section, {sources_.text(node->name.span), node->name.span}, span_);
  }
  Symbol operator()(const ast::Protocol* node) const {
    return record(Kind::Interface, node->name, node->fields);
  }
  Symbol operator()(const ast::Alias* node) const { return symbol_of(Kind::Interface, node->name, span_); }
  Symbol operator()(const ast::Struct* node) const { return record(Kind::Struct, node->name, node->fields); }
  Symbol operator()(const ast::Enum* node) const {
    Symbol symbol = symbol_of(Kind::Enum, node->name, span_);
    for (const ast::Variant& variant : node->variants) {
      symbol.children.push_back(symbol_of(Kind::Variant, variant.name, variant.name.span));
      symbol.children.back().header = span_;
    }
    return symbol;
  }
  Symbol operator()(const ast::Trait* node) const {
    return holder(Kind::Interface, node->name, node->methods);
  }
  Symbol operator()(const ast::Impl* node) const { return holder(Kind::Impl, node->type, node->methods); }
  Symbol operator()(const ast::Resource* node) const { return symbol_of(Kind::Variable, node->name, span_); }
  Symbol operator()(const ast::Server* /*node*/) const {
    constexpr std::string_view keyword = "server";
    const Span place{span_.begin, span_.begin + static_cast<std::uint32_t>(keyword.size())};
    return symbol_of(Kind::Section, {keyword, place}, span_);
  }
  Symbol operator()(const ast::Job* node) const {
    Symbol symbol = symbol_of(Kind::Job, node->name, span_);
    if (node->perform != nullptr && node->perform->span.begin < node->perform->body.span.begin)
      symbol.header.end = node->perform->body.span.begin;
    return symbol;
  }

 private:
  Symbol holder(Kind kind, const ast::Name& name, ast::List<const ast::Function*> functions) const {
    Symbol symbol = symbol_of(kind, name, span_);
    for (const ast::Function* function : functions)
      symbol.children.push_back(symbol_of(Kind::Method, *function));
    return symbol;
  }

  Symbol record(Kind kind, const ast::Name& name, ast::List<ast::Parameter> fields) const {
    Symbol symbol = symbol_of(kind, name, span_);
    for (const ast::Parameter& field : fields) {
      const Span span = field.type == nullptr ? field.name.span : field.name.span.to(field.type->span);
      symbol.children.push_back(symbol_of(Kind::Field, field.name, span));
    }
    return symbol;
  }

  const SourceSet& sources_;
  Span span_;
};

}  // namespace

std::vector<Symbol> outline_of(const Draft& draft) {
  std::vector<Symbol> symbols;
  for (const ast::File& file : draft.files) {
    for (const ast::Decl& declaration : file.declarations)
      symbols.push_back(std::visit(Outliner(draft.program.sources, declaration.span), declaration.node));
  }
  return symbols;
}

std::vector<Symbol> outline_of(const open::tree::Program& program, const SourceSet& sources) {
  std::vector<Symbol> symbols;
  const auto add = [&](Kind kind, const open::tree::Word& name, Span span) {
    if (name.text.empty()) return;
    const bool holds_name = span.begin != 0 && span.begin <= name.span.begin && name.span.end <= span.end;
    symbols.push_back(symbol_of(kind, {sources.text(name.span), name.span}, holds_name ? span : name.span));
  };
  for (const open::tree::Goal& goal : program.goals) add(Kind::Function, goal.name, goal.span);
  for (const open::tree::Handler& handler : program.handlers) add(Kind::Section, handler.event, handler.span);
  return symbols;
}

const Symbol* find_symbol(std::span<const Symbol> symbols, std::string_view name) {
  const Symbol* found = nullptr;
  for (const Symbol& symbol : symbols) {
    if (symbol.name != name || symbol.kind == Kind::Impl || symbol.kind == Kind::Section) continue;
    if (found == nullptr || symbol.kind != Kind::Tool || found->kind != Kind::Function) found = &symbol;
  }
  return found;
}

std::vector<const Symbol*> members_of(std::span<const Symbol> symbols, std::string_view name) {
  std::vector<const Symbol*> members;
  for (const Symbol& symbol : symbols) {
    if (symbol.name != name) continue;
    for (const Symbol& child : symbol.children) members.push_back(&child);
  }
  return members;
}

}  // namespace nexa::lsp
