#include <algorithm>
#include <array>

#include "check/options.h"
#include "support/text.h"
#include "support/unicode.h"
#include "syntax/type_names.h"

namespace nexa::check {
namespace {

using enum OptionRule::Value;

constexpr std::int64_t most_steps = 1000;
constexpr std::int64_t most_context_tokens = 200'000;
constexpr std::size_t shortest_claim = 10;
constexpr std::size_t most_unharnessed_statements = 5;

constexpr auto autoloop_options =
    std::to_array<OptionRule>({{"max_steps", Count}, {"exit_when"}, {"timeout", Number}});
constexpr auto context_options = std::to_array<OptionRule>({{"max_tokens", Count}, {"strategy"}});
constexpr auto attempt_options = std::to_array<OptionRule>({{"attempts", Count}});
constexpr auto merge_strategies =
    std::to_array<std::string_view>({"all", "first", "vote", "best", "best_of"});
// Claims that are this short, but need no judge.
constexpr auto short_local_claims =
    std::to_array<std::string_view>({"not empty", "is true", "is false", "is zero"});

bool is_blank(const ast::Expr* value) {
  const auto* text = value == nullptr ? nullptr : value->as<ast::String>();
  return value == nullptr || (text != nullptr && trim(text->value).empty());
}

// The options of harness statements, and the rules that `--harness` governs.
class HarnessChecker : public ast::Walker {
 public:
  explicit HarnessChecker(Context& context) : context_(context), program_(context.program) {}

  void run() {
    for (const FunctionInfo& function : program_.functions) {
      if (function.tool != nullptr) check_tool_function(*function.syntax, *function.tool);
    }
    for (const ToolInfo& tool : program_.tools) check_risk(tool.syntax->properties);
    walk_program(context_, *this);
    if (first_autoloop_ && !has_verify_) {
      rule(Code::LoopWithoutVerify, *first_autoloop_, "the program has an `autoloop`, but no `verify`",
           "check what the loop produced with `verify`");
    }
  }

  using Walker::visit;

  void visit(const ast::Stmt& stmt) override {
    if (const auto* node = stmt.as<ast::Try>(); node != nullptr && node->is_agent)
      return check_try(keyword(stmt), *node);
    if (const auto* node = stmt.as<ast::Autoloop>()) check_autoloop(keyword(stmt), node->options);
    if (const auto* node = stmt.as<ast::WithContext>()) check_context(stmt, node->options);
    if (const auto* node = stmt.as<ast::ContextPolicy>()) check_context(stmt, node->options);
    if (const auto* node = stmt.as<ast::Hook>()) check_hook(keyword(stmt), *node);
    if (const auto* node = stmt.as<ast::Assert>(); node != nullptr && node->is_verify) check_verify(*node);
    if (const auto* node = stmt.as<ast::Unharnessed>()) check_unharnessed(keyword(stmt), *node);
    if (const auto* node = stmt.as<ast::Restore>(); node != nullptr && node->snapshot == nullptr) {
      rule(Code::RestoreWithoutSnapshot, stmt.span, "`restore` names no snapshot",
           "keep one with `mark = snapshot()`, and write `restore(mark)`");
    }
    if (const auto* node = stmt.as<ast::Reflect>()) {
      ++reflect_count_;
      if (is_blank(node->note))
        rule(Code::BlankReflect, node->note->span, "this reflection is blank",
             "say what the agent should do differently");
    }
    visit_children(stmt);
  }

  void visit(const ast::Expr& expr) override {
    if (const auto* fork = expr.as<ast::Fork>()) check_fork(*fork);
    if (const auto* stage = expr.as<ast::Binary>(); stage != nullptr && stage->op == ast::BinaryOp::Send)
      check_stage(*stage);
    visit_children(expr);
  }

 private:
  void rule(Code code, Span span, std::string_view message, std::string help) {
    const HarnessMode mode = context_.options.harness;
    if (mode == HarnessMode::Off) return;
    context_.diagnostics()
        .report(mode == HarnessMode::Strict ? Severity::Error : Severity::Warning, code, span,
                fmt::format("{} [{}]", message, code_id(code)))
        .help(std::move(help));
  }

  Span keyword(const ast::Stmt& stmt) const {
    const std::string_view text = program_.sources.text(stmt.span);
    const auto size = static_cast<std::uint32_t>(std::ranges::find_if_not(text, is_word_byte) - text.begin());
    return {stmt.span.begin, stmt.span.begin + size};
  }

  void check_tool_function(const ast::Function& function, const ast::Decorator& tool) {
    const bool is_positional = !tool.arguments.empty() && tool.arguments.front().name.empty();
    if (is_blank(is_positional ? tool.arguments.front().value
                               : ast::find_argument(tool.arguments, "description"))) {
      rule(Code::BlankDescription, tool.name.span, "this tool has no description",
           "a model chooses a tool by it: `@tool(\"Look up an order\")`");
    }
    if (function.return_type == nullptr) {
      rule(Code::ToolWithoutReturnType, function.name.span, "this tool has no return type",
           "add one after the parameters, such as `: str`");
    }
    check_risk(tool.arguments);
  }

  void check_risk(ast::Arguments options) {
    const ast::Expr* risk = ast::find_argument(options, "risk_level");
    const std::optional<std::string_view> level = setting_text(program_, risk);
    if (level != "high" && level != "critical") return;
    if (setting_flag(ast::find_argument(options, "requires_approval")) != true) {
      rule(Code::RiskWithoutApproval, risk->span, "a risky tool does not say that it requires approval",
           "add `requires_approval: true`");
    }
    if (setting_flag(ast::find_argument(options, "sandbox")) != true) {
      rule(Code::RiskWithoutSandbox, risk->span, "a risky tool runs without a sandbox",
           "add `sandbox: true`");
    }
  }

  void check_try(Span where, const ast::Try& node) {
    check_options(context_, node.options, attempt_options, "option", Severity::Error);
    if (const ast::Expr* attempts = ast::find_argument(node.options, "attempts");
        setting_integer(attempts) == 0) {
      context_.diagnostics().error(Code::InvalidOption, attempts->span, "`attempts` must be at least 1");
    }
    if (node.catches.empty())
      rule(Code::NoCorrection, where, "`try_agent` has no `catch_correction`",
           "add `catch_correction(e) { reflect \"...\" }`");
    visit(node.body);
    for (const ast::Catch& branch : node.catches) {
      const std::size_t before = reflect_count_;
      visit(branch.body);
      if (reflect_count_ > before) continue;
      rule(Code::CorrectionWithoutReflect, branch.keyword, "this correction has no `reflect`",
           "tell the agent what went wrong with `reflect \"...\"`, or use plain `try` and `catch`");
    }
    if (node.finally != nullptr) visit(*node.finally);
  }

  void check_autoloop(Span where, ast::Arguments options) {
    check_options(context_, options, autoloop_options, "option", Severity::Warning);
    if (!first_autoloop_) first_autoloop_ = where;
    const ast::Expr* steps = ast::find_argument(options, "max_steps");
    if (steps == nullptr && ast::find_argument(options, "exit_when") == nullptr) {
      rule(Code::LoopWithoutExit, where, "`autoloop` has neither `max_steps` nor `exit_when`",
           "it stops after 50 steps; add one of them");
    }
    if (setting_integer(steps) > most_steps) {
      rule(Code::TooManySteps, steps->span, fmt::format("`max_steps` is over {}", most_steps),
           "each step may cost a model request");
    }
    if (ast::find_argument(options, "timeout") == nullptr)
      rule(Code::LoopWithoutTimeout, where, "`autoloop` has no `timeout`", "add `timeout: SECONDS`");
  }

  void check_context(const ast::Stmt& stmt, ast::Arguments options) {
    check_options(context_, options, context_options, "option", Severity::Warning);
    const bool is_policy = stmt.as<ast::ContextPolicy>() != nullptr;
    const ast::Expr* limit = ast::find_argument(options, "max_tokens");
    const ast::Expr* strategy = ast::find_argument(options, "strategy");
    if (!is_policy && limit == nullptr)
      rule(Code::ContextWithoutLimit, keyword(stmt), "`with_context` has no `max_tokens`",
           "the limit is then 100000");
    if (is_policy && strategy == nullptr) {
      rule(Code::PolicyWithoutStrategy, keyword(stmt), "`context_policy` has no `strategy`",
           "choose `sliding_window` or `strict`");
    }
    if (setting_integer(limit) > most_context_tokens) {
      rule(Code::ContextTooLarge, limit->span, fmt::format("`max_tokens` is over {}", most_context_tokens),
           "make sure that the model takes so much");
    }
    if (const auto name = setting_text(program_, strategy);
        name && name != "sliding_window" && name != "strict") {
      context_.diagnostics()
          .warning(Code::InvalidOption, strategy->span, "unknown strategy `{}`", *name)
          .help("it acts as `sliding_window`; the only other is `strict`");
    }
  }

  void check_hook(Span where, const ast::Hook& hook) {
    if (hook.kind < ast::HookKind::OnError && hook.body.statements.empty())
      rule(Code::EmptyStepHook, where, "this hook is empty", "take it away");
    if (hook.kind == ast::HookKind::OnError && hook.binder.name.empty()) {
      rule(Code::ErrorHookWithoutName, where, "`on_error` binds no name", "write `on_error(e) { ... }`");
    }
  }

  void check_verify(const ast::Assert& node) {
    has_verify_ = true;
    const auto* type = node.satisfies == nullptr ? nullptr : node.satisfies->as<ast::NamedType>();
    if (type != nullptr && std::holds_alternative<binding::Nothing>(program_.binding_of(type->name)) &&
        !find_builtin_type(type->name.text)) {
      rule(Code::SatisfiesWithoutType, type->name.span, "`satisfies` names no type",
           "the name is then compared with `type(value)`");
    }
    const auto* claim = node.against == nullptr ? nullptr : node.value->as<ast::String>();
    if (claim == nullptr || count_code_points(claim->value) >= shortest_claim) return;
    const std::string lower = to_lower(claim->value);
    if (std::ranges::count(short_local_claims, lower) != 0 || lower.starts_with("length")) return;
    rule(Code::VagueClaim, node.value->span, "this claim is too short to judge well",
         "say in a sentence what must hold");
  }

  void check_unharnessed(Span where, const ast::Unharnessed& node) {
    if (node.arguments.empty() || is_blank(node.arguments.front().value)) {
      rule(Code::UnharnessedWithoutReason, where, "`unharnessed` gives no reason",
           "write `unharnessed(\"why\") { ... }`");
    }
    if (node.body.statements.size() > most_unharnessed_statements) {
      rule(Code::LongUnharnessed, where,
           fmt::format("`unharnessed` has over {} statements", most_unharnessed_statements),
           "keep in it only what needs it");
    }
  }

  void check_fork(const ast::Fork& fork) {
    if (fork.branches.size() < 2)
      rule(Code::TooFewBranches, fork.merge_result.span, "`fork` has under 2 branches",
           "evaluate the expression directly");
    if (std::ranges::count(merge_strategies, fork.strategy.text) != 0) return;
    rule(Code::UnknownMergeStrategy, fork.strategy.span,
         fmt::format("unknown merge strategy `{}`", fork.strategy.text),
         fmt::format("the fork fails unless it is one of `{}`", join(merge_strategies, "`, `")));
  }

  // The name that an agent's context block gives for a schema, or empty.
  std::string_view schema_name(const ast::Expr& stage, std::string_view property) const {
    const auto agent = declared_index(program_.binding_of(stage), DeclaredKind::Agent);
    const ast::Expr* value =
        agent ? ast::find_argument(program_.agents[*agent].syntax->context, property) : nullptr;
    const auto* reference = value == nullptr ? nullptr : value->as<ast::NameRef>();
    return reference != nullptr ? reference->name.text : setting_text(program_, value).value_or("");
  }

  void check_stage(const ast::Binary& stage) {
    const ast::Expr* sender = stage.left;
    if (const auto* earlier = sender->as<ast::Binary>();
        earlier != nullptr && earlier->op == ast::BinaryOp::Send)
      sender = earlier->right;
    if (const auto* call = sender->as<ast::Call>();
        call != nullptr && call->callee->as<ast::Member>() != nullptr) {
      sender = call->callee->as<ast::Member>()->object;
    }
    const std::string_view output = schema_name(*sender, "output_schema");
    const std::string_view input = schema_name(*stage.right, "input_schema");
    if (output.empty() || input.empty() || output == input) return;
    rule(Code::SchemaMismatch, stage.right->span,
         fmt::format("this stage takes `{}`, but the one before gives `{}`", input, output),
         "`input_schema` must name the `output_schema` of the stage before");
  }

  Context& context_;
  const CheckedProgram& program_;
  std::optional<Span> first_autoloop_;
  bool has_verify_ = false;
  std::size_t reflect_count_ = 0;
};

}  // namespace

void check_harness(Context& context) {
  HarnessChecker(context).run();
}

}  // namespace nexa::check
