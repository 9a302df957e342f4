#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "syntax/parse.h"

// The inside of syntax/parse.h. Each group of methods names the file that defines it.
namespace nexa::ast {

// Unwinds from a reported error to the nearest list, which skips to its next item.
struct ParseFailure {};

// Loosest first.
enum class Level : std::uint8_t {
  None,
  Recovery,
  Or,
  And,
  Not,
  Comparison,
  Coalesce,
  Pipeline,
  Sum,
  Product,
  Prefix
};

class Parser {
 public:
  Parser(const Tokens& tokens, SyntaxErrors& errors, ParseContext& context)
      : tokens_(tokens),
        errors_(errors),
        context_(context),
        arena_(context.arena),
        at_(tokens.tokens.data()) {}

  std::vector<Text> outline();
  File file();

 private:
  using Kind = TokenKind;

  // How the text at hand is read. Brackets change it, and it is put back when they close.
  struct Mode {
    // Directly inside `( )` or `[ ]`, where line breaks mean nothing.
    bool in_brackets = false;
    // A `{` after an operand opens a body.
    bool in_head = false;
    // Directly inside an index, where a colon makes a slice.
    bool in_index = false;
    bool interpolates = true;
    // Trying whether a hole is an expression. An error is not reported, and ends the try.
    bool in_hole = false;
    std::uint32_t depth = 0;
  };

  // Restores the mode when it goes.
  class ModeChange {
   public:
    explicit ModeChange(Mode& mode) : mode_(mode), saved_(mode) {}
    ModeChange(const ModeChange&) = delete;
    ModeChange& operator=(const ModeChange&) = delete;
    ~ModeChange() { mode_ = saved_; }

   private:
    Mode& mode_;
    Mode saved_;
  };

  // parser.cpp: tokens, errors and lists.
  const Token& peek(std::size_t ahead = 1) const;
  // The token after this one, or after its partner if it opens a bracket.
  static const Token& after(const Token& token);
  std::string_view text(const Token& token) const;
  bool at(Kind kind) const { return at_->kind == kind; }
  bool is_name(const Token& token, std::string_view word) const {
    return token.kind == Kind::Name && text(token) == word;
  }
  // Whether what follows makes a contextual keyword an ordinary name.
  bool used_as_name() const;
  bool at_keyword(std::string_view word) const { return is_name(*at_, word) && !used_as_name(); }
  static bool starts_expression(const Token& token);
  static bool continues_with_expression(const Token& token) {
    return !token.starts_line && starts_expression(token);
  }
  const Token& advance();
  bool accept(Kind kind);
  bool accept_keyword(std::string_view word);
  void expect(Kind kind, std::string_view spelling);
  void expect_keyword(std::string_view word);
  // Accepts the other arrow too, with an error.
  bool accept_arrow(Kind arrow);
  Span since(Span start) const { return start.to(at_[-1].span); }
  Name make_name(std::string_view text, Span span) { return {text, span, context_.name_count++}; }
  Name take_name();
  Name name(std::string_view expected = "a name");
  Name word(std::string_view expected = "a name");
  ScopeId new_scope() { return context_.scope_count++; }

  Diagnostic& report(Code code, Span span, std::string message);
  void report_foreign_word();
  [[noreturn]] void fail_expecting(std::string_view expected);
  std::string advice_at_failure(std::string_view expected) const;
  void deepen();
  void enter(Kind opener);
  void note_skipped(const Token* first);
  void skip_item(const Token* first, const Token* end);

  // Reads items up to `end`, each with an optional `,` or `;`.
  template <class Item>
  void items_until(const Token* end, const Item& item) {
    while (at_ < end) {
      if (accept(Kind::Comma) || accept(Kind::Semicolon)) continue;
      const Token* first = at_;
      const std::uint32_t tallest = tallest_;
      try {
        item();
      } catch (const ParseFailure&) {
        if (mode_.in_hole) throw;
        tallest_ = tallest;
        skip_item(first, end);
      }
    }
  }

  template <class Item>
  void braces(const Item& item) {
    const ModeChange change(mode_);
    const Token* first = at_;
    enter(Kind::LeftBrace);
    items_until(first + first->link, item);
    advance();
  }

  // Reads items with commas between. False if one had an error, and the rest were skipped.
  template <class Item>
  bool brackets(Kind opener, const Item& item) {
    const ModeChange change(mode_);
    const Token* first = at_;
    enter(opener);
    const Token* end = first + first->link;
    try {
      while (at_ < end) {
        item();
        if (at_ < end) expect(Kind::Comma, opener == Kind::LeftParen ? "`,` or `)`" : "`,` or `]`");
      }
    } catch (const ParseFailure&) {
      if (mode_.in_hole || errors_.overwhelmed()) throw;
      at_ = end + 1;
      note_skipped(first == tokens_.tokens.data() ? first : first - 1);
      return false;
    }
    advance();
    return true;
  }

  // parse_expression.cpp: operators.
  struct Operator {
    Level level = Level::None;
    BinaryOp op{};
  };
  template <class Payload>
  const Expr* make_expr(Span start, const Payload& payload) {
    return arena_.make(Expr{{since(start), payload}});
  }
  const Expr* expression(Level loosest = Level::Recovery);
  const Expr* nested_expression(Level loosest = Level::Recovery);
  const Expr* head();
  void add_link();
  bool breaks_expression() const;
  Operator peek_operator(const Expr& left, Level loosest) const;
  bool at_recovery_operator() const;
  bool is_list_of_names(const Token& opener) const;
  bool at_consensus(const Expr& left, Level loosest) const;
  const Expr* operation(Span start, const Expr* left, Operator found);
  std::optional<CompareOp> accept_comparison();
  const Expr* comparison(Span start, const Expr* left);
  const Expr* otherwise(Span start, const Expr* left);
  const Expr* routing(Span start, const Expr* subject);
  const Expr* prefixed();
  const Expr* postfixed();
  const Expr* subscript(Span start, const Expr* object);
  Arguments arguments();

  // parse_primary.cpp
  const Expr* primary();
  const Expr* named();
  const Expr* keyword_primary();
  const Expr* name_reference();
  const Expr* parenthesised();
  const Expr* list();
  bool at_map() const;
  const Expr* map_literal(Span start);
  const Expr* struct_literal();
  const Expr* lambda();
  const Expr* conditional();
  bool at_match() const;
  const Expr* match();
  List<Case> cases();
  const Expr* fork();

  // parse_literal.cpp
  const Expr* literal();
  const Expr* integer();
  const Expr* interpolation();
  const Expr* hole_expression(const Hole& hole);
  std::string_view decode(std::string_view content);
  Text verbatim_text();
  Text plain_text();
  List<Name> names_of(const std::vector<std::string_view>& words, Span span);
  const Expr* python();
  const Expr* template_literal();

  // parse_pattern.cpp: patterns and types.
  template <class Payload>
  const Pattern* make_pattern(Span start, const Payload& payload) {
    return arena_.make(Pattern{{since(start), payload}});
  }
  const Pattern* pattern();
  const Pattern* pattern_alternative();
  const Pattern* named_pattern();
  const Pattern* sequence_pattern();
  const Pattern* fields_pattern(Span start, Name qualifier, Name type);
  Name rest_name();
  template <class Payload>
  const Type* make_type(Span start, const Payload& payload) {
    return arena_.make(Type{{since(start), payload}});
  }
  const Type* type();
  const Type* type_atom();
  const Type* named_type();
  List<const Type*> angled_types();

  // parse_statement.cpp
  template <class Payload>
  const Stmt* make_stmt(Span start, const Payload& payload) {
    return arena_.make(Stmt{{since(start), payload}});
  }
  Block block();
  Block body();
  Block lone_statement();
  Block wrap(const Stmt* statement);
  Block wrap(const Expr* value);
  const Stmt* statement();
  const Stmt* keyword_statement();
  const Stmt* harness_statement();
  const Stmt* foreign_statement();
  const Stmt* expression_statement();
  const Stmt* let();
  const Stmt* print();
  const Stmt* for_loop();
  const Stmt* try_statement();
  const Stmt* defer();
  const Stmt* assertion();
  const Stmt* restore();
  const Stmt* semantic_if();
  const Stmt* hook(HookKind kind);
  const Expr* operand_on_same_line();
  Arguments header_options();
  bool at_binder() const;
  Binder binder();
  bool at_clause() const;
  Clause clause();

  // parse_declaration.cpp
  bool at_declaration(std::string_view keyword) const;
  bool at_function() const;
  std::optional<Decl> declaration();
  List<Decorator> decorators();
  const Function* function(List<Decorator> decorators = {});
  Function signature();
  const Function* finish_function(Function function);
  const Type* return_type();
  List<Parameter> parameters();
  Parameter parameter();
  List<const Function*> methods(bool need_bodies);
  Argument property();
  Arguments properties();
  const Expr* property_value();
  const Agent* agent(List<Decorator> decorators);
  void uses(std::vector<Use>& list);
  Use use();

  // parse_data.cpp: declarations of types and services.
  const Protocol* protocol();
  const Alias* alias();
  const Struct* structure();
  const Enum* enumeration();
  Parameter variant_field();
  const Impl* impl();
  const Resource* resource(ResourceKind kind);
  const Server* server();
  List<Route> routes();
  Route route();
  const Job* job();

  const Tokens& tokens_;
  SyntaxErrors& errors_;
  ParseContext& context_;
  Arena& arena_;
  const Token* at_;
  Mode mode_;
  // The most links of chains on any path down what the current expression has read so far.
  std::uint32_t tallest_ = 0;
  // A `>>` at hand has already closed one list of type arguments.
  bool half_closed_ = false;
};

}  // namespace nexa::ast
