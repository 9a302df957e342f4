#include "lsp/meaning.h"

#include <algorithm>

#include "support/text.h"
#include "syntax/token.h"

namespace nexa::lsp {
namespace {

// Where the variable was made, for one that is only a copy of an outer one.
const Variable* origin_of(const CheckedProgram& program, ast::ScopeId scope, const Binding& bound) {
  const auto* local = std::get_if<binding::Local>(&bound);
  const auto* global = std::get_if<binding::Global>(&bound);
  if (local == nullptr && global == nullptr) return nullptr;
  const Scope& owner = program.scopes.at(local == nullptr ? ast::top_level_scope : scope);
  const Variable& variable = owner.variables.at(local == nullptr ? global->slot : local->slot);
  if (variable.role != VariableRole::Borrowed) return &variable;
  return origin_of(program, owner.parent.value_or(ast::top_level_scope), variable.outer);
}

const Variable* find_variable(const Analysis& analysis, const Site& site, std::string_view name) {
  const std::vector<const Variable*> variables = visible_variables(analysis, site);
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found == variables.end() ? nullptr : *found;
}

// `type` is empty for those of every type.
void add_builtin_methods(std::vector<Candidate>& found, const Catalog& catalog, std::string_view type) {
  for (const Declaration* method : catalog.method_declarations()) {
    const auto [owner, name] = cut(method->name, ".");
    if ((type.empty() || owner == type) && method->name.find('$') == std::string_view::npos)
      found.push_back({name, BuiltinMethod{method}});
  }
}

std::vector<Candidate> members_of_type(const Analysis& analysis, std::string_view type) {
  std::vector<Candidate> found;
  if (type.empty()) return found;
  for (const Symbol* symbol : members_of(analysis.symbols, type)) found.push_back({symbol->name, symbol});
  add_builtin_methods(found, analysis.catalog, type);
  return found;
}

std::vector<Candidate> members_of_namespace(const Catalog& catalog, std::string_view path) {
  const std::string prefix = std::string(path) + '.';
  std::vector<Candidate> found;
  for (const Declaration* builtin : catalog.declarations()) {
    if (!builtin->name.starts_with(prefix) || builtin->name.find('$') != std::string_view::npos) continue;
    const auto [name, rest] = cut(builtin->name.substr(prefix.size()), ".");
    found.push_back({name, rest.empty() ? Meaning(builtin) : Namespace()});
  }
  return found;
}

std::vector<Candidate> known_members(const Analysis& analysis, const Site& site, std::string_view receiver) {
  if (receiver == "\"") return members_of_type(analysis, "str");
  const auto* impl = site.declaration == nullptr ? nullptr : site.declaration->as<const ast::Impl*>();
  if (receiver == "self" && impl != nullptr) return members_of_type(analysis, (*impl)->type.text);
  if (const Variable* variable = find_variable(analysis, site, receiver))
    return members_of_type(analysis,
                           variable->span.begin == 0 ? "" : find_site(analysis, variable->span.begin).type);
  const Symbol* symbol = find_symbol(analysis.symbols, receiver);
  if (symbol == nullptr) return members_of_namespace(analysis.catalog, receiver);
  std::vector<Candidate> found = members_of_type(analysis, symbol->name);
  if (symbol->kind == Symbol::Kind::Agent) add_builtin_methods(found, analysis.catalog, "agent");
  if (symbol->kind == Symbol::Kind::Job) add_builtin_methods(found, analysis.catalog, "job");
  return found;
}

// The declaration whose own name this is.
const Symbol* declared_at(std::span<const Symbol> symbols, Span span) {
  for (const Symbol& symbol : symbols) {
    if (symbol.name_span == span && symbol.kind != Symbol::Kind::Impl && symbol.kind != Symbol::Kind::Section)
      return &symbol;
    if (const Symbol* child = declared_at(symbol.children, span)) return child;
  }
  return nullptr;
}

std::vector<Meaning> look_up(const Analysis& analysis, std::string_view name) {
  if (const Symbol* symbol = find_symbol(analysis.symbols, name)) return {symbol};
  if (analysis.is_open_program) return {};
  if (const Declaration* builtin = analysis.catalog.find(name)) return {builtin};
  if (const ErrorKind* kind = find_error_kind(name)) return {kind};
  // A variant, or an agent's function, may go without its qualifier.
  for (const Symbol& symbol : analysis.symbols) {
    if (symbol.kind != Symbol::Kind::Agent && symbol.kind != Symbol::Kind::Enum) continue;
    if (const Symbol* child = find_symbol(symbol.children, name)) return {child};
  }
  return {};
}

}  // namespace

Word word_at(const Cursor& cursor) {
  const std::string_view text = cursor.file.text;
  std::size_t begin = cursor.offset - cursor.file.base;
  std::size_t end = begin;
  while (begin > 0 && is_word_byte(text[begin - 1])) --begin;
  while (end < text.size() && is_word_byte(text[end])) ++end;
  Word word{.span = {static_cast<std::uint32_t>(cursor.file.base + begin),
                     static_cast<std::uint32_t>(cursor.file.base + end)},
            .text = text.substr(begin, end - begin)};

  std::string_view before = text.substr(0, begin);
  word.is_member = before.ends_with("::") || (before.ends_with('.') && !before.ends_with(".."));
  if (!word.is_member) return word;
  before.remove_suffix(before.ends_with('.') ? 1 : 2);
  std::size_t start = before.size();
  while (start > 0 && (is_word_byte(before[start - 1]) || before[start - 1] == '.')) --start;
  word.receiver = before.ends_with('"') || before.ends_with('\'') ? "\"" : before.substr(start);
  return word;
}

std::vector<const Variable*> visible_variables(const Analysis& analysis, const Site& site) {
  const std::vector<Scope>& scopes = analysis.draft.program.scopes;
  std::vector<const Variable*> variables;
  for (ast::ScopeId scope = site.scope; scope < scopes.size();
       scope = scopes[scope].parent.value_or(ast::top_level_scope)) {
    for (const Variable& variable : scopes[scope].variables) {
      if (variable.role != VariableRole::Borrowed && variable.role != VariableRole::PythonWord)
        variables.push_back(&variable);
    }
    if (scope == ast::top_level_scope) break;
  }
  return variables;
}

std::vector<Candidate> members_after(const Cursor& cursor, const Site& site, const Word& word) {
  const Analysis& analysis = cursor.analysis;
  if (analysis.is_open_program || (!word.receiver.empty() && is_digit(word.receiver.front()))) return {};
  std::vector<Candidate> found = known_members(analysis, site, word.receiver);
  if (!found.empty() || word.receiver.starts_with("std.")) return found;
  for (const Symbol& symbol : analysis.symbols) {
    for (const Symbol& child : symbol.children) {
      if (child.kind != Symbol::Kind::Variant) found.push_back({child.name, &child});
    }
  }
  add_builtin_methods(found, analysis.catalog, {});
  return found;
}

std::vector<Meaning> meanings_of(const Cursor& cursor, const Word& word) {
  const Analysis& analysis = cursor.analysis;
  const CheckedProgram& program = analysis.draft.program;
  if (word.text.empty()) return {};
  if (const Symbol* symbol = declared_at(analysis.symbols, word.span)) return {symbol};

  const Site site = find_site(analysis, word.span.begin);
  const Binding bound = site.name == nullptr ? Binding() : program.binding_of(*site.name);
  if (const Variable* variable = origin_of(program, site.scope, bound)) return {variable};
  if (const auto* builtin = std::get_if<binding::Builtin>(&bound)) return {builtin->declaration};
  if (word.is_member) {
    std::vector<Meaning> meanings;
    for (const Candidate& candidate : members_after(cursor, site, word)) {
      if (candidate.name == word.text && !std::holds_alternative<Namespace>(candidate.meaning))
        meanings.push_back(candidate.meaning);
    }
    return meanings;
  }
  if (!std::holds_alternative<binding::Declared>(bound)) {
    if (const Variable* variable = find_variable(analysis, site, word.text)) return {variable};
  }
  return look_up(analysis, word.text);
}

std::string signature_of(const Declaration& builtin, bool is_method) {
  if (builtin.is_constant) return std::string(builtin.name);
  return fmt::format("{}({})", builtin.name,
                     is_method ? trim(cut(builtin.parameters, ",").second) : builtin.parameters);
}

}  // namespace nexa::lsp
