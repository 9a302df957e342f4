#include "survey/parts.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "support/text.h"
#include "syntax/route_pattern.h"
#include "syntax/token.h"
#include "syntax/walk.h"

namespace nexa::survey {
namespace {

using binding::DeclaredKind;
using Kind = Part::Kind;

template <class Item>
void make_distinct(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

bool is_fixed_text(const ast::Expr& expr) {
  const auto* sum = expr.as<ast::Binary>();
  if (sum == nullptr) return expr.as<ast::String>() != nullptr;
  return sum->op == ast::BinaryOp::Add && is_fixed_text(*sum->left) && is_fixed_text(*sum->right);
}

bool is_built_text(const ast::Expr& expr) {
  const auto* sum = expr.as<ast::Binary>();
  return expr.as<ast::Interpolation>() != nullptr ||
         (sum != nullptr && sum->op == ast::BinaryOp::Add && !is_fixed_text(expr));
}

class Finder : public ast::Walker {
 public:
  explicit Finder(const CheckedProgram& program) : program_{program} {}

  Parts run() && {
    declare();
    read_code();
    read_types();
    for (const ast::Server* server : program_.servers) read_routes(server->routes, "");
    for (Part& part : parts_.all) make_distinct(part.uses);
    make_distinct(parts_.handovers);
    return std::move(parts_);
  }

  using Walker::visit;

  void visit(const ast::Expr& expr) override {
    use(part_of(program_.binding_of(expr)));
    if (const auto* call = expr.as<ast::Call>()) read_call(*call, &expr == piped_into_);
    if (const auto* block = expr.as<ast::Python>()) use_words(block->code);
    if (const auto* binary = expr.as<ast::Binary>()) {
      if (is_pipeline(binary->op)) read_handover(*binary);
      visit(*binary->left);
      if (binary->op == ast::BinaryOp::Pipe) piped_into_ = binary->right;
      return visit(*binary->right);
    }
    visit_children(expr);
  }

  void visit(const ast::Type& type) override {
    if (const auto* named = type.as<ast::NamedType>()) use_name(named->name.text);
    if (const auto* quoted = type.as<ast::QuotedType>()) use_words(quoted->text);
    visit_children(type);
  }

 private:
  std::size_t add(Kind kind, std::string_view name, Span span) {
    parts_.all.push_back({kind, std::string{name}, span});
    return parts_.all.size() - 1;
  }

  void add_declared(DeclaredKind list, Kind kind, const ast::Name& name) {
    declared_[list].push_back(add(kind, name.text, name.span));
    by_name_.emplace(name.text, declared_[list].back());
  }

  void declare() {
    for (const FunctionInfo& function : program_.functions) {
      const Kind plain = function.syntax->kind == ast::FunctionKind::Flow ? Kind::Flow : Kind::Function;
      add_declared(DeclaredKind::Function, function.tool != nullptr ? Kind::Tool : plain,
                   function.syntax->name);
    }
    for (const ToolInfo& tool : program_.tools) {
      if (!tool.function) {
        add_declared(DeclaredKind::Tool, Kind::Tool, tool.syntax->name);
        continue;
      }
      // The block and its function are one tool.
      const std::size_t part = declared_[DeclaredKind::Function][*tool.function];
      parts_.all[part].kind = Kind::Tool;
      parts_.all[part].span = tool.syntax->name.span;
      declared_[DeclaredKind::Tool].push_back(part);
    }
    for (const AgentInfo& agent : program_.agents)
      add_declared(DeclaredKind::Agent, Kind::Agent, agent.syntax->name);
    for (const ast::Job* job : program_.jobs) add_declared(DeclaredKind::Job, Kind::Job, job->name);
    for (const ast::Protocol* protocol : program_.protocols)
      add_declared(DeclaredKind::Protocol, Kind::Protocol, protocol->name);
    for (const StructInfo& type : program_.structs) declare_methods(type.methods);
    for (const EnumInfo& type : program_.enums) declare_methods(type.methods);
  }

  // Types are not known here, so the methods of one name are one part.
  void declare_methods(const std::vector<const ast::Function*>& methods) {
    for (const ast::Function* method : methods) {
      const auto [entry, is_new] = methods_.try_emplace(method->name.text);
      if (is_new) entry->second = add(Kind::Function, method->name.text, method->name.span);
      method_code_.emplace(method, entry->second);
    }
  }

  void read_code() {
    for (std::size_t index = 0; index < program_.functions.size(); ++index) {
      current_ = declared_[DeclaredKind::Function][index];
      const ast::Function& function = *program_.functions[index].syntax;
      for (const ast::Decorator& decorator : function.decorators) read_settings(decorator.arguments);
      visit(function);
    }
    for (std::size_t index = 0; index < program_.tools.size(); ++index) {
      current_ = declared_[DeclaredKind::Tool][index];
      read_settings(program_.tools[index].syntax->properties);
    }
    for (std::size_t index = 0; index < program_.agents.size(); ++index) {
      current_ = declared_[DeclaredKind::Agent][index];
      read_agent(program_.agents[index]);
    }
    for (std::size_t index = 0; index < program_.jobs.size(); ++index) {
      current_ = declared_[DeclaredKind::Job][index];
      for (const ast::Function* function :
           {program_.jobs[index]->perform, program_.jobs[index]->on_failure}) {
        if (function != nullptr) visit(*function);
      }
    }
    for (const auto& [method, part] : method_code_) {
      current_ = part;
      visit(*method);
    }
    current_ = add(Kind::TopLevel, "", {});
    visit(program_.top_level);
    current_ = add(Kind::Other, "", {});
    for (const ast::Test* test : program_.tests) visit(test->body);
    for (const ast::Resource* resource : program_.resources) visit(*resource->value);
  }

  void read_types() {
    current_ = add(Kind::Other, "", {});
    for (const ast::Alias* alias : program_.aliases) visit(*alias->type);
    for (const StructInfo& type : program_.structs) read_fields(type.syntax->fields);
    for (const EnumInfo& type : program_.enums) {
      for (const ast::Variant& variant : type.syntax->variants) read_fields(variant.fields);
    }
    for (const ast::Trait* trait : program_.traits) {
      for (const ast::Function* method : trait->methods) visit(*method);
    }
    for (std::size_t index = 0; index < program_.protocols.size(); ++index) {
      current_ = declared_[DeclaredKind::Protocol][index];
      read_fields(program_.protocols[index]->fields);
    }
  }

  void read_fields(ast::List<ast::Parameter> fields) {
    for (const ast::Parameter& field : fields) {
      if (field.type != nullptr) visit(*field.type);
      if (field.default_value != nullptr) visit(*field.default_value);
    }
  }

  void read_settings(ast::Arguments settings) {
    for (const ast::Argument& setting : settings) visit(*setting.value);
  }

  void read_agent(const AgentInfo& agent) {
    if (agent.protocol) use(declared_[DeclaredKind::Protocol][*agent.protocol]);
    for (const ToolSource& source : agent.tools) use(part_of(source));
    for (const ast::Stmt* let : agent.syntax->lets) visit(*let);
    for (const ast::Clause& clause : agent.syntax->clauses) visit(*clause.condition);
    read_settings(agent.syntax->properties);
    for (const ast::Argument& setting : agent.syntax->context) use_handler(*setting.value);
    read_settings(agent.syntax->context);
  }

  void read_routes(ast::List<ast::Route> routes, const std::string& prefix) {
    for (const ast::Route& route : routes) {
      const std::string path = join_route(prefix, route.path.value);
      read_routes(route.children(), path);
      if (route.value == nullptr || route.kind == ast::RouteKind::Cors) continue;
      std::string_view method = route.method.text;
      if (route.kind == ast::RouteKind::SemanticRoute) method = "SEMANTIC";
      if (route.kind == ast::RouteKind::Middleware) method = "middleware";
      current_ = add(Kind::Route, fmt::format("{} {}", method, path), route.span);
      visit(*route.value);
    }
  }

  void read_call(const ast::Call& call, bool is_piped) {
    const Binding& bound = program_.binding_of(*call.callee);
    const auto* method = call.callee->as<ast::Member>();
    if (method != nullptr && std::holds_alternative<binding::Nothing>(bound)) {
      const bool is_declared = part_of(program_.binding_of(*method->object)).has_value();
      if (const auto found = methods_.find(method->name.text); found != methods_.end() && !is_declared)
        use(found->second);
    }
    const auto* builtin = std::get_if<binding::Builtin>(&bound);
    if (builtin == nullptr) return;
    const Declaration& declaration = *builtin->declaration;
    if (declaration.aliases.starts_with("std.concurrent.") ||
        declaration.name.starts_with("JobQueue.enqueue")) {
      for (const ast::Argument& argument : call.arguments) use_handler(*argument.value);
    }
    if (!declaration.parameters.starts_with("db, sql")) return;
    const ast::Expr* sql = ast::find_argument(call.arguments, "sql");
    const std::size_t position = is_piped ? 0 : 1;
    if (sql == nullptr && position < call.arguments.size()) sql = call.arguments[position].value;
    if (sql != nullptr && is_built_text(*sql)) parts_.built_sql.push_back(sql->span);
  }

  void read_handover(const ast::Binary& pipeline) {
    const std::vector<std::size_t> receivers = last_stages(*pipeline.right);
    for (const std::size_t sender : last_stages(*pipeline.left)) {
      for (const std::size_t receiver : receivers) parts_.handovers.emplace_back(sender, receiver);
    }
  }

  std::vector<std::size_t> last_stages(const ast::Expr& expr) {
    if (const auto* binary = expr.as<ast::Binary>(); binary != nullptr && is_pipeline(binary->op))
      return last_stages(*binary->right);
    if (const auto* call = expr.as<ast::Call>()) {
      const auto* method = call->callee->as<ast::Member>();
      return last_stages(method != nullptr ? *method->object : *call->callee);
    }
    std::vector<std::size_t> stages;
    const auto* list = expr.as<ast::ListLiteral>();
    const ast::Expr* whole = &expr;
    for (const ast::Expr* item : list != nullptr ? list->items : ast::List<const ast::Expr*>{&whole, 1}) {
      const std::optional<std::size_t> part = part_of(program_.binding_of(*item));
      if (part && parts_.all[*part].kind == Kind::Agent) stages.push_back(*part);
    }
    make_distinct(stages);
    return stages;
  }

  std::optional<std::size_t> part_of(const Binding& bound) {
    const auto* declaration = std::get_if<binding::Declared>(&bound);
    if (declaration == nullptr || declared_[declaration->kind].empty()) return std::nullopt;
    return declared_[declaration->kind][declaration->index];
  }

  std::size_t part_of(const ToolSource& source) {
    if (source.kind == ToolSource::Kind::Function) return declared_[DeclaredKind::Function][source.index];
    if (source.kind == ToolSource::Kind::Tool) return declared_[DeclaredKind::Tool][source.index];
    const Kind kind = source.kind == ToolSource::Kind::Mcp ? Kind::McpServer : Kind::LibraryTool;
    const auto [entry, is_new] = undeclared_.try_emplace({kind, source.name});
    if (is_new) entry->second = add(kind, source.name, source.span);
    return entry->second;
  }

  void use(std::optional<std::size_t> part) {
    if (part && *part != current_) parts_.all[current_].uses.push_back(*part);
  }

  void use_name(std::string_view name) {
    if (const auto found = by_name_.find(name); found != by_name_.end()) use(found->second);
  }

  // Where a name may be given as a string.
  void use_handler(const ast::Expr& value) {
    if (const auto* name = value.as<ast::String>()) use_name(name->value);
    if (const auto* list = value.as<ast::ListLiteral>()) {
      for (const ast::Expr* item : list->items) use_handler(*item);
    }
  }

  void use_words(std::string_view text) {
    for (std::string_view::const_iterator end = text.begin(); end != text.end();) {
      const auto* begin = std::find_if(end, text.end(), is_word_byte);
      end = std::find_if_not(begin, text.end(), is_word_byte);
      use_name({begin, end});
    }
  }

  const CheckedProgram& program_;
  Parts parts_;
  // Indexed like the program's lists.
  std::map<DeclaredKind, std::vector<std::size_t>> declared_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::unordered_map<std::string_view, std::size_t> methods_;
  std::unordered_map<const ast::Function*, std::size_t> method_code_;
  std::map<std::pair<Kind, std::string_view>, std::size_t> undeclared_;
  std::size_t current_ = 0;
  const ast::Expr* piped_into_ = nullptr;
};

}  // namespace

Parts find_parts(const CheckedProgram& program) {
  return Finder{program}.run();
}

bool is_pipeline(ast::BinaryOp op) {
  return op >= ast::BinaryOp::Send;
}

}  // namespace nexa::survey
