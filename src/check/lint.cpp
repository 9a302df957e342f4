#include <algorithm>

#include "check/context.h"
#include "support/text.h"
#include "syntax/type_names.h"

namespace nexa::check {
namespace {

// The built-in type of a literal. Empty for any other expression.
std::string_view literal_type(const ast::Expr& value) {
  if (value.as<ast::String>() != nullptr || value.as<ast::Interpolation>() != nullptr) return "str";
  if (value.as<ast::Int>() != nullptr || value.as<ast::BigInt>() != nullptr) return "int";
  if (value.as<ast::Float>() != nullptr) return "float";
  if (value.as<ast::Bool>() != nullptr) return "bool";
  if (value.as<ast::ListLiteral>() != nullptr) return "list";
  if (value.as<ast::MapLiteral>() != nullptr) return "dict";
  return {};
}

bool fits_anything(const ast::Pattern& pattern) {
  return pattern.as<ast::WildcardPattern>() != nullptr || pattern.as<ast::BindPattern>() != nullptr;
}

bool descends_from(const ErrorKind* kind, const ErrorKind* ancestor) {
  while (kind != nullptr && kind != ancestor) kind = kind->parent;
  return kind != nullptr;
}

// Warns of code that runs, but probably not as it was meant to.
class Linter : public ast::Walker {
 public:
  explicit Linter(Context& context)
      : context_(context), program_(context.program), diagnostics_(context.diagnostics()) {}

  using Walker::visit;

  void visit(const ast::Function& function) override {
    const ast::Function* outer = std::exchange(function_, &function);
    const std::size_t outer_depth = std::exchange(block_depth_, 0);
    check_defaults(function.parameters);
    visit_children(function);
    function_ = outer;
    block_depth_ = outer_depth;
  }

  void visit(const ast::Block& block) override {
    const auto statements = block.statements;
    const bool is_flow = function_ == nullptr || function_->kind == ast::FunctionKind::Flow;
    for (std::size_t index = 0; index < statements.size(); ++index) {
      if (index + 1 < statements.size() || (is_flow && block_depth_ == 0))
        check_discarded(*statements[index]);
    }
    const auto exit =
        std::ranges::find_if(statements, [](const ast::Stmt* stmt) { return ast::always_leaves(*stmt); });
    if (statements.end() - exit > 1) {
      diagnostics_.warning(Code::Unreachable, exit[1]->span, "this statement never runs")
          .also((*exit)->span, "the block is left here");
    }
    const auto* last_defer = statements.empty() ? nullptr : statements.back()->as<ast::Defer>();
    if (last_defer != nullptr && !last_defer->only_on_error && block_depth_ > 0) {
      diagnostics_.warning(Code::PointlessDefer, statements.back()->span, "this `defer` runs at once")
          .help(
              "a `defer` runs when the innermost block ends, and this one ends here; move it to the outer "
              "block");
    }
    ++block_depth_;
    visit_children(block);
    --block_depth_;
  }

  void visit(const ast::Stmt& stmt) override {
    if (const auto* let = stmt.as<ast::Let>()) check_literal(let->value, let->type);
    if (const auto* exit = stmt.as<ast::Return>(); exit != nullptr && function_ != nullptr) {
      check_literal(exit->value, function_->return_type);
    }
    if (const auto* attempt = stmt.as<ast::Try>()) check_catches(*attempt);
    visit_children(stmt);
  }

  void visit(const ast::Expr& expr) override {
    if (const auto* match = expr.as<ast::Match>()) check_arms(*match);
    if (const auto* pipe = expr.as<ast::Binary>(); pipe != nullptr && pipe->op == ast::BinaryOp::Pipe) {
      visit(*pipe->left);
      piped_into_ = pipe->right;
      return visit(*pipe->right);
    }
    const bool is_piped = piped_into_ == &expr;
    visit_children(expr);
    if (const auto* call = expr.as<ast::Call>()) check_arguments(*call, is_piped);
  }

  void check_defaults(ast::List<ast::Parameter> parameters) {
    for (const ast::Parameter& parameter : parameters) check_literal(parameter.default_value, parameter.type);
  }

 private:
  const ast::Function* function_called(const ast::Call& call) const {
    const auto index = declared_index(program_.binding_of(*call.callee), DeclaredKind::Function);
    return index ? program_.functions[*index].syntax : nullptr;
  }

  void check_discarded(const ast::Stmt& stmt) {
    const auto* expression = stmt.as<ast::ExprStmt>();
    const auto* call = expression == nullptr ? nullptr : expression->value->as<ast::Call>();
    if (call == nullptr) return;
    const auto* method = call->callee->as<ast::Member>();
    const ast::Function* function = function_called(*call);
    const auto* type = function == nullptr || function->return_type == nullptr
                           ? nullptr
                           : function->return_type->as<ast::NamedType>();
    if ((type != nullptr && find_builtin_type(type->name.text) == "Result") ||
        (method != nullptr && method->name.text == "run_result")) {
      diagnostics_
          .warning(Code::DiscardedResult, stmt.span,
                   "this `Result` is discarded, so a failure goes unnoticed")
          .help("add `?` to raise the failure, or handle it with `otherwise`");
    }
  }

  bool admits(const ast::Type& type, std::string_view literal) const {
    if (const auto* optional = type.as<ast::OptionalType>()) return admits(*optional->inner, literal);
    if (const auto* either = type.as<ast::UnionType>()) {
      return std::ranges::any_of(either->alternatives,
                                 [&](const ast::Type* each) { return admits(*each, literal); });
    }
    const auto* named = type.as<ast::NamedType>();
    if (named == nullptr) return true;
    if (const auto* declared = std::get_if<Declared>(&program_.binding_of(named->name))) {
      return declared->kind == DeclaredKind::Alias ||
             (declared->kind == DeclaredKind::Protocol && literal == "dict");
    }
    const std::string_view builtin = find_builtin_type(named->name.text).value_or("any");
    return builtin == literal || builtin == "any" || (builtin == "float" && literal == "int");
  }

  void check_literal(const ast::Expr* value, const ast::Type* type) {
    if (value == nullptr || type == nullptr) return;
    const std::string_view literal = literal_type(*value);
    if (literal.empty() || admits(*type, literal)) return;
    diagnostics_
        .warning(Code::LiteralMismatch, value->span, "expected `{}`, found `{}`",
                 program_.sources.text(type->span), literal)
        .also(type->span, "because of this annotation");
  }

  void check_arguments(const ast::Call& call, bool is_piped) {
    ast::List<ast::Parameter> parameters;
    if (const ast::Function* function = function_called(call)) parameters = function->parameters;
    if (const auto type = declared_index(program_.binding_of(*call.callee), DeclaredKind::Struct)) {
      parameters = program_.structs[*type].syntax->fields;
    }
    std::size_t position = is_piped ? 1 : 0;
    for (const ast::Argument& argument : call.arguments) {
      const auto is_named = [&](const ast::Parameter& parameter) {
        return parameter.name.text == argument.name.text;
      };
      const std::size_t index =
          argument.name.empty()
              ? position++
              : static_cast<std::size_t>(std::ranges::find_if(parameters, is_named) - parameters.begin());
      if (index < parameters.size()) check_literal(argument.value, parameters[index].type);
    }
  }

  void check_arms(const ast::Match& match) {
    std::optional<std::uint32_t> subject_enum;
    std::vector<bool> is_covered;
    for (const ast::MatchArm& arm : match.arms) {
      if (arm.guard == nullptr && fits_anything(*arm.pattern)) {
        if (&arm != &match.arms.back()) warn_of_shadowed_arm(arm, *(&arm + 1));
        return;
      }
      const auto* either = arm.pattern->as<ast::OrPattern>();
      for (const ast::Pattern* pattern :
           either != nullptr ? either->alternatives : std::span(&arm.pattern, 1)) {
        const auto* tuple = pattern->as<ast::VariantPattern>();
        const auto* record = pattern->as<ast::FieldsPattern>();
        if (tuple == nullptr && (record == nullptr || record->type.empty())) return;
        const auto* variant = std::get_if<binding::Variant>(
            &program_.binding_of(tuple != nullptr ? tuple->name : record->type));
        if (variant == nullptr || subject_enum.value_or(variant->enum_index) != variant->enum_index) continue;
        subject_enum = variant->enum_index;
        is_covered.resize(program_.enums[variant->enum_index].syntax->variants.size());
        is_covered[variant->variant_index] = true;
      }
    }
    if (subject_enum) warn_of_missing(*match.subject, *program_.enums[*subject_enum].syntax, is_covered);
  }

  void warn_of_shadowed_arm(const ast::MatchArm& general, const ast::MatchArm& next) {
    Diagnostic& diagnostic =
        diagnostics_.warning(Code::Unreachable, next.pattern->span, "this arm is never chosen")
            .also(general.pattern->span, "this fits every value");
    const auto* bound = general.pattern->as<ast::BindPattern>();
    if (bound != nullptr && context_.bare_variants.contains(bound->name.text)) {
      diagnostic.help("a bare name binds a variable; name a variant with its enum and `::`");
    }
  }

  void warn_of_missing(const ast::Expr& subject, const ast::Enum& type, const std::vector<bool>& is_covered) {
    std::vector<std::string> missing;
    for (std::size_t index = 0; index < is_covered.size(); ++index) {
      if (!is_covered[index])
        missing.push_back(fmt::format("`{}::{}`", type.name.text, type.variants[index].name.text));
    }
    if (missing.empty()) return;
    diagnostics_
        .warning(Code::MissingVariants, subject.span, "this `match` has no arm for {}", join(missing, ", "))
        .help("its value is then `null`; add the arms, or `_ => ...`");
  }

  void check_catches(const ast::Try& node) {
    std::vector<const ErrorKind*> caught;
    const auto kind_of = [&](const ast::Name& name) {
      const auto* kind = std::get_if<binding::Kind>(&program_.binding_of(name));
      return kind == nullptr ? nullptr : kind->kind;
    };
    const auto is_caught = [&](const ErrorKind* kind) {
      return std::ranges::any_of(caught, [&](const ErrorKind* earlier) {
        return earlier == &kinds::exception || descends_from(kind, earlier);
      });
    };
    for (const ast::Catch& branch : node.catches) {
      std::vector<const ErrorKind*> wanted;
      std::ranges::transform(branch.binder.kinds, std::back_inserter(wanted), kind_of);
      if (wanted.empty()) wanted.push_back(&kinds::exception);
      if (std::ranges::all_of(wanted, is_caught)) {
        diagnostics_.warning(Code::Unreachable, branch.keyword, "this branch never runs")
            .help("an earlier branch catches all that it would; put the narrower kinds first");
      }
      std::ranges::copy_if(wanted, std::back_inserter(caught),
                           [&](const ErrorKind* kind) { return kind != nullptr && !is_caught(kind); });
    }
  }

  Context& context_;
  const CheckedProgram& program_;
  Diagnostics& diagnostics_;
  // Null in a test or at the top level.
  const ast::Function* function_ = nullptr;
  std::size_t block_depth_ = 0;
  const ast::Expr* piped_into_ = nullptr;
};

}  // namespace

void lint(Context& context) {
  Linter linter(context);
  for (const StructInfo& type : context.program.structs) linter.check_defaults(type.syntax->fields);
  walk_program(context, linter);
}

}  // namespace nexa::check
