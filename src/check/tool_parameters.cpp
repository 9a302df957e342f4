#include "check/tool_parameters.h"

#include <optional>
#include <unordered_set>
#include <vector>

#include "syntax/walk.h"

namespace nexa::check {
namespace {

// Finds a type that JSON cannot give, also behind aliases and in the fields of protocols.
class ObstacleFinder final : public ast::Walker {
 public:
  explicit ObstacleFinder(const Context& context) : context_{context} {}

  const ast::Name* find_in(const ast::Type* type) {
    waiting_ = {type};
    while (!waiting_.empty() && obstacle_ == nullptr) {
      const ast::Type* next = waiting_.back();
      waiting_.pop_back();
      if (next != nullptr && seen_.insert(next).second) visit(*next);
    }
    return obstacle_;
  }

  using Walker::visit;
  void visit(const ast::Type& type) override {
    if (const auto* named = type.as<ast::NamedType>()) consider(named->name);
    visit_children(type);
  }

 private:
  void consider(const ast::Name& name) {
    const CheckedProgram& program = context_.program;
    const Binding& bound = program.binding_of(name);
    if (const auto alias = declared_index(bound, DeclaredKind::Alias)) {
      waiting_.push_back(program.aliases[*alias]->type);
    } else if (const auto protocol = declared_index(bound, DeclaredKind::Protocol)) {
      for (const ast::Parameter& field : program.protocols[*protocol]->fields) waiting_.push_back(field.type);
    } else if (declared_index(bound, DeclaredKind::Struct) || declared_index(bound, DeclaredKind::Enum) ||
               name.text == "Result") {
      obstacle_ = &name;
    }
  }

  const Context& context_;
  std::vector<const ast::Type*> waiting_;
  std::unordered_set<const ast::Type*> seen_;
  const ast::Name* obstacle_ = nullptr;
};

}  // namespace

void check_tool_parameters(Context& context, std::uint32_t agent, const ast::Function& tool) {
  for (const ast::Parameter& parameter : tool.parameters) {
    const ast::Name* obstacle = ObstacleFinder{context}.find_in(parameter.type);
    if (obstacle == nullptr) continue;
    const ast::Name& user = context.program.agents[agent].syntax->name;
    context.unit({DeclaredKind::Agent, agent})
        .findings
        .error(Code::InvalidOption, parameter.type->span,
               "a model cannot give a `{}`, so `{}` cannot use the tool `{}`", obstacle->text, user.text,
               tool.name.text)
        .help("use a `protocol`, which is a map with those fields, or a plain type");
  }
}

}  // namespace nexa::check
