#include <gtest/gtest.h>

#include "support/render.h"
#include "support/text.h"
#include "syntax/parse.h"
#include "syntax/walk.h"

namespace nexa {
namespace {

struct Parsed {
  explicit Parsed(std::string text) {
    SyntaxErrors errors(sources.add("a.nx", "a.nx", std::move(text)), diagnostics);
    tokens = tokenize(errors);
    outline(tokens, errors, context);
    file = parse(tokens, errors, context);
  }

  const ast::Expr& expression() const { return *file.statements.front()->as<ast::ExprStmt>()->value; }

  SourceSet sources;
  Diagnostics diagnostics;
  Arena arena;
  ParseContext context{.arena = arena};
  Tokens tokens;
  ast::File file;
};

// Writes each operator before its operands, and any other expression as it stands in the source.
class Grouper : public ast::Walker {
 public:
  explicit Grouper(const SourceSet& sources) : sources_(sources) {}

  using Walker::visit;
  void visit(const ast::Expr& expr) override {
    const std::string head = operator_of(expr);
    if (!text.empty()) text += ' ';
    if (head.empty()) {
      text += sources_.text(expr.span);
      return;
    }
    text += "(" + head;
    visit_children(expr);
    text += ')';
  }

  std::string text;

 private:
  std::string operator_of(const ast::Expr& expr) const {
    if (const auto* binary = expr.as<ast::Binary>()) {
      const bool is_dag = binary->op == ast::BinaryOp::Background || binary->op == ast::BinaryOp::Consensus;
      return fmt::format("{}{}", is_dag ? "dag" : "", sources_.text(binary->operator_span));
    }
    if (expr.as<ast::Unary>() != nullptr) return "unary";
    if (expr.as<ast::Compare>() != nullptr) return "compare";
    if (expr.as<ast::Propagate>() != nullptr) return "?";
    if (expr.as<ast::Otherwise>() != nullptr) return "otherwise";
    if (expr.as<ast::Slice>() != nullptr) return "slice";
    if (expr.as<ast::RouteToAgent>() != nullptr) return "route";
    return "";
  }

  const SourceSet& sources_;
};

std::string grouped(const std::string& source) {
  const Parsed parsed(source);
  if (parsed.diagnostics.has_errors()) return render_diagnostics(parsed.diagnostics, parsed.sources);
  std::vector<std::string> statements;
  for (const ast::Stmt* statement : parsed.file.statements) {
    Grouper grouper(parsed.sources);
    grouper.visit(*statement);
    statements.push_back(grouper.text);
  }
  return join(statements, "; ");
}

// With each inserted expression between angle brackets.
std::string string_value(const std::string& source) {
  const Parsed parsed(source);
  if (const auto* plain = parsed.expression().as<ast::String>()) return std::string(plain->value);
  std::string text;
  for (const ast::StringPart& part : parsed.expression().as<ast::Interpolation>()->parts) {
    text += part.text;
    if (part.value != nullptr) text += fmt::format("<{}>", parsed.sources.text(part.value->span));
  }
  return text;
}

TEST(Operators, BindAsTheTableSays) {
  EXPECT_EQ(grouped("1 + 2 * -3 - 4"), "(- (+ 1 (* 2 (unary 3))) 4)");
  EXPECT_EQ(grouped("not a < b <= c and d or e"), "(or (and (unary (compare a b c)) d) e)");
  EXPECT_EQ(grouped("a + b >> A ?? c == d"), "(compare (?? (>> (+ a b) A) c) d)");
  EXPECT_EQ(grouped("a or b otherwise c fallback d"), "(fallback (otherwise (or a b) c) d)");
  EXPECT_EQ(grouped("a |> f? |> g"), "(|> (? (|> a f)) g)");
  EXPECT_EQ(grouped("a ?? A : B"), "(route a A B)");
  EXPECT_EQ(grouped("xs[a ?? b : c] xs[i::n]"), "(slice xs (?? a b) c); (slice xs i n)");
}

TEST(Operators, DoubleOnesAreDagOnlyBesideAgentsOrNameLists) {
  EXPECT_EQ(grouped("x || [A, B]; x || [1]"), "(dag|| x [A, B]); (|| x [1])");
  EXPECT_EQ(grouped("x && M >> N; x && M.run() agent M { }"), "(>> (dag&& x M) N); (&& x M.run())");
  EXPECT_EQ(grouped("[a, b] && m; x in [a, b] && m"), "(dag&& [a, b] m); (&& (compare x [a, b]) m)");
}

TEST(Statements, ALineGoesOnUnlessItStartsAnOperand) {
  EXPECT_EQ(grouped("a\n- b\n-c\n(d)\n[e]"), "(- a b); (unary c); d; [e]");
  EXPECT_EQ(grouped("(a\n-b)"), "(- a b)");
  EXPECT_EQ(grouped("return\na"), "; a");
}

TEST(Statements, ContextualKeywordsAreOrdinaryNames) {
  EXPECT_EQ(grouped("match = loop; test.a; agent += fork[0]; match(x); if match { type(x) }"),
            "match loop; test.a; agent fork[0]; match(x); if match { type(x) }");
}

TEST(Strings, DecodeEscapes) {
  EXPECT_EQ(string_value(R"("\u00e9\ud83d\ude00\d\#{x}\n")"), "é😀\\d#{x}\n");
  EXPECT_EQ(string_value("\"a\r\nb\""), "a\nb");
  EXPECT_EQ(string_value(R"("""\n#{x}"""")"), R"(\n#{x}")");
}

TEST(Strings, InterpolateOnlyWholeExpressions) {
  EXPECT_EQ(string_value(R"("a#{m["k"]}b#{}#{m[\"k\"]}")"), R"(a<m["k"]>b<m[\"k\"]>)");
  EXPECT_EQ(string_value(R"("#{f("#{x}")}")"), R"(<f("#{x}")>)");
  EXPECT_EQ(string_value(R"("#{a b} #{1 +} #{x")"), "#{a b} #{1 +} #{x");
  EXPECT_EQ(grouped(R"("#{a" + "b}")"), R"((+ "#{a" "b}"))");
}

TEST(Numbers, KeepTheirDigitsBeyondInt64) {
  EXPECT_EQ(Parsed("9_223_372_036_854_775_807").expression().as<ast::Int>()->value, INT64_MAX);
  EXPECT_EQ(Parsed("9_223_372_036_854_775_808").expression().as<ast::BigInt>()->digits,
            "9223372036854775808");
  EXPECT_EQ(Parsed("0xff").expression().as<ast::Int>()->value, 255);
  EXPECT_EQ(Parsed(".5e1").expression().as<ast::Float>()->value, 5);
}

TEST(Python, LosesItsIndentation) {
  const Parsed parsed("python! \"\"\"\n    if a:\n      b.c = 1\n  \"\"\"");
  EXPECT_EQ(parsed.expression().as<ast::Python>()->code, "if a:\n  b.c = 1\n");
  EXPECT_EQ(parsed.expression().as<ast::Python>()->words.size(), 2);
}

TEST(Comments, KeepTheirSpans) {
  const Parsed parsed("a /* one */ // two\n");
  ASSERT_EQ(parsed.tokens.comments.size(), 2);
  EXPECT_EQ(parsed.sources.text(parsed.tokens.comments.back()), "// two");
}

}  // namespace
}  // namespace nexa
