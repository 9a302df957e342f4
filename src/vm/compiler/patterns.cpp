#include <algorithm>

#include "support/overloaded.h"
#include "syntax/walk.h"
#include "vm/compiler/compiler.h"
#include "vm/intrinsics.h"

namespace nexa::vm {
namespace {

// The parts of a pattern that bear on how it is compiled.
class PatternSurvey final : public ast::Walker {
 public:
  using Walker::visit;

  void visit(const ast::Pattern& pattern) override {
    has_alternatives = has_alternatives || pattern.as<ast::OrPattern>() != nullptr;
    if (const auto* intent = pattern.as<ast::IntentPattern>()) intents.emplace_back(intent->label.value);
    visit_children(pattern);
  }

  bool has_alternatives = false;
  std::vector<Value> intents;
};

PatternSurvey survey(const ast::Pattern& pattern) {
  PatternSurvey found;
  found.visit(pattern);
  return found;
}

}  // namespace

void Compiler::compile(const ast::Let& node) {
  const auto* single = node.pattern->as<ast::BindPattern>();
  // With alternatives, a variable may keep its old value.
  if (!survey(*node.pattern).has_alternatives) {
    for (const ast::Name* name : find_bound_names(*node.pattern)) allow_taking(*node.value, slot_of(*name));
  }
  if (single != nullptr && node.type == nullptr)
    return evaluate_into_variable(*node.value, slot_of(single->name));

  const Register value = push(node.value);
  if (node.type != nullptr) {
    const Index check =
        unit_.add_check(unit_.types.build(node.type), fmt::format("`{}`", source_of(node.pattern->span)));
    code_.emit(Op::CheckType, {.a = value, .d = check});
  }
  if (single != nullptr) return bind(slot_of(single->name), consumed(value));
  destructure(*node.pattern, value);
}

// Consumes the value.
void Compiler::destructure(const ast::Pattern& pattern, Register value) {
  const auto here = code_.at(pattern.span);
  const auto temporaries = code_.temporaries();
  const Target mismatch = code_.new_target();
  const Target done = code_.new_target();
  const PatternVariables variables = reserve_variables(pattern);
  match(pattern, value, variables, mismatch);
  commit(variables);
  code_.clear(value, value + 1);
  code_.jump(done);
  code_.place(mismatch);
  raise_error_about(kinds::value, fmt::format("the value does not fit `{}`", source_of(pattern.span)), value);
  code_.place(done);
}

void Compiler::compile(const ast::Match& node, std::optional<Register> result) {
  const Register subject = push(node.subject);
  std::vector<Value> labels;
  for (const ast::MatchArm& arm : node.arms) {
    for (Value& label : survey(*arm.pattern).intents) labels.push_back(std::move(label));
  }
  std::optional<Register> chosen;
  if (!labels.empty()) {
    labels.emplace_back("_");
    chosen = code_.allocate();
    call_intrinsic(intrinsics::choice, "`intent`", {Value{""}, nexa::make_list(std::move(labels)), subject},
                   chosen);
  }

  const Target done = code_.new_target();
  for (const ast::MatchArm& arm : node.arms) {
    const Conditional conditional{*this};
    const auto temporaries = code_.temporaries();
    const Register first = code_.top();
    const Target mismatch = code_.new_target();
    match_arm(arm, subject, chosen, mismatch);
    // The body may change what the subject was copied from.
    code_.clear(subject, first);
    block(arm.body, result);
    code_.jump(done);
    code_.place(mismatch);
    code_.clear(first, code_.top());
  }
  code_.clear(subject, code_.top());
  if (result) load_constant({}, *result);
  code_.place(done);
}

void Compiler::match_arm(const ast::MatchArm& arm, Register subject, std::optional<Register> intent,
                         Target mismatch) {
  const PatternVariables variables = reserve_variables(*arm.pattern);
  {
    const Override<std::optional<Register>> chosen{chosen_intent_, intent};
    match(*arm.pattern, subject, variables, mismatch);
  }
  if (arm.guard != nullptr) {
    // Only the chosen arm binds, so the guard reads its variables where they wait.
    std::vector<std::pair<Slot, Register>> homes;
    const Conditional conditional{*this};
    for (const auto& [slot, variable] : variables) {
      homes.emplace_back(slot, std::exchange(registers_[slot], variable.value));
      if (!variable.is_doubtful) mark_bound(slot);
    }
    const Override<std::optional<Index>> own_table{visible_variables_, {}};
    branch(*arm.guard, false, mismatch);
    for (const auto& [slot, home] : homes) registers_[slot] = home;
  }
  commit(variables);
}

Compiler::PatternVariables Compiler::reserve_variables(const ast::Pattern& pattern) {
  const bool is_doubtful = survey(pattern).has_alternatives;
  PatternVariables variables;
  for (const ast::Name* name : find_bound_names(pattern)) {
    const std::optional<Slot> slot = slot_of(binding_of(*name));
    if (!slot || variables.contains(*slot)) continue;
    variables[*slot] = {is_doubtful ? push(registers_[*slot]) : code_.allocate(), is_doubtful};
  }
  return variables;
}

void Compiler::commit(const PatternVariables& variables) {
  for (const auto& [slot, variable] : variables) {
    move(consumed(variable.value), registers_[slot]);
    if (!variable.is_doubtful) mark_bound(slot);
  }
}

void Compiler::match(const ast::Pattern& pattern, Register value, const PatternVariables& variables,
                     Target mismatch) {
  const auto temporaries = code_.temporaries();
  const auto must_equal = [&](Register tested, const Input& wanted) {
    code_.jump(Op::JumpIfEqual, {.a = tested, .b = consumed(push(wanted))}, false, mismatch);
  };
  std::visit(Overloaded{
                 [](const ast::Invalid&) {},
                 [](const ast::WildcardPattern&) {},
                 [&](const ast::BindPattern& node) { move(value, variables.at(slot_of(node.name)).value); },
                 [&](const ast::LiteralPattern& node) { must_equal(value, node.value); },
                 [&](const ast::IntentPattern& node) {
                   must_equal(chosen_intent_.value_or(value), Value{node.label.value});
                 },
                 [&](const auto& node) { match(node, value, variables, mismatch); },
             },
             pattern.node);
}

void Compiler::match(const ast::VariantPattern& pattern, Register value, const PatternVariables& variables,
                     Target mismatch) {
  const Binding& variant = binding_of(pattern.name);
  branch_on_variant(value, variant, false, mismatch);
  const std::optional<Index> record = unit_.record_of(variant);
  const std::size_t part_count = record ? unit_.program.records[*record]->type.field_names.size() : 1;
  if (pattern.items.size() == part_count) {
    match_items(pattern.items, value, variables, mismatch);
  } else if (!pattern.items.empty()) {
    code_.jump(mismatch);
  }
}

void Compiler::match(const ast::SequencePattern& pattern, Register value, const PatternVariables& variables,
                     Target mismatch) {
  const auto count = static_cast<std::int32_t>(pattern.items.size());
  code_.jump_with_immediate(pattern.has_rest ? Op::JumpIfAtLeast : Op::JumpIfSized, value, count, false,
                            mismatch);
  match_items(pattern.items, value, variables, mismatch);
  if (const std::optional<Register> rest = rest_register(pattern.rest, variables)) {
    call_helper("$rest.items", {value, Value{count}}, *rest);
  }
}

void Compiler::match(const ast::FieldsPattern& pattern, Register value, const PatternVariables& variables,
                     Target mismatch) {
  if (pattern.type.empty()) {
    branch_on_tags(value, tags(Tag::Map, Tag::Struct), false, mismatch);
  } else {
    const Binding& type = binding_of(pattern.type);
    branch_on_variant(value, unit_.record_of(type) ? type : Binding{}, false, mismatch);
  }
  std::vector<Value> keys;
  for (const ast::FieldPattern& field : pattern.fields) {
    keys.emplace_back(field.key.value);
    code_.jump_with_immediate(Op::JumpIfKey, value, unit_.add_text(field.key.value), false, mismatch);
    match_part(*field.pattern, Op::GetField, {.b = value, .d = unit_.add_field(field.key.value)}, variables,
               mismatch);
  }
  if (const std::optional<Register> rest = rest_register(pattern.rest, variables)) {
    call_helper("$rest.fields", {value, nexa::make_list(std::move(keys))}, *rest);
  }
}

void Compiler::match(const ast::OrPattern& pattern, Register value, const PatternVariables& variables,
                     Target mismatch) {
  const Target matched = code_.new_target();
  for (const ast::Pattern* alternative : pattern.alternatives) {
    const Target next = code_.new_target();
    match(*alternative, value, variables, next);
    code_.jump(matched);
    code_.place(next);
    for (const ast::Name* name : find_bound_names(*alternative)) {
      if (const std::optional<Slot> slot = slot_of(binding_of(*name)))
        move(registers_[*slot], variables.at(*slot).value);
    }
  }
  code_.jump(mismatch);
  code_.place(matched);
}

std::optional<Register> Compiler::rest_register(const ast::Name& rest,
                                                const PatternVariables& variables) const {
  const std::optional<Slot> slot = rest.empty() ? std::nullopt : slot_of(binding_of(rest));
  return slot ? std::optional{variables.at(*slot).value} : std::nullopt;
}

void Compiler::match_part(const ast::Pattern& pattern, Op getter, Operands from,
                          const PatternVariables& variables, Target mismatch) {
  if (pattern.as<ast::WildcardPattern>() != nullptr) return;
  if (const auto* single = pattern.as<ast::BindPattern>()) {
    from.a = variables.at(slot_of(single->name)).value;
    return code_.emit(getter, from);
  }
  const auto temporaries = code_.temporaries();
  const Register part = code_.allocate();
  const Target failed = code_.new_target();
  const Target fitted = code_.new_target();
  from.a = part;
  code_.emit(getter, from);
  match(pattern, part, variables, failed);
  code_.jump(fitted);
  code_.place(failed);
  code_.clear(part, part + 1);
  code_.jump(mismatch);
  code_.place(fitted);
  code_.clear(part, part + 1);
}

void Compiler::match_items(ast::List<const ast::Pattern*> items, Register value,
                           const PatternVariables& variables, Target mismatch) {
  Index position = 0;
  for (const ast::Pattern* item : items)
    match_part(*item, Op::GetPart, {.b = value, .d = position++}, variables, mismatch);
}

}  // namespace nexa::vm
