#include "check/scopes.h"

#include <algorithm>

#include "check/predeclared.h"

namespace nexa::check {

Scopes::Scopes(Context& context) : context_(context) {
  open(ast::top_level_scope);
}

void Scopes::open(ast::ScopeId id) {
  frames_.push_back({.id = id});
}

void Scopes::open_closure(ast::ScopeId id, std::string_view own_name) {
  context_.program.scopes[id].parent = frames_.back().id;
  frames_.push_back({.id = id, .is_closure = true, .own_name = own_name});
}

std::optional<Binding> Scopes::add_parameter(std::string_view name, Span span) {
  const Slot slot = append(frames_.size() - 1, {.name = name, .span = span, .role = VariableRole::Parameter});
  ++current().parameter_count;
  if (!frames_.back().slots.emplace(name, slot).second) return std::nullopt;
  return binding::Local{slot};
}

Slot Scopes::add_implicit(std::string_view name) {
  return add(frames_.size() - 1, name, {}, VariableRole::Implicit);
}

std::vector<const ast::Name*> Scopes::add_variables(const Assignments& found) {
  const std::size_t level = frames_.size() - 1;
  for (const auto& [name, is_implicit] : found.bound) {
    add(level, name->text, name->span, is_implicit ? VariableRole::Implicit : VariableRole::Assigned);
  }
  if (found.has_loop && found.reads_runtime && !role_of("runtime"))
    current().runtime = add_implicit("runtime");
  for (const ast::Name* word : found.python_words) {
    const bool is_variable =
        role_of(word->text).value_or(VariableRole::PythonWord) != VariableRole::PythonWord;
    add(level, word->text, word->span, is_variable ? VariableRole::Borrowed : VariableRole::PythonWord);
  }

  std::vector<const ast::Name*> meaningless;
  for (const auto& [name, is_assigned] : found.changed) {
    const std::optional<VariableRole> role = role_of(name->text);
    if (!role && !is_assigned) continue;
    if (!role && std::holds_alternative<binding::Unknown>(meaning(name->text))) meaningless.push_back(name);
    add(level, name->text, name->span, role == VariableRole::PythonWord ? *role : VariableRole::Borrowed);
  }
  return meaningless;
}

Binding Scopes::push_binder(const ast::Name& name) {
  const std::size_t level = frames_.size() - 1;
  const Slot slot = append(level, {.name = name.text, .span = name.span, .role = VariableRole::Binder});
  frames_.back().binders.emplace_back(name.text, slot);
  return binding_at(level, slot);
}

Binding Scopes::meaning(std::string_view name) const {
  if (const std::optional<Declared> declaration = context_.find(name)) return *declaration;
  return predeclared(name, context_.catalog);
}

void Scopes::offer_names(NearestName& nearest) const {
  const auto offer = [&](std::size_t level) {
    for (const Variable& variable : scope_of(level).variables) {
      if (variable.role != VariableRole::Binder) nearest.consider(variable.name);
    }
    for (const auto& [name, slot] : frames_[level].binders) nearest.consider(name);
  };
  std::size_t level = frames_.size() - 1;
  for (offer(level); frames_[level].is_closure;) offer(--level);
  if (level != 0) offer(0);
}

Binding Scopes::binding_at(std::size_t level, Slot slot) {
  return level == 0 ? Binding(binding::Global{slot}) : Binding(binding::Local{slot});
}

std::optional<Slot> Scopes::slot_in(std::size_t level, std::string_view name) const {
  const Frame& frame = frames_[level];
  const auto innermost = std::find_if(frame.binders.rbegin(), frame.binders.rend(),
                                      [&](const auto& binder) { return binder.first == name; });
  if (innermost != frame.binders.rend()) return innermost->second;
  const auto found = frame.slots.find(name);
  return found == frame.slots.end() ? std::nullopt : std::optional(found->second);
}

std::optional<VariableRole> Scopes::role_in(std::size_t level, std::string_view name) const {
  if (const std::optional<Slot> slot = slot_in(level, name)) return scope_of(level).variables[*slot].role;
  if (level == 0) return std::nullopt;
  if (frames_[level].own_name == name) return VariableRole::Assigned;
  return role_in(frames_[level].is_closure ? level - 1 : 0, name);
}

std::optional<Binding> Scopes::variable_in(std::size_t level, std::string_view name) {
  if (const std::optional<Slot> slot = slot_in(level, name)) return binding_at(level, *slot);
  if (level == 0) return std::nullopt;
  if (!frames_[level].is_closure) return variable_in(0, name);

  if (frames_[level].own_name != name) {
    const std::optional<Binding> outer = variable_in(level - 1, name);
    // Only the top level changes a global, so any other closure may read it in place.
    if (!outer || (level > 1 && std::holds_alternative<binding::Global>(*outer))) return outer;
  }
  const bool is_word = role_in(level, name) == VariableRole::PythonWord;
  return binding::Local{add(level, name, {}, is_word ? VariableRole::PythonWord : VariableRole::Borrowed)};
}

Slot Scopes::append(std::size_t level, const Variable& variable) {
  std::vector<Variable>& variables = scope_of(level).variables;
  variables.push_back(variable);
  return static_cast<Slot>(variables.size() - 1);
}

// Finds the variable, or makes it with the name's outer meaning.
Slot Scopes::add(std::size_t level, std::string_view name, Span span, VariableRole role) {
  Frame& frame = frames_[level];
  if (const auto found = frame.slots.find(name); found != frame.slots.end()) return found->second;

  Variable variable{.name = name, .span = span, .role = role};
  if (frame.own_name == name) {
    variable.outer = binding::Itself();
  } else if (const auto outer =
                 level == 0 ? std::nullopt : variable_in(frame.is_closure ? level - 1 : 0, name)) {
    variable.outer = *outer;
    variable.is_captured = frame.is_closure && (level == 1 || std::holds_alternative<binding::Local>(*outer));
  } else if (const Binding meant = meaning(name); !std::holds_alternative<binding::Unknown>(meant) &&
                                                  !std::holds_alternative<binding::PythonName>(meant) &&
                                                  !std::holds_alternative<binding::Special>(meant)) {
    // To Python code these two are modules, and not the builtins that make responses.
    const bool is_module = role == VariableRole::PythonWord && (name == "json" || name == "html");
    if (!is_module || std::holds_alternative<Declared>(meant)) variable.outer = meant;
  }
  return frame.slots[name] = append(level, variable);
}

}  // namespace nexa::check
