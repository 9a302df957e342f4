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

}  // namespace

void follow_references(Context& context) {
  mark_reached(context);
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
