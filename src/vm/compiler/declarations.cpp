// The start of the top level's code, which creates the resources, tools and agents.

#include <algorithm>
#include <array>

#include "support/unicode.h"
#include "vm/compiler/compiler.h"
#include "vm/intrinsics.h"
#include "vm/machine/callable.h"

namespace nexa::vm {
namespace {

using binding::Declared;
using binding::DeclaredKind;

// Each decorator of an agent, and the property that it replaces.
constexpr auto decorated_properties = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"limit", "max_tokens"}, {"timeout", "timeout"}, {"retry", "retry"}, {"temperature", "temperature"}});

Value declaring_file(const CheckedProgram& checked, Span span) {
  const SourceFile* file = checked.sources.file_of(span);
  return file == nullptr ? Value{""} : Value{file->canonical_path};
}

}  // namespace

void Compiler::create_resources() {
  // In the order of ast::ResourceKind.
  constexpr std::array declarers{intrinsics::declare_db, intrinsics::declare_kv, intrinsics::declare_auth};
  for (std::uint32_t index = 0; index < unit_.checked.resources.size(); ++index) {
    const ast::Resource& resource = *unit_.checked.resources[index];
    const auto here = code_.at(resource.name.span);
    const auto temporaries = code_.temporaries();
    const Register opener = code_.allocate();
    thunk(std::string{resource.name.text}, resource.scope, opener,
          [&](Compiler& inner, Register value) { inner.evaluate(*resource.value, value); });
    call_intrinsic(
        declarers.at(static_cast<std::size_t>(resource.kind)), "this declaration",
        {Value{resource.name.text}, consumed(opener), declaring_file(unit_.checked, resource.name.span)},
        unit_.global_of(Declared{DeclaredKind::Resource, index}));
  }
}

void Compiler::create_tools() {
  const CheckedProgram& checked = unit_.checked;
  for (std::uint32_t index = 0; index < checked.functions.size(); ++index) {
    if (const std::optional<Register> tool = unit_.global_of(Declared{DeclaredKind::Function, index})) {
      create_function_tool(index, *tool);
    }
  }
  for (std::uint32_t index = 0; index < checked.tools.size(); ++index) {
    const auto& [tool, function, python_file] = checked.tools[index];
    Entries entries = entries_of(tool->properties);
    if (python_file != nullptr) {
      entries.emplace_back(Value{"python"},
                           nexa::make_map({{"file", repair_utf8(python_file->canonical_path)},
                                           {"source", python_file->text}}));
    }
    const auto here = code_.at(tool->name.span);
    const auto temporaries = code_.temporaries();
    const Register properties = code_.allocate();
    thunk(std::string{tool->name.text}, tool->settings_scope, properties,
          [&](Compiler& inner, Register map) { inner.make_map(entries, map); });
    call_intrinsic(intrinsics::declare_tool, "a tool",
                   {Value{tool->name.text}, function ? unit_.function_value(*function) : Value{},
                    consumed(properties), declaring_file(checked, tool->name.span)},
                   unit_.global_of(Declared{DeclaredKind::Tool, index}));
  }
}

void Compiler::create_function_tool(std::uint32_t index, Register result) {
  const auto& function = unit_.checked.functions[index];
  const ast::Name& name = function.syntax->name;
  const auto here = code_.at(name.span);
  const auto temporaries = code_.temporaries();
  const Register options = code_.allocate();
  if (function.tool == nullptr) {
    load_constant(make_constant_function(nexa::make_map({{"description", ""}})), options);
  } else {
    const ast::Arguments settings = function.tool->arguments;
    Entries entries = entries_of(settings);
    if (!settings.empty() && settings[0].name.empty()) entries[0].first = Value{"description"};
    entries.emplace(entries.begin(), Value{"description"}, Value{""});
    thunk(std::string{name.text}, function.syntax->settings_scope, options,
          [&](Compiler& inner, Register map) { inner.make_map(entries, map); });
  }
  call_intrinsic(intrinsics::tool, "a tool",
                 {Value{name.text}, unit_.function_value(index), consumed(options)}, result);
}

void Compiler::create_agent(const AgentInfo& agent, Register result) {
  const ast::Agent& syntax = *agent.syntax;
  const auto here = code_.at(syntax.name.span);
  const auto temporaries = code_.temporaries();
  const Register properties = code_.allocate();
  thunk(std::string{syntax.name.text}, syntax.settings_scope, properties,
        [&](Compiler& inner, Register map) { inner.agent_properties(syntax, map); });

  const Register tools = code_.allocate();
  const Register first_tool = code_.top();
  for (const ToolSource& source : agent.tools) {
    source.skill == Span{} ? agent_tool(source, code_.allocate()) : skill_tool(source, code_.allocate());
  }
  code_.emit(Op::MakeList, {.a = tools, .b = first_tool, .c = static_cast<Register>(agent.tools.size())});

  const Value protocol =
      agent.protocol
          ? make_handle<TypeHandle>(unit_.types.declared({DeclaredKind::Protocol, *agent.protocol}))
          : Value{};
  call_intrinsic(intrinsics::agent, "an agent",
                 {Value{syntax.name.text}, consumed(properties), consumed(tools), protocol,
                  agent_contract(syntax, true), agent_contract(syntax, false)},
                 result);
}

void Compiler::agent_properties(const ast::Agent& agent, Register result) {
  for (const ast::Stmt* let : agent.lets) statement(*let);
  Entries entries = entries_of(agent.properties);
  if (agent.has_context) {
    const Register context = code_.allocate();
    make_map(entries_of(agent.context), context);
    entries.emplace_back(Value{"context"}, consumed(context));
  }
  for (const auto& [name, property] : decorated_properties) {
    const ast::Decorator* decorator = ast::find_decorator(agent.decorators, name);
    if (decorator != nullptr && !decorator->arguments.empty()) {
      entries.emplace_back(Value{property}, decorator->arguments.front().value);
    }
  }
  make_map(entries, result);
}

void Compiler::agent_tool(const ToolSource& source, Register result) {
  using Kind = ToolSource::Kind;
  if (source.kind == Kind::Standard) return load_constant(nexa::make_map({{"std", source.name}}), result);
  const Value file = declaring_file(unit_.checked, source.span);
  if (source.kind == Kind::Mcp)
    return load_constant(nexa::make_map({{"mcp", source.name}, {"file", file}}), result);
  if (source.kind == Kind::SkillFile) {
    return call_intrinsic(intrinsics::declare_tool, "a tool",
                          {Value{source.name}, Value{}, make_constant_function(nexa::make_map()), file},
                          result);
  }
  const Declared declared{source.kind == Kind::Tool ? DeclaredKind::Tool : DeclaredKind::Function,
                          source.index};
  if (const std::optional<Register> tool = unit_.global_of(declared)) return move(*tool, result);
  create_function_tool(source.index, result);
}

void Compiler::skill_tool(const ToolSource& source, Register result) {
  const auto temporaries = code_.temporaries();
  const Register tool = code_.allocate();
  agent_tool(source, tool);
  Entries entries;
  entries.emplace_back(Value{"skill"}, unit_.read_skill(source));
  entries.emplace_back(Value{"tool"}, consumed(tool));
  make_map(entries, result);
}

// Null if the agent has no clause for that moment.
Value Compiler::agent_contract(const ast::Agent& agent, bool is_entry) {
  const ast::ClauseKind except = is_entry ? ast::ClauseKind::Ensures : ast::ClauseKind::Requires;
  if (std::ranges::all_of(agent.clauses, [&](const ast::Clause& clause) { return clause.kind == except; }))
    return {};

  FunctionInfo info =
      unit_.describe_thunk(std::string{agent.name.text}, agent.name.span, {"input", "args", "result"});
  if (is_entry) info.parameters.pop_back();
  const Index chunk = unit_.add_chunk(std::move(info));
  build(unit_, chunk, agent.clauses_scope, [&](Compiler& inner) {
    const auto here = inner.code_.at(agent.name.span);
    inner.enter({});
    inner.check_clauses(agent.clauses, except, inner.registers_[is_entry ? 0 : 2]);
    inner.return_variable({});
  });
  return make_closure(unit_.chunk(chunk));
}

}  // namespace nexa::vm
