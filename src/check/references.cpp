#include "check/context.h"

namespace nexa::check {
namespace {

void mark_reached(Context& context) {
  for (const std::uint32_t flow : context.program.entry_flows) {
    context.roots.references.push_back(&context.unit({DeclaredKind::Function, flow}));
  }
  for (std::vector<Unit*> pending{&context.roots}; !pending.empty();) {
    Unit* unit = pending.back();
    pending.pop_back();
    if (!std::exchange(unit->is_reached, true))
      pending.insert(pending.end(), unit->references.begin(), unit->references.end());
  }
}

// A function has the writes of the functions that it refers to.
void spread_writes(std::vector<Unit>& functions, std::optional<Write> Unit::* write) {
  std::vector<const Unit*> pending;
  for (const Unit& function : functions) {
    if (function.*write) pending.push_back(&function);
  }
  if (pending.empty()) return;
  std::unordered_map<const Unit*, std::vector<Unit*>> callers;
  for (Unit& function : functions) {
    for (const Unit* callee : function.references) callers[callee].push_back(&function);
  }
  while (!pending.empty()) {
    const Unit* callee = pending.back();
    pending.pop_back();
    for (Unit* caller : callers[callee]) {
      if (caller->*write) continue;
      caller->*write = callee->*write;
      pending.push_back(caller);
    }
  }
}

}  // namespace

void follow_references(Context& context) {
  mark_reached(context);
  std::vector<Unit>& functions = context.units.at(static_cast<std::size_t>(DeclaredKind::Function));
  spread_writes(functions, &Unit::write);
  spread_writes(functions, &Unit::change);

  context.diagnostics().absorb(std::move(context.roots.findings), Severity::Error);
  for (std::vector<Unit>& units : context.units) {
    for (Unit& unit : units) {
      // What reaches a unit may have been in text that could not be parsed.
      const bool counts = unit.is_reached || context.has_syntax_errors;
      context.diagnostics().absorb(std::move(unit.findings), counts ? Severity::Error : Severity::Warning);
    }
  }
}

}  // namespace nexa::check
