#pragma once

#include <unordered_map>
#include <utility>

#include "check/effects/graph.h"
#include "syntax/walk.h"

namespace nexa::check::effects {

// Each group of methods names the file that defines it.
class Builder : public ast::Walker {
 public:
  Builder(const CheckedProgram& program, const Catalog& catalog) : program_(program), catalog_(catalog) {}

  Graph run() &&;

  using Walker::visit;
  void visit(const ast::Block& block) override;
  void visit(const ast::Stmt& stmt) override;
  void visit(const ast::Expr& expr) override;
  void visit(const ast::Pattern& /*pattern*/) override {}
  void visit(const ast::Type& /*type*/) override {}

 private:
  using Kind = Node::Kind;

  // declarations.cpp
  NodeId make(Node node);
  // Makes the node the last child of the current one.
  NodeId add(Node node);
  void link(NodeId parent, NodeId child) { graph_.nodes[parent].children.push_back(child); }
  void add_write(std::string_view name, Span span, const Write& write = {});
  void add_builtin(const Declaration& builtin, Span span, ast::Arguments arguments = {});
  void declare();
  void declare_methods(const std::vector<const ast::Function*>& methods);
  void declare_tool(NodeId node, ast::Arguments options, const ast::Function* function);
  void fill_function(NodeId node, const ast::Function& function);
  void fill_tool_block(NodeId node, const ToolInfo& tool);
  void fill_agent(NodeId node, const AgentInfo& agent);
  void add_tools(const ToolSource& source);
  void add_entries();
  void add_routes(ast::List<ast::Route> routes);

  // control.cpp
  void branches(const ast::If& node);
  void cases(ast::List<ast::Case> list);
  void try_statement(const ast::Try& node);
  template <class Handler>
  void recovery(const ast::Expr& value, Span span, const Handler& handler);
  bool control_expression(const ast::Expr& expr);
  bool control_statement(const ast::Stmt& stmt);
  bool is_approval(const ast::Expr& condition) const;
  bool is_refusal(const ast::Expr& condition) const;

  // calls.cpp
  NodeId variable(ast::ScopeId scope, Slot slot);
  std::optional<NodeId> meaning(const Binding& bound, ast::ScopeId scope, Span span);
  std::optional<NodeId> value_of(const ast::Expr& expr);
  NodeId closure(const ast::Function& function);
  void use(NodeId target, Span span);
  void hold(NodeId holder, const ast::Expr& value);
  void assign(const ast::Name& name, NodeId held);
  void assign(const ast::Pattern& pattern, const ast::Expr& value);
  void call(const ast::Expr& callee, ast::Arguments arguments);
  void call_method(const ast::Member& method, Span span, ast::Arguments arguments);
  void pass(ast::Arguments arguments, bool is_called_repeatedly);
  void start_tasks(const Declaration& builtin, Span span, ast::Arguments arguments);
  NodeId handler(const ast::Expr& value);
  void python(Span span, std::string_view code);

  // Has `fill` put its nodes under that one.
  template <class Fill>
  NodeId within(NodeId node, const Fill& fill) {
    const NodeId outer = std::exchange(current_, node);
    fill();
    current_ = outer;
    return node;
  }

  template <class Syntax>
  NodeId add_visited(const Syntax& syntax, Node node = {}) {
    return within(add(std::move(node)), [&] { visit(syntax); });
  }

  const CheckedProgram& program_;
  const Catalog& catalog_;
  Graph graph_;
  NodeId current_ = 0;
  ast::ScopeId scope_ = ast::top_level_scope;

  NodeId first_agent_ = 0;
  NodeId first_tool_block_ = 0;
  // What a string or Python code can name.
  std::unordered_map<std::string_view, NodeId> declared_;
  // The receiver's type is not known, so a call may be of any method of that name.
  std::unordered_map<std::string_view, NodeId> methods_by_name_;
  // By the scope of the code.
  std::unordered_map<ast::ScopeId, NodeId> code_;
  std::vector<const ast::Function*> methods_;
  // By scope and slot.
  std::unordered_map<std::uint64_t, NodeId> variables_;
};

}  // namespace nexa::check::effects
