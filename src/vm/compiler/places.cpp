#include <algorithm>

#include "vm/compiler/compiler.h"

namespace nexa::vm {

void Compiler::compile(const ast::Assign& node) {
  if (const auto* variable = node.target->as<ast::NameRef>())
    return assign_variable(node, slot_of(variable->name));
  if (node.is_compound) return update_part(node);
  const Path path = evaluate_path(*node.target, unit_.changes.by_evaluating(*node.value));
  write_path(path, value_for(path, *node.value));
}

void Compiler::assign_variable(const ast::Assign& node, Slot slot) {
  const auto* text = node.value->as<ast::Interpolation>();
  if (node.is_compound && node.op == ast::BinaryOp::Add && text != nullptr &&
      !unit_.changes.by_evaluating(*node.value)) {
    return interpolate(*text, read_variable(slot), flag::extend);
  }
  if (node.is_compound) {
    return arithmetic(node.op, operand_before(*node.target, *node.value), *node.value, registers_[slot]);
  }
  allow_taking(*node.value, slot);
  evaluate_into_variable(*node.value, slot);
}

// `a.b[i] += x`. A string or list grows where it is; anything else is read, combined and written back.
void Compiler::update_part(const ast::Assign& node) {
  const Register first = code_.top();
  const bool changes_variables = unit_.changes.by_evaluating(*node.value);
  Path path = evaluate_path(*node.target, changes_variables);
  // The path is walked more than once.
  for (Path::Step& step : path.steps) step.index.is_consumed = false;

  const Register part = code_.allocate();
  const Target done = code_.new_target();
  if (node.op != ast::BinaryOp::Add || changes_variables || immediate_value(*node.value) ||
      unit_.is_guarded_field(path.steps.back().field)) {
    read_path(path, part);
    arithmetic(node.op, consumed(part), *node.value, part);
  } else {
    const Register addition = value_for(path, *node.value).index;
    code_.jump(Op::Grow, {.a = walk_to_place(path, path.steps.size(), part), .b = addition}, true, done);
    read_path(path, part);
    code_.emit(Op::Add, {.a = part, .b = consumed(part), .c = addition});
  }
  const Register end = code_.top();
  write_path(path, consumed(part));
  code_.place(done);
  if (end - first > 1) code_.clear(first, end);
}

std::optional<Slot> Compiler::root_of(const ast::Expr& expr) const {
  const ast::Name* root = ast::place_root(expr);
  return root == nullptr ? std::nullopt : slot_of(binding_of(*root));
}

Compiler::Path Compiler::evaluate_path(const ast::Expr& place, bool copy_indexes) {
  std::vector<const ast::Expr*> links;
  for (const ast::Expr* link = &place; link->as<ast::NameRef>() == nullptr;) {
    links.push_back(link);
    const auto* index = link->as<ast::Index>();
    link = index != nullptr ? index->object : link->as<ast::Member>()->object;
  }
  std::ranges::reverse(links);
  copy_indexes = copy_indexes || unit_.changes.by_evaluating(place);

  Path path{.root = root_of(place).value()};
  read_variable(path.root);
  for (const ast::Expr* link : links) {
    if (const auto* member = link->as<ast::Member>()) {
      path.steps.push_back({.span = member->name.span, .field = member->name.text});
    } else {
      const ast::Expr& index = *link->as<ast::Index>()->index;
      path.steps.push_back(
          {.span = link->span, .index = copy_indexes ? consumed(push(&index)) : operand(index)});
    }
  }
  return path;
}

Operand Compiler::walk_to_place(const Path& path, std::size_t count, Register result) {
  Operand holder = registers_[path.root];
  for (const Path::Step& step : std::span{path.steps}.first(count)) {
    const auto here = code_.at(step.span);
    if (step.field.empty()) {
      code_.emit(Op::PlaceIndex, {.a = result, .b = holder, .c = step.index});
    } else {
      code_.emit(Op::PlaceField, {.a = result, .b = holder, .d = unit_.add_field(step.field)});
    }
    holder = consumed(result);
  }
  return holder;
}

void Compiler::read_path(const Path& path, Register result) {
  Operand object = registers_[path.root];
  for (const Path::Step& step : path.steps) {
    const auto here = code_.at(step.span);
    if (step.field.empty()) {
      code_.emit(Op::GetIndex, {.a = result, .b = object, .c = step.index});
    } else {
      code_.emit(Op::GetField, {.a = result, .b = object, .d = unit_.add_field(step.field)});
    }
    object = consumed(result);
  }
}

void Compiler::write_path(const Path& path, Operand value) {
  const auto temporaries = code_.temporaries();
  const Operand holder = walk_to_place(path, path.steps.size() - 1, code_.allocate());
  const Path::Step& last = path.steps.back();
  const auto here = code_.at(last.span);
  if (last.field.empty()) {
    code_.emit(Op::SetIndex, {.a = holder, .b = last.index, .c = value});
  } else {
    code_.emit(Op::SetField, {.a = holder, .c = value, .d = unit_.add_field(last.field)});
  }
}

// In `a[0] = a` the value is copied first, or `a` would come to hold itself.
Operand Compiler::value_for(const Path& path, const ast::Expr& value) {
  return slot_of(binding_of(value)) == path.root ? consumed(push(&value)) : operand(value);
}

}  // namespace nexa::vm
