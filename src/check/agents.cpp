#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "catalog/namespace_tools.h"
#include "check/options.h"
#include "check/tool_files.h"
#include "check/tool_parameters.h"
#include "support/text.h"

namespace nexa::check {
namespace {

using enum OptionRule::Value;
using Source = ToolSource::Kind;

constexpr auto agent_properties = std::to_array<OptionRule>({
    {"prompt"},
    {"role"},
    {"model"},
    {"fallback"},
    {"provider_api", Choice, "chat responses anthropic"},
    {"max_tokens", Count},
    {"timeout", Number},
    {"retry", Count},
    {"temperature", Number},
    {"max_tool_calls", Count},
    {"max_model_calls", Count},
    {"tool_call_strategy", Choice, "auto required none"},
    {"stream", Flag},
    {"cache", Flag},
    {"max_history_turns", Count},
    {"memory"},
    {"experience"},
    {"output_format"},
    {"output_schema"},
});

constexpr auto context_properties = std::to_array<OptionRule>(
    {{"source"}, {"sink"}, {"inherit"}, {"input_schema"}, {"output_schema"}, {"max_history_turns", Count}});

struct DecoratorRule {
  std::string_view name;
  OptionRule argument;
};

constexpr auto agent_decorators = std::to_array<DecoratorRule>({
    {"limit", {"max_tokens", Count}},
    {"timeout", {"seconds", Number}},
    {"retry", {"max_attempts", Count}},
    {"temperature", {"value", Number}},
});

class AgentChecker {
 public:
  AgentChecker(Context& context, const SourceReader& reader)
      : context_(context), program_(context.program), files_(context, reader) {
    for (std::uint32_t index = 0; index < program_.tools.size(); ++index)
      tools_[program_.tools[index].syntax->name.text] = index;
  }

  void run() {
    files_.load_python_tools();
    for (AgentInfo& agent : program_.agents) {
      check_settings(*agent.syntax);
      link_protocol(agent);
      std::set<std::tuple<Source, std::string_view, std::uint32_t>> listed;
      for (const ast::Use& use : agent.syntax->uses) {
        for (const ToolSource& source : sources_of(use)) {
          if (listed.emplace(source.kind, source.name, source.skill.begin).second)
            agent.tools.push_back(source);
        }
      }
      for (Unit* tool : units_of(agent)) tool->is_claimed = true;
    }
    const std::vector<ToolSource> unclaimed = unclaimed_tools();
    for (std::uint32_t index = 0; index < program_.agents.size(); ++index) {
      AgentInfo& agent = program_.agents[index];
      if (!agent.syntax->has_uses && !unclaimed.empty()) hand_over(agent, unclaimed);
      for (const ToolSource& source : agent.tools) {
        if (const auto function = function_of(source))
          check_tool_parameters(context_, index, *program_.functions[*function].syntax);
      }
      std::ranges::copy(units_of(agent),
                        std::back_inserter(context_.unit({DeclaredKind::Agent, index}).references));
    }
  }

 private:
  void check_settings(const ast::Agent& agent) {
    check_options(context_, agent.properties, agent_properties, "agent property", Severity::Warning);
    check_options(context_, agent.context, context_properties, "context property", Severity::Warning);
    for (const ast::Decorator& decorator : agent.decorators) {
      const auto* rule = std::ranges::find(agent_decorators, decorator.name.text, &DecoratorRule::name);
      if (rule != agent_decorators.end()) {
        check_options(context_, decorator.arguments, {&rule->argument, 1}, "decorator argument",
                      Severity::Warning);
        continue;
      }
      context_.diagnostics()
          .warning(Code::UnknownProperty, decorator.name.span, "unknown decorator `@{}`", decorator.name.text)
          .help("an agent takes `@limit`, `@timeout`, `@retry` and `@temperature`");
    }
  }

  void link_protocol(AgentInfo& agent) {
    const ast::Name& name = agent.syntax->implements;
    if (name.empty() || context_.is_in_doubt(name.text)) return;
    agent.protocol = context_.find(name.text, DeclaredKind::Protocol);
    if (agent.protocol) {
      program_.bindings[name.id] = Declared{DeclaredKind::Protocol, *agent.protocol};
      return;
    }
    context_.diagnostics()
        .error(Code::UnknownProtocol, name.span, "no protocol named `{}`", name.text)
        .suggest(context_.nearest_declared(name.text, {DeclaredKind::Protocol}));
  }

  std::vector<ToolSource> sources_of(const ast::Use& use) {
    std::vector<ToolSource> sources;
    if (use.kind != ast::UseKind::File) {
      if (const std::optional<ToolSource> source = source_of(use)) sources.push_back(*source);
    } else if (!use.target.value.ends_with(".nxs")) {
      for (const Skill& skill : files_.skills_in(use.target))
        sources.push_back(source_of(skill, use.target.span));
    }
    return sources;
  }

  ToolSource source_of(const Skill& skill, Span use) {
    const std::string_view name = skill.name.value;
    if (const auto tool = tools_.find(name); tool != tools_.end())
      return {Source::Tool, name, tool->second, use, skill.json};
    if (const auto function = context_.find(name, DeclaredKind::Function))
      return {Source::Function, name, *function, use, skill.json};
    return {Source::SkillFile, name, 0, use, skill.json};
  }

  std::optional<ToolSource> source_of(const ast::Use& use) {
    const auto [name, span] = use.target;
    if (use.kind == ast::UseKind::Mcp) return ToolSource{.kind = Source::Mcp, .name = name, .span = span};
    if (name.starts_with("std.")) return standard_source(use.target);

    const std::optional<std::uint32_t> function = context_.find(name, DeclaredKind::Function);
    if (const auto tool = tools_.find(name); tool != tools_.end())
      return ToolSource{Source::Tool, name, tool->second, span};
    if (function && program_.functions[*function].tool != nullptr)
      return ToolSource{Source::Function, name, *function, span};
    if (context_.is_in_doubt(name)) return std::nullopt;

    Diagnostic& diagnostic =
        context_.diagnostics().error(Code::UnknownTool, span, "no tool named `{}`", name);
    if (function) {
      diagnostic.also(program_.functions[*function].syntax->name.span, "this function is not a tool")
          .help("put `@tool(\"what it does\")` before it");
    } else {
      diagnostic.suggest(context_.nearest_declared(name, {DeclaredKind::Function, DeclaredKind::Tool}));
    }
    return std::nullopt;
  }

  std::optional<ToolSource> standard_source(const ast::Text& path) {
    if (const std::string_view closed = closed_namespace_of(path.value); !closed.empty()) {
      context_.diagnostics().warning(Code::UnknownTool, path.span,
                                     "`{}` is for programs, and gives the agent no tools", closed);
      return std::nullopt;
    }
    if (const Declaration* builtin = context_.catalog.find(path.value)) {
      return ToolSource{.kind = Source::Standard, .name = builtin->name, .span = path.span};
    }
    NearestName nearest(path.value);
    for (const Declaration* builtin : context_.catalog.declarations()) {
      for (const std::string_view spellings : {builtin->name, builtin->aliases}) {
        for (const std::string_view name : split(spellings, " ")) {
          if (name.starts_with(path.value) && name.substr(path.value.size()).starts_with('.')) {
            return ToolSource{.kind = Source::Standard, .name = path.value, .span = path.span};
          }
          nearest.consider(name.substr(0, name.rfind('.')));
          nearest.consider(name);
        }
      }
    }
    context_.diagnostics()
        .warning(Code::UnknownTool, path.span,
                 "`{}` is not in the standard library, and gives the agent no tools", path.value)
        .suggest(nearest.best());
    return std::nullopt;
  }

  // The Nexa function that a model's call goes to.
  std::optional<std::uint32_t> function_of(const ToolSource& source) const {
    if (source.kind == Source::Function) return source.index;
    if (source.kind != Source::Tool) return std::nullopt;
    const ToolInfo& tool = program_.tools[source.index];
    const auto has = [&](std::string_view name) {
      return ast::find_argument(tool.syntax->properties, name) != nullptr;
    };
    return has("python") || has("mcp") ? std::nullopt : tool.function;
  }

  std::vector<Unit*> units_of(const AgentInfo& agent) {
    std::vector<Unit*> units;
    for (const ToolSource& source : agent.tools) {
      if (source.kind == Source::Function)
        units.push_back(&context_.unit({DeclaredKind::Function, source.index}));
      if (source.kind != Source::Tool) continue;
      units.push_back(&context_.unit({DeclaredKind::Tool, source.index}));
      if (const auto function = program_.tools[source.index].function)
        units.push_back(&context_.unit({DeclaredKind::Function, *function}));
    }
    return units;
  }

  std::vector<ToolSource> unclaimed_tools() {
    std::vector<ToolSource> tools;
    for (std::uint32_t index = 0; index < program_.functions.size(); ++index) {
      const FunctionInfo& function = program_.functions[index];
      if (function.tool == nullptr || context_.unit({DeclaredKind::Function, index}).is_claimed) continue;
      tools.push_back({Source::Function, function.syntax->name.text, index, function.syntax->name.span});
    }
    return tools;
  }

  void hand_over(AgentInfo& agent, const std::vector<ToolSource>& tools) {
    agent.tools = tools;
    if (context_.has_syntax_errors) return;
    std::vector<std::string_view> names;
    std::ranges::transform(tools, std::back_inserter(names), &ToolSource::name);
    context_.diagnostics()
        .warning(Code::ImplicitTools, agent.syntax->name.span, "`{}` has no `uses`, so it may call `{}`",
                 agent.syntax->name.text, join(names, "`, `"))
        .help(fmt::format("say so with `uses {}`, or give it no tools with `uses []`", join(names, ", ")));
  }

  Context& context_;
  CheckedProgram& program_;
  ToolFiles files_;
  std::unordered_map<std::string_view, std::uint32_t> tools_;
};

}  // namespace

std::span<const OptionRule> agent_property_rules() {
  return agent_properties;
}

std::span<const OptionRule> context_property_rules() {
  return context_properties;
}

void check_agents(Context& context, const SourceReader& reader) {
  AgentChecker(context, reader).run();
}

}  // namespace nexa::check
