#include "vm/compiler/compiler.h"
#include "vm/intrinsics.h"

namespace nexa::vm {

Compiler::Conditional::~Conditional() {
  std::vector<Slot>& trail = compiler_.bound_trail_;
  for (; trail.size() > mark_; trail.pop_back()) compiler_.is_bound_[trail.back()] = false;
}

std::optional<Slot> Compiler::slot_of(const Binding& binding) const {
  if (const auto* local = std::get_if<binding::Local>(&binding)) return local->slot;
  const auto* global = std::get_if<binding::Global>(&binding);
  if (global != nullptr && scope_id_ == ast::top_level_scope) return global->slot;
  return std::nullopt;
}

Register Compiler::read_variable(Slot slot) {
  if (!is_bound_[slot]) {
    code_.emit(Op::CheckBound, {.a = registers_[slot], .d = unit_.add_text(scope_.variables[slot].name)});
    mark_bound(slot);
  }
  return registers_[slot];
}

void Compiler::mark_bound(Slot slot) {
  if (is_bound_[slot]) return;
  is_bound_[slot] = true;
  bound_trail_.push_back(slot);
}

void Compiler::bind(Slot slot, Operand value) {
  move(value, registers_[slot]);
  mark_bound(slot);
}

void Compiler::with_binder(const ast::Binder& binder, Register value, const std::function<void()>& body) {
  const std::optional<Slot> slot = binder.name.empty() ? std::nullopt : slot_of(binding_of(binder.name));
  if (!slot) return body();
  bind(*slot, value);
  active_binders_.push_back(*slot);
  body();
  active_binders_.pop_back();
}

void Compiler::initialise_variables() {
  for (Slot slot = 0; slot < scope_.variables.size(); ++slot) {
    const Variable& variable = scope_.variables[slot];
    const Register home = registers_[slot];
    if (slot < scope_.parameter_count) {
      if (slot < chunk_.parameter_count && !chunk_.info.parameters[slot].has_default) mark_bound(slot);
    } else if (variable.is_captured) {
      chunk_.captures.push_back(home);
    } else if (std::holds_alternative<binding::Itself>(variable.outer)) {
      chunk_.itself = home;
      mark_bound(slot);
    } else if (const auto* global = std::get_if<binding::Global>(&variable.outer)) {
      unit_.share_global(global->slot);
      code_.emit(Op::LoadGlobal, {.a = home, .d = static_cast<Index>(global->slot)});
    } else if (scope_id_ != ast::top_level_scope &&
               !std::holds_alternative<binding::Nothing>(variable.outer)) {
      load_name(variable.outer, variable.name, home);
      mark_bound(slot);
    }
  }
}

void Compiler::initialise_shadowing_globals() {
  for (Slot slot = 0; slot < scope_.variables.size(); ++slot) {
    const Variable& variable = scope_.variables[slot];
    if (std::holds_alternative<binding::Nothing>(variable.outer)) continue;
    // An input of that name comes first.
    const Target given = code_.new_target();
    branch_on_tags(registers_[slot], tags(Tag::Unset), false, given);
    load_name(variable.outer, variable.name, registers_[slot]);
    code_.place(given);
  }
}

void Compiler::load_name(const Binding& binding, std::string_view name, Register result) {
  if (const std::optional<Slot> slot = slot_of(binding)) return move(read_variable(*slot), result);
  if (const auto* builtin = std::get_if<binding::Builtin>(&binding);
      builtin && builtin->declaration->is_constant) {
    return call_intrinsic(builtin->declaration->name, name, {}, result);
  }
  if (std::optional<Value> constant = unit_.constant_of(binding))
    return load_constant(std::move(*constant), result);
  if (const std::optional<Register> created = unit_.global_of(binding)) {
    code_.emit(Op::LoadGlobal, {.a = result, .d = *created});
  } else if (const auto* global = std::get_if<binding::Global>(&binding)) {
    unit_.share_global(global->slot);
    code_.emit(Op::LoadGlobal, {.a = result, .d = static_cast<Index>(global->slot)});
    code_.emit(Op::CheckBound, {.a = result, .d = unit_.add_text(name)});
  } else if (const auto* python = std::get_if<binding::PythonName>(&binding)) {
    call_intrinsic(intrinsics::python_value, "a name from Python", {Value{python->path}}, result);
  } else if (std::holds_alternative<binding::Symbol>(binding)) {
    load_constant(unit_.intern(name), result);
  } else if (std::holds_alternative<binding::Special>(binding)) {
    raise_error(kinds::type, Value{fmt::format("`{}` cannot be used in this way", name)});
  } else {
    raise_error(kinds::name, Value{fmt::format("nothing is named `{}`", name)});
  }
}

bool Compiler::is_private(Slot slot) const {
  return scope_id_ != ast::top_level_scope || !unit_.is_shared_global(slot);
}

// If the expression raises, the variable is left without its value, so no handler may be there to look.
std::vector<const ast::Expr*> Compiler::find_last_reads(const ast::Expr& expr,
                                                        std::optional<Slot> only) const {
  if (code_.handler() != base_handler_ || expr.as<ast::NameRef>() != nullptr) return {};
  if (only && !is_bound_[*only]) return {};
  std::vector<const ast::Expr*> reads = find_single_reads(unit_.checked, expr);
  std::erase_if(reads, [&](const ast::Expr* read) {
    const std::optional<Slot> slot = slot_of(binding_of(*read));
    return !slot || (only && slot != only) || !is_bound_[*slot] || !is_private(*slot) ||
           (*slot == 0 && chunk_.changes_self);
  });
  if (!reads.empty() && unit_.changes.by_evaluating(expr, only ? scope_.variables[*only].name : ""))
    return {};
  return reads;
}

void Compiler::allow_taking(const ast::Expr& expr, std::optional<Slot> only) {
  for (const ast::Expr* read : find_last_reads(expr, only))
    known_values_.emplace(read, consumed(registers_[slot_of(binding_of(*read)).value()]));
}

NameTable Compiler::own_variables(const std::function<bool(const Variable&)>& wanted) {
  NameTable table;
  for (Slot slot = 0; slot < scope_.variables.size(); ++slot) {
    const Variable& variable = scope_.variables[slot];
    if (wanted(variable))
      table.push_back({unit_.intern(variable.name), NamedValue::Source::Local, registers_[slot]});
  }
  return table;
}

// A later entry hides an earlier one of the same name.
Index Compiler::visible_variables() {
  if (active_binders_.empty() && visible_variables_) return *visible_variables_;
  NameTable table;
  if (scope_id_ != ast::top_level_scope) {
    unit_.share_all_globals();
    table = unit_.program.globals;
  }
  const NameTable own = own_variables([](const Variable& each) { return each.role != VariableRole::Binder; });
  table.insert(table.end(), own.begin(), own.end());
  for (const Slot slot : active_binders_) {
    table.push_back({unit_.intern(scope_.variables[slot].name), NamedValue::Source::Local, registers_[slot]});
  }
  const Index index = unit_.add_name_table(std::move(table));
  if (active_binders_.empty()) visible_variables_ = index;
  return index;
}

void Compiler::take_snapshot(Register result) {
  const Register variables = code_.allocate();
  code_.emit(Op::Collect,
             {.a = variables, .d = unit_.add_name_table(own_variables(&Variable::in_snapshots))});
  const Register sessions = push(Value{});
  if (has_intrinsic(intrinsics::save_sessions))
    call_intrinsic(intrinsics::save_sessions, "`snapshot`", {}, sessions);
  call_helper("$snapshot", {Value{scope_id_}, consumed(variables), consumed(sessions)}, result);
  if (latest_snapshot_) move(result, *latest_snapshot_);
}

void Compiler::compile(const ast::Restore& node) {
  const Target done = code_.new_target();
  if (node.condition != nullptr) branch(*node.condition, false, done);
  const Conditional conditional{*this};
  const Register snapshot = node.snapshot != nullptr
                                ? push(node.snapshot)
                                : push(latest_snapshot_ ? Input{*latest_snapshot_} : Value::unset());
  const Register part = code_.allocate();
  call_helper("$snapshot.variables", {snapshot, Value{scope_id_}}, part);
  code_.emit(Op::Rebind, {.a = consumed(part),
                          .d = unit_.add_name_table(own_variables(&Variable::in_snapshots)),
                          .flags = flag::reset});
  if (has_intrinsic(intrinsics::restore_sessions)) {
    call_helper("$snapshot.sessions", {snapshot}, part);
    call_intrinsic(intrinsics::restore_sessions, "`restore`", {consumed(part)});
  }
  code_.clear(snapshot, part);
  code_.place(done);
}

}  // namespace nexa::vm
