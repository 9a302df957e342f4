#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "check/assignments.h"
#include "check/context.h"

namespace nexa::check {

// The scopes around the code that is being resolved. It fills their tables of variables.
class Scopes {
 public:
  // The top level stays open below all others, since its variables are the globals.
  explicit Scopes(Context& context);

  void open(ast::ScopeId id);
  // `own_name` is that of a nested function.
  void open_closure(ast::ScopeId id, std::string_view own_name = {});
  void close() { frames_.pop_back(); }
  Scope& current() { return scope_of(frames_.size() - 1); }

  // Parameters come first. Nothing if the name is taken.
  std::optional<Binding> add_parameter(std::string_view name, Span span);
  Slot add_implicit(std::string_view name);
  // Gives the names that are changed although they mean nothing.
  std::vector<const ast::Name*> add_variables(const Assignments& found);

  Binding push_binder(const ast::Name& name);
  void pop_binder() { frames_.back().binders.pop_back(); }

  // The role of the variable that a name refers to here, if it refers to one. Changes nothing.
  std::optional<VariableRole> role_of(std::string_view name) const {
    return role_in(frames_.size() - 1, name);
  }
  // A Local or Global, captured on the way if need be. Nothing if the name is no variable.
  std::optional<Binding> variable(std::string_view name) { return variable_in(frames_.size() - 1, name); }
  std::optional<Slot> own_slot(std::string_view name) const { return slot_in(frames_.size() - 1, name); }
  // What a name means if it is no variable.
  Binding meaning(std::string_view name) const;

  void offer_names(NearestName& nearest) const;

 private:
  struct Frame {
    ast::ScopeId id = 0;
    // Its parent is the frame below.
    bool is_closure = false;
    std::string_view own_name;
    std::unordered_map<std::string_view, Slot> slots;
    // Innermost last.
    std::vector<std::pair<std::string_view, Slot>> binders;
  };

  Scope& scope_of(std::size_t level) const { return context_.program.scopes[frames_[level].id]; }
  static Binding binding_at(std::size_t level, Slot slot);
  std::optional<Slot> slot_in(std::size_t level, std::string_view name) const;
  std::optional<VariableRole> role_in(std::size_t level, std::string_view name) const;
  std::optional<Binding> variable_in(std::size_t level, std::string_view name);
  Slot append(std::size_t level, const Variable& variable);
  Slot add(std::size_t level, std::string_view name, Span span, VariableRole role);

  Context& context_;
  std::deque<Frame> frames_;
};

}  // namespace nexa::check
