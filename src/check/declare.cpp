#include <algorithm>
#include <unordered_set>

#include "check/context.h"
#include "check/tool_guards.h"
#include "support/overloaded.h"

namespace nexa::check {
namespace {

// Null for a declaration that takes no place in the namespace.
const ast::Name* name_of(const ast::Decl& declaration) {
  return std::visit(Overloaded{[](const ast::Test*) -> const ast::Name* { return nullptr; },
                               [](const ast::Impl*) -> const ast::Name* { return nullptr; },
                               [](const ast::Server*) -> const ast::Name* { return nullptr; },
                               [](const auto* node) { return &node->name; }},
                    declaration.node);
}

bool restates_builtin(const ast::Decl& declaration) {
  const auto* const* node = declaration.as<const ast::Enum*>();
  if (node == nullptr || (*node)->variants.size() != 2) return false;
  const auto [first, second] = std::minmax((*node)->variants[0].name.text, (*node)->variants[1].name.text);
  return ((*node)->name.text == "Option" && first == "None" && second == "Some") ||
         ((*node)->name.text == "Result" && first == "Err" && second == "Ok");
}

class Declarer {
 public:
  explicit Declarer(Context& context) : context_(context), program_(context.program) {}

  void run() {
    choose_declarations();
    std::vector<const ast::Stmt*> statements;
    for (const ast::File& file : context_.files) {
      for (const ast::Decl& declaration : file.declarations) {
        if (!dropped_.contains(&declaration))
          std::visit([this](const auto* node) { add(*node); }, declaration.node);
      }
      statements.insert(statements.end(), file.statements.begin(), file.statements.end());
    }
    program_.top_level.statements = program_.arena.list(statements);
    if (!statements.empty()) program_.top_level.span = statements.back()->span;
    choose_config();
    link_tools();
    declare_agent_functions();
    for (const ast::Impl* impl : impls_) add_methods(*impl);
    for (const ast::Impl* impl : context_.impls) add_defaults(*impl);
    choose_entry_flows();
    name_guarding_tools();
  }

 private:
  using Latest = std::unordered_map<std::string_view, const ast::Decl*>;

  // A `tool` and the `fn` that implements it share their name, so the two do not replace each other.
  void choose_declarations() {
    Latest tools;
    Latest others;
    for (const ast::File& file : context_.files) {
      for (const ast::Decl& declaration : file.declarations) {
        const ast::Name* name = name_of(declaration);
        if (restates_builtin(declaration)) {
          dropped_.insert(&declaration);
        } else if (name != nullptr) {
          Latest& latest = declaration.as<const ast::Tool*>() != nullptr ? tools : others;
          const ast::Decl* earlier = std::exchange(latest[name->text], &declaration);
          if (earlier == nullptr) continue;
          dropped_.insert(earlier);
          warn_of_duplicate(*name, *name_of(*earlier));
        }
      }
    }
  }

  void warn_of_duplicate(const ast::Name& later, const ast::Name& earlier) {
    context_.diagnostics()
        .warning(Code::DuplicateDeclaration, later.span, "`{}` is declared twice", later.text)
        .label("this one counts")
        .also(earlier.span, "this one is replaced");
  }

  template <class List, class Entry>
  void enter(List& list, DeclaredKind kind, const ast::Name& name, Entry entry) {
    const Declared declaration{kind, static_cast<std::uint32_t>(list.size())};
    list.push_back(std::move(entry));
    context_.units.at(static_cast<std::size_t>(kind)).emplace_back();
    if (kind == DeclaredKind::Tool) {
      context_.declared.emplace(name.text, declaration);
    } else {
      context_.declared[name.text] = declaration;
    }
  }

  void add(const ast::Function& node) {
    enter(program_.functions, DeclaredKind::Function, node.name,
          FunctionInfo{.syntax = &node, .tool = ast::find_decorator(node.decorators, "tool")});
  }
  void add(const ast::Agent& node) {
    enter(program_.agents, DeclaredKind::Agent, node.name, AgentInfo{&node});
  }
  void add(const ast::Tool& node) { enter(program_.tools, DeclaredKind::Tool, node.name, ToolInfo{&node}); }
  void add(const ast::Struct& node) {
    enter(program_.structs, DeclaredKind::Struct, node.name, StructInfo{&node});
  }
  void add(const ast::Protocol& node) { enter(program_.protocols, DeclaredKind::Protocol, node.name, &node); }
  void add(const ast::Alias& node) { enter(program_.aliases, DeclaredKind::Alias, node.name, &node); }
  void add(const ast::Trait& node) { enter(program_.traits, DeclaredKind::Trait, node.name, &node); }
  void add(const ast::Resource& node) { enter(program_.resources, DeclaredKind::Resource, node.name, &node); }
  void add(const ast::Job& node) { enter(program_.jobs, DeclaredKind::Job, node.name, &node); }
  void add(const ast::Test& node) { program_.tests.push_back(&node); }
  void add(const ast::Server& node) { program_.servers.push_back(&node); }
  void add(const ast::Impl& node) { impls_.push_back(&node); }

  void add(const ast::Enum& node) {
    const auto enum_index = static_cast<std::uint32_t>(program_.enums.size());
    enter(program_.enums, DeclaredKind::Enum, node.name, EnumInfo{&node});
    auto& by_name = context_.variants.emplace_back();
    for (std::uint32_t index = 0; index < node.variants.size(); ++index) {
      const ast::Name& name = node.variants[index].name;
      if (by_name.contains(name.text)) warn_of_duplicate(name, node.variants[by_name[name.text]].name);
      by_name[name.text] = index;
      const auto [entry, is_new] =
          context_.bare_variants.emplace(name.text, binding::Variant{enum_index, index});
      if (!is_new) entry->second.reset();
    }
  }

  // The main file is the last, and its choice beats a library's.
  void choose_config() {
    for (const ast::File& file : context_.files) {
      if (!file.config.empty()) program_.config = file.config.text;
    }
  }

  void link_tools() {
    for (ToolInfo& tool : program_.tools)
      tool.function = context_.find(tool.syntax->name.text, DeclaredKind::Function);
  }

  void name_guarding_tools() {
    for (std::uint32_t index = 0; index < program_.tools.size(); ++index) {
      const ToolInfo& tool = program_.tools[index];
      if (!tool.function || !guards_function(tool)) continue;
      const Declared block{DeclaredKind::Tool, index};
      context_.declared[tool.syntax->name.text] = block;
      Unit& body = context_.unit({DeclaredKind::Function, *tool.function});
      body.is_claimed = true;
      context_.unit(block).references.push_back(&body);
    }
  }

  // Such a function also goes by its bare name, if nothing else has it.
  void declare_agent_functions() {
    std::unordered_map<std::string_view, std::optional<std::uint32_t>> bare;
    for (std::uint32_t agent = 0; agent < program_.agents.size(); ++agent) {
      auto& by_name = context_.agent_functions.emplace_back();
      for (const ast::Function* function : program_.agents[agent].syntax->functions) {
        const auto index = static_cast<std::uint32_t>(program_.functions.size());
        program_.functions.push_back({.syntax = function, .agent = agent});
        context_.units.at(static_cast<std::size_t>(DeclaredKind::Function)).emplace_back();
        by_name[function->name.text] = index;
        const auto [entry, is_new] = bare.emplace(function->name.text, index);
        if (!is_new) entry->second.reset();
      }
    }
    for (const auto& [name, index] : bare) {
      if (index && context_.catalog.find(name) == nullptr)
        context_.declared.emplace(name, Declared{DeclaredKind::Function, *index});
    }
  }

  struct Methods {
    std::vector<const ast::Function*>& list;
    std::vector<std::uint32_t>& traits;
    std::unordered_map<std::string_view, std::size_t>& positions;
  };

  std::optional<Methods> methods_of(std::string_view type) {
    if (const auto index = context_.find(type, DeclaredKind::Struct)) {
      return Methods{program_.structs[*index].methods, program_.structs[*index].traits,
                     method_positions_[type]};
    }
    if (const auto index = context_.find(type, DeclaredKind::Enum)) {
      return Methods{program_.enums[*index].methods, program_.enums[*index].traits, method_positions_[type]};
    }
    return std::nullopt;
  }

  void add_methods(const ast::Impl& impl) {
    const std::optional<Methods> methods = methods_of(impl.type.text);
    if (!methods) return refuse_impl(impl.type, "struct or enum", {DeclaredKind::Struct, DeclaredKind::Enum});
    context_.impls.push_back(&impl);
    for (const ast::Function* method : impl.methods) {
      const auto [entry, is_new] = methods->positions.emplace(method->name.text, methods->list.size());
      if (is_new) {
        methods->list.push_back(method);
      } else {
        warn_of_duplicate(method->name, std::exchange(methods->list[entry->second], method)->name);
      }
    }
  }

  void add_defaults(const ast::Impl& impl) {
    const std::optional<Methods> methods = methods_of(impl.type.text);
    if (!methods || impl.trait.empty()) return;
    const std::optional<std::uint32_t> trait = context_.find(impl.trait.text, DeclaredKind::Trait);
    if (!trait) return refuse_impl(impl.trait, "trait", {DeclaredKind::Trait});
    methods->traits.push_back(*trait);
    for (const ast::Function* method : program_.traits[*trait]->methods) {
      if (methods->positions.contains(method->name.text)) continue;
      if (method->has_body) {
        methods->positions.emplace(method->name.text, methods->list.size());
        methods->list.push_back(method);
      } else if (!context_.is_in_doubt(method->name.text)) {
        context_.diagnostics()
            .error(Code::InvalidImpl, impl.trait.span.to(impl.type.span), "`{}` lacks the method `{}`",
                   impl.type.text, method->name.text)
            .also(method->span, fmt::format("`{}` requires it", impl.trait.text));
      }
    }
  }

  void refuse_impl(const ast::Name& name, std::string_view what, std::initializer_list<DeclaredKind> kinds) {
    if (context_.is_in_doubt(name.text)) return;
    context_.diagnostics()
        .error(Code::InvalidImpl, name.span, "no {} named `{}`", what, name.text)
        .suggest(context_.nearest_declared(name.text, kinds));
  }

  void choose_entry_flows() {
    const std::optional<std::uint32_t> main = context_.find("main", DeclaredKind::Function);
    if (main && !program_.functions[*main].agent) {
      program_.entry_flows = {*main};
      return;
    }
    for (std::uint32_t index = 0; index < program_.functions.size(); ++index) {
      const FunctionInfo& function = program_.functions[index];
      const bool is_flow = function.syntax->kind == ast::FunctionKind::Flow && !function.agent;
      if (is_flow && function.syntax->parameters.empty()) program_.entry_flows.push_back(index);
    }
  }

  Context& context_;
  CheckedProgram& program_;
  std::unordered_set<const ast::Decl*> dropped_;
  std::vector<const ast::Impl*> impls_;
  std::unordered_map<std::string_view, std::unordered_map<std::string_view, std::size_t>> method_positions_;
};

}  // namespace

void declare(Context& context) {
  Declarer(context).run();
}

}  // namespace nexa::check
