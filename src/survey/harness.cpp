#include "survey/harness.h"

#include <set>

#include "support/unicode.h"
#include "syntax/walk.h"

namespace nexa::survey {
namespace {

// Execution, tools, context, state, lifecycle and verification. A rule's id starts with its letter.
constexpr std::string_view dimensions = "ETCSLV";

class Coverage : public ast::Walker {
 public:
  explicit Coverage(const CheckedProgram& program) : program_{program} {
    note('T', !program.tools.empty());
    for (const AgentInfo& agent : program.agents) {
      note('T', !agent.tools.empty());
      note('C', agent.syntax->has_context);
    }
    for (const FunctionInfo& function : program.functions) {
      note('T', function.tool != nullptr);
      visit_children(*function.syntax);
    }
    for (const ast::Job* job : program.jobs) {
      if (job->perform != nullptr) visit_children(*job->perform);
    }
    visit_children(program.top_level);
  }

  bool has(char dimension) const { return found_.contains(dimension); }

  using Walker::visit;

  void visit(const ast::Stmt& stmt) override {
    const auto* attempt = stmt.as<ast::Try>();
    const auto* check = stmt.as<ast::Assert>();
    note('E', stmt.as<ast::Autoloop>() != nullptr || (attempt != nullptr && attempt->is_agent));
    note('C', stmt.as<ast::WithContext>() != nullptr || stmt.as<ast::ContextPolicy>() != nullptr);
    note('S', stmt.as<ast::Restore>() != nullptr);
    note('L', stmt.as<ast::Hook>() != nullptr || stmt.as<ast::Reflect>() != nullptr);
    note('V', check != nullptr && check->is_verify);
    visit_children(stmt);
  }

  void visit(const ast::Expr& expr) override {
    const auto* special = std::get_if<binding::Special>(&program_.binding_of(expr));
    note('S',
         expr.as<ast::Fork>() != nullptr || (special != nullptr && *special == binding::Special::Snapshot));
    visit_children(expr);
  }

 private:
  void note(char dimension, bool is_used) {
    if (is_used) found_.insert(dimension);
  }

  const CheckedProgram& program_;
  std::set<char> found_;
};

Value violation(const Diagnostic& diagnostic, const SourceSet& sources) {
  const std::string_view id = code_id(diagnostic.code);
  const Location place = sources.locate(diagnostic.primary.span);
  return make_map({{"dimension", id.substr(0, 1)},
                   {"severity", diagnostic.severity == Severity::Error ? "error" : "warning"},
                   {"rule_id", id},
                   {"message", diagnostic.message.substr(0, diagnostic.message.rfind(" ["))},
                   {"location", repair_utf8(fmt::format("{}:{}:{}", place.file, place.line, place.column))},
                   {"suggestion", diagnostic.help_text}});
}

}  // namespace

bool is_harness_rule(const Diagnostic& diagnostic) {
  return code_id(diagnostic.code).substr(1).starts_with("-0");
}

Value harness_report(const CheckedProgram& program, bool were_rules_applied) {
  std::vector<Value> errors;
  std::vector<Value> warnings;
  for (const Diagnostic& diagnostic : program.diagnostics.kept()) {
    if (!is_harness_rule(diagnostic)) continue;
    (diagnostic.severity == Severity::Error ? errors : warnings)
        .push_back(violation(diagnostic, program.sources));
  }
  const Coverage coverage{program};
  Value covered = make_map();
  for (const char letter : dimensions) covered.own_map().set(std::string(1, letter), coverage.has(letter));
  const Value summary = make_map({{"total_errors", errors.size()},
                                  {"total_warnings", warnings.size()},
                                  {"total_info", 0},
                                  {"dimensions_checked", were_rules_applied ? dimensions.size() : 0}});
  return make_map({{"valid", program.ok()},
                   {"errors", make_list(std::move(errors))},
                   {"warnings", make_list(std::move(warnings))},
                   {"info", make_list()},
                   {"dimension_coverage", covered},
                   {"summary", summary}});
}

}  // namespace nexa::survey
