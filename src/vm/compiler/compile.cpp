#include "vm/compiler/compiler.h"
#include "vm/compiler/servers.h"
#include "vm/instance.h"
#include "vm/machine/callable.h"
#include "vm/protocols.h"
#include "vm/servers.h"

namespace nexa::vm {
namespace {

void compile_function(Unit& unit, const ast::Function& function) {
  const Index chunk = unit.chunk_of(function);
  // Several types may share a trait's default.
  if (!unit.chunk(chunk).code.empty()) return;
  Compiler::build(unit, chunk, function.scope, [&](Compiler& compiler) { compiler.function(function); });
}

void compile_struct(Unit& unit, const ast::Struct& declaration, Index record) {
  RecordLayout& layout = *unit.program.records[record];
  if (layout.constructor) {
    Compiler::build(unit, *layout.constructor, declaration.scope,
                    [&](Compiler& compiler) { compiler.constructor(declaration, record); });
  }
  if (declaration.invariants.empty()) return;
  const Index chunk = unit.add_chunk(layout.info);
  Compiler::build(unit, chunk, declaration.scope,
                  [&](Compiler& compiler) { compiler.invariants(declaration); });
  layout.invariant = make_closure(unit.chunk(chunk));
}

void compile_all(Unit& unit) {
  const CheckedProgram& checked = unit.checked;
  for (const std::uint32_t flow : checked.entry_flows)
    unit.program.entry_flows.push_back(unit.function_value(flow));
  compile_jobs(unit);
  for (const auto& function : checked.functions) compile_function(unit, *function.syntax);
  Index record = 0;
  for (const StructInfo& info : checked.structs) {
    compile_struct(unit, *info.syntax, record++);
    for (const ast::Function* method : info.methods) compile_function(unit, *method);
  }
  for (const EnumInfo& info : checked.enums) {
    for (const ast::Function* method : info.methods) compile_function(unit, *method);
  }
  for (const ast::Test* test : checked.tests) {
    const Index chunk =
        unit.add_chunk(unit.describe_thunk(fmt::format("test \"{}\"", test->name.value), test->name.span));
    Compiler::build(unit, chunk, test->scope, [&](Compiler& compiler) { compiler.test(*test); });
    unit.program.tests.push_back(make_closure(unit.chunk(chunk)));
  }
  const Value servers = compile_servers(unit);
  // Last, since it must know which globals the others read.
  const Index chunk = unit.add_chunk({.name = "top level"});
  Compiler::build(unit, chunk, ast::top_level_scope, [](Compiler& compiler) { compiler.top_level(); });
  unit.program.top_level = &unit.chunk(chunk);
  // Only now, so that Python is not handed these among the declarations.
  const auto declare = [&](std::string_view name, const Value& constant) {
    unit.program.declarations.push_back(
        {Value{name}, NamedValue::Source::Constant, static_cast<std::uint32_t>(unit.add_constant(constant))});
  };
  if (!servers.is_null()) declare(server_table, servers);
  for (std::uint32_t index = 0; index < unit.checked.protocols.size(); ++index) {
    declare(protocol_key(unit.checked.protocols[index]->name.text),
            make_handle<TypeHandle>(unit.types.declared({binding::DeclaredKind::Protocol, index})));
  }
}

}  // namespace

std::shared_ptr<const Program> compile(CheckedProgram& checked, const Library& library) {
  auto program = std::make_shared<Program>(checked.sources, library);
  Unit unit{checked, *program};
  try {
    compile_all(unit);
  } catch (const TooManyRegisters& excess) {
    checked.diagnostics
        .error(Code::LimitExceeded, excess.span, "a function may not hold more than {} values at once",
               max_registers)
        .help("split it into smaller functions");
  }
  checked.diagnostics.sort();
  return checked.ok() ? program : nullptr;
}

}  // namespace nexa::vm
