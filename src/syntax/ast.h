#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "support/source.h"

// The syntax tree. Nodes are immutable and live in an Arena. A pointer is never null unless its comment says
// when. Visit a node with `std::visit(visitor, expr.node)`, or test it with `expr.as<Call>()`;
// syntax/walk.h goes through the children of any node.
namespace nexa::ast {

// Brackets, blocks and prefix operators nest no deeper.
inline constexpr std::uint32_t max_nesting = 256;
// Chains such as `a + b + c` and `a.b().c()` lean left. No path down a tree has more links of chains than
// this, so a recursive walk is safe.
inline constexpr std::uint32_t max_chain_links = 2000;

template <class T>
using List = std::span<const T>;

// Both are dense, and unique in a program. The checker's tables are indexed by them.
using NameId = std::uint32_t;
using ScopeId = std::uint32_t;
inline constexpr ScopeId top_level_scope = 0;

struct Expr;
struct Stmt;
struct Pattern;
struct Type;
struct Function;

// One occurrence of a word. An optional name that was left out has empty text.
struct Name {
  std::string_view text;
  Span span;
  NameId id = 0;

  bool empty() const { return text.empty(); }
};

// A string where the grammar allows no interpolation, with its escapes decoded.
struct Text {
  std::string_view value;
  Span span;
};

// Where the grammar allows a lone expression or statement as a body, the parser wraps it in a block.
struct Block {
  Span span;
  List<const Stmt*> statements;
};

// `name: value` as an argument, option or property. Positional arguments have no name, and come first.
struct Argument {
  Name name;
  const Expr* value = nullptr;
};
using Arguments = List<Argument>;

// The value of the last argument with that name, or null.
const Expr* find_argument(Arguments arguments, std::string_view name);

template <class... Payloads>
struct Node {
  Span span;
  std::variant<Payloads...> node;

  // Null if the node is something else.
  template <class Payload>
  const Payload* as() const {
    return std::get_if<Payload>(&node);
  }
};

// What the parser leaves where it reported an error. A program without errors has none.
struct Invalid {};

// ---- Types

// `int`, `null`, `list[T]`, `Ticket`. After `is`, also `Ok` or `Shape::Dot`, whose qualifier is `Shape`.
struct NamedType {
  Name qualifier;
  Name name;
  List<const Type*> arguments;
};
struct OptionalType {
  const Type* inner = nullptr;
};
struct UnionType {
  List<const Type*> alternatives;
};
// `(int, str)`. `()` has no items; `(int)` only groups.
struct TupleType {
  List<const Type*> items;
};
// A protocol field's type written as a string.
struct QuotedType {
  std::string_view text;
};

struct Type : Node<Invalid, NamedType, OptionalType, UnionType, TupleType, QuotedType> {};

// ---- Patterns

struct WildcardPattern {};
struct BindPattern {
  Name name;
};
// A Null, Bool, Int, BigInt, Float or String, or a Unary that negates a number.
struct LiteralPattern {
  const Expr* value = nullptr;
};
// `intent("label")`
struct IntentPattern {
  Text label;
};
// `None`, `Ok(p)`, `E::V`, `E::V(p)`, `P(p)`. The binding of `name` is a Constructor, a Variant or a struct.
struct VariantPattern {
  Name qualifier;
  Name name;
  // Without them, any payload fits.
  bool has_parentheses = false;
  List<const Pattern*> items;
};
// `(a, b)`, `[a, ..rest]`
struct SequencePattern {
  List<const Pattern*> items;
  bool has_rest = false;
  // Empty for a bare `..`.
  Name rest;
};
struct FieldPattern {
  Text key;
  // A BindPattern for the shorthand `{key}`.
  const Pattern* pattern = nullptr;
};
// `{k, j: p, ..rest}`, `P { x }`, `E::V { x }`. The binding of `type`, if any, is a struct or a Variant.
struct FieldsPattern {
  Name qualifier;
  Name type;
  List<FieldPattern> fields;
  Name rest;
};
struct OrPattern {
  List<const Pattern*> alternatives;
};

struct Pattern : Node<Invalid, WildcardPattern, BindPattern, LiteralPattern, IntentPattern, VariantPattern,
                      SequencePattern, FieldsPattern, OrPattern> {};

// ---- Expressions. Parentheses that only group leave no node.

struct Null {};
// `True` and `False` too.
struct Bool {
  bool value = false;
};
// Never negative: `-1` is a Unary.
struct Int {
  std::int64_t value = 0;
};
// An integer beyond int64, without `0x` or `_`.
struct BigInt {
  std::string_view digits;
  int base = 10;
};
struct Float {
  double value = 0;
};
struct String {
  std::string_view value;
};
struct StringPart {
  std::string_view text;
  // What is inserted after the text. Null in the last part.
  const Expr* value = nullptr;
};
struct Interpolation {
  List<StringPart> parts;
};
// Also `None`, `Ok` and other names that the checker gives a meaning.
struct NameRef {
  Name name;
};
// `Shape::Dot`, `Result::Ok`
struct Path {
  Name qualifier;
  Name name;
};
struct ListLiteral {
  List<const Expr*> items;
};
// Only as a property's value, and only if an item has a name: `["a", fallback: "b"]`.
struct LabelledList {
  Arguments items;
};
struct TupleLiteral {
  List<const Expr*> items;
};
struct MapEntry {
  // A String if the key is a word.
  const Expr* key = nullptr;
  const Expr* value = nullptr;
};
struct MapLiteral {
  List<MapEntry> entries;
};

enum class UnaryOp : std::uint8_t { Negate, Not, Await };
struct Unary {
  UnaryOp op{};
  const Expr* operand = nullptr;
};

enum class BinaryOp : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  And,
  Or,
  Coalesce,    // ??
  Fallback,    // fallback
  Pipe,        // |>   A Call on the right gets the left side as its first argument.
  Send,        // >>   With a FanOut on the left, it merges.
  FanOut,      // |>>
  Merge,       // &>>
  Background,  // ||   before a list of names
  Consensus,   // &&   before an agent, or after a list of names
};
struct Binary {
  BinaryOp op{};
  Span operator_span;
  const Expr* left = nullptr;
  const Expr* right = nullptr;
};

enum class CompareOp : std::uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, In, NotIn };
struct Comparison {
  CompareOp op{};
  const Expr* right = nullptr;
};
// `a < b`, or a chain such as `a < b <= c`.
struct Compare {
  const Expr* first = nullptr;
  List<Comparison> rest;
};
// `x is T`, `x is not T`
struct Is {
  const Expr* value = nullptr;
  const Type* type = nullptr;
  bool negated = false;
};

// A method call has a Member as its callee. `print x` and `P { x: 1 }` are calls too.
struct Call {
  const Expr* callee = nullptr;
  Arguments arguments;
};
struct Member {
  const Expr* object = nullptr;
  Name name;
};
struct Index {
  const Expr* object = nullptr;
  const Expr* index = nullptr;
};
// A bound that was left out is null.
struct Slice {
  const Expr* object = nullptr;
  const Expr* start = nullptr;
  const Expr* stop = nullptr;
  const Expr* step = nullptr;
};
// `x?`. In `x |> f?` it is around the whole stage.
struct Propagate {
  const Expr* operand = nullptr;
};

// `(e: KeyError | IndexError)`. The name is empty if there is no binder.
struct Binder {
  Name name;
  List<Name> kinds;
};
// Exactly one of `handler` and `block` is set.
struct Otherwise {
  const Expr* value = nullptr;
  const Expr* handler = nullptr;
  Binder binder;
  const Block* block = nullptr;
};

struct Lambda {
  const Function* function = nullptr;
};
struct IfBranch {
  const Expr* condition = nullptr;
  Block body;
};
// A whole `else if` chain.
struct If {
  List<IfBranch> branches;
  // Null without `else`.
  const Block* otherwise = nullptr;
};
struct MatchArm {
  const Pattern* pattern = nullptr;
  // Null if there is none. It may have stood before `=>` or after the body.
  const Expr* guard = nullptr;
  Block body;
};
struct Match {
  const Expr* subject = nullptr;
  List<MatchArm> arms;
};
// `template "..."`. The text is not interpolated.
struct Template {
  Text text;
  // The distinct variables that its paths start from. Each is bound to a Local or Global.
  List<Name> words;
};
struct Python {
  // Without its common indentation and leading white space.
  std::string_view code;
  // Each distinct word that could be a name. All are bound to a Local, or at the top level a Global.
  List<Name> words;
};

// `"label" => body`, or `_ => body`.
struct Case {
  Text label;
  bool is_default = false;
  Block body;
};
// `semantic_if (x, "question") { cases }`
struct SemanticChoice {
  Arguments arguments;
  List<Case> cases;
};
// `x ?? { cases }`
struct RouteByLabel {
  const Expr* subject = nullptr;
  List<Case> cases;
};
// `x ?? A : B`
struct RouteToAgent {
  const Expr* subject = nullptr;
  const Expr* first = nullptr;
  const Expr* second = nullptr;
};
struct ForkBranch {
  // A variable of the function around the fork, or empty.
  Name name;
  const Expr* value = nullptr;
  // The value is evaluated as a closure without parameters.
  ScopeId scope = 0;
};
struct Fork {
  List<ForkBranch> branches;
  Name strategy;
  // An occurrence of `_merge_result`, which the fork assigns.
  Name merge_result;
};
// `spawn A(arguments)`
struct Spawn {
  const Expr* agent = nullptr;
  Arguments arguments;
};
// Always refused by the checker.
struct Receive {};

struct Expr : Node<Invalid, Null, Bool, Int, BigInt, Float, String, Interpolation, NameRef, Path, ListLiteral,
                   LabelledList, TupleLiteral, MapLiteral, Unary, Binary, Compare, Is, Call, Member, Index,
                   Slice, Propagate, Otherwise, Lambda, If, Match, Template, Python, SemanticChoice,
                   RouteByLabel, RouteToAgent, Fork, Spawn, Receive> {};

// The name that a place such as `a.b[i]` starts from. Null if the expression is not a place.
const Name* place_root(const Expr& expr);

// ---- Statements

struct ExprStmt {
  const Expr* value = nullptr;
};
struct Let {
  const Pattern* pattern = nullptr;
  // Null if there is none.
  const Type* type = nullptr;
  const Expr* value = nullptr;
};
// The target is a NameRef under any number of Member and Index nodes.
struct Assign {
  const Expr* target = nullptr;
  const Expr* value = nullptr;
  // For `+=` and the like, `op` is the arithmetic.
  bool is_compound = false;
  BinaryOp op{};
};
// A `fn` or `flow` inside a block. It assigns a closure to the variable of its name.
struct NestedFunction {
  const Function* function = nullptr;
};
enum class ClauseKind : std::uint8_t { Requires, Ensures, Invariant };
// As a statement, one that does not open a function's body: those move to the function's header.
struct Clause {
  ClauseKind kind{};
  const Expr* condition = nullptr;
};
struct While {
  const Expr* condition = nullptr;
  Block body;
};
struct Loop {
  Block body;
  // Null if there is none.
  const Expr* until = nullptr;
};
struct For {
  const Pattern* pattern = nullptr;
  // The second name of `for each x, i`, or empty.
  Name index;
  const Expr* items = nullptr;
  Block body;
};
struct Break {};
struct Continue {};
struct Return {
  // Null if there is none.
  const Expr* value = nullptr;
};
struct Throw {
  // Null to raise the handled error again.
  const Expr* value = nullptr;
};
struct Catch {
  Span keyword;
  Binder binder;
  Block body;
};
// `try` and `try_agent`.
struct Try {
  bool is_agent = false;
  // At most `attempts`, which is always named.
  Arguments options;
  // An occurrence of `attempt`, which counts the passes. Empty unless there is an `attempts` option.
  Name attempt;
  Block body;
  List<Catch> catches;
  // Null if there is none.
  const Block* finally = nullptr;
};
// `defer` and `errdefer`.
struct Defer {
  bool only_on_error = false;
  Binder binder;
  Block body;
};
struct Reflect {
  const Expr* note = nullptr;
};
// `assert` and `verify`. At most one of `message`, `against` and `satisfies` is set.
struct Assert {
  bool is_verify = false;
  // The condition, the claim about `against`, or the value that should fit `satisfies`.
  const Expr* value = nullptr;
  const Expr* message = nullptr;
  const Expr* against = nullptr;
  const Type* satisfies = nullptr;
};
struct Restore {
  // Null for the latest.
  const Expr* snapshot = nullptr;
  // Null if there is none.
  const Expr* condition = nullptr;
};
// `pass message to actor`
struct Pass {
  const Expr* message = nullptr;
  const Expr* actor = nullptr;
};
struct Unharnessed {
  Arguments arguments;
  Block body;
};
struct SemanticIf {
  // A String or an Interpolation.
  const Expr* condition = nullptr;
  // The verbatim pattern, or null.
  const Text* fast_match = nullptr;
  const Expr* subject = nullptr;
  Block body;
  // Null without `else`.
  const Block* otherwise = nullptr;
};
struct Autoloop {
  Arguments options;
  Block body;
};
struct WithContext {
  Arguments options;
  Block body;
};
struct ContextPolicy {
  Arguments options;
};
enum class HookKind : std::uint8_t { BeforeStep, AfterStep, OnError, BeforeTool, AfterTool };
struct Hook {
  HookKind kind{};
  // For `on_error`, the closure's only parameter, if it has one. For a tool hook, the tool's name, which is
  // no variable.
  Binder binder;
  Block body;
  // The body is a closure.
  ScopeId scope = 0;
};

struct Stmt : Node<Invalid, ExprStmt, Let, Assign, NestedFunction, Clause, While, Loop, For, Break, Continue,
                   Return, Throw, Try, Defer, Reflect, Assert, Restore, Pass, Unharnessed, SemanticIf,
                   Autoloop, WithContext, ContextPolicy, Hook> {};

// Whether it is a `return`, `throw`, `break` or `continue`.
bool always_leaves(const Stmt& stmt);

// ---- Declarations. Their settings (decorator arguments, properties) are expressions that belong to a scope
// without parameters. Strings in them are not interpolated.

// Also a field of a struct, variant or protocol. A variant's field may have no name.
struct Parameter {
  Name name;
  // Each is null if there is none.
  const Type* type = nullptr;
  const Expr* default_value = nullptr;
};

struct Decorator {
  Name name;
  Arguments arguments;
};

// Null if there is none of that name.
const Decorator* find_decorator(List<Decorator> decorators, std::string_view name);

enum class FunctionKind : std::uint8_t { Flow, Fn, Method, Lambda };
struct Function {
  Span span;
  FunctionKind kind{};
  // Empty for a lambda.
  Name name;
  List<Decorator> decorators;
  // A method's always start with `self`: the parser adds it if it is not listed.
  List<Parameter> parameters;
  // Null if there is none.
  const Type* return_type = nullptr;
  // Those of the header, then those that open the body.
  List<Clause> clauses;
  // False for a trait's method without a default.
  bool has_body = true;
  Block body;
  // Of the parameters, their defaults, the clauses and the body.
  ScopeId scope = 0;
  // Of the decorators' arguments. Only set if there are decorators.
  ScopeId settings_scope = 0;
};

enum class UseKind : std::uint8_t { Name, File, Mcp };
struct Use {
  UseKind kind{};
  // A name with its dots (`std.fs`), a path or an MCP target.
  Text target;
};
struct Agent {
  Name name;
  List<Decorator> decorators;
  // True for `uses []` too.
  bool has_uses = false;
  List<Use> uses;
  // Empty if there is none.
  Name implements;
  List<Clause> clauses;
  // Let statements. They run before the settings are evaluated, and only the settings see their variables.
  List<const Stmt*> lets;
  Arguments properties;
  bool has_context = false;
  Arguments context;
  List<const Function*> functions;
  // Of the lets, decorators, properties and context.
  ScopeId settings_scope = 0;
  // Its parameters are `input`, `args` and `result`.
  ScopeId clauses_scope = 0;
};
// `tool T { ... }`
struct Tool {
  Name name;
  Arguments properties;
  ScopeId settings_scope = 0;
};
struct Test {
  Text name;
  Block body;
  ScopeId scope = 0;
};
struct Protocol {
  Name name;
  List<Parameter> fields;
};
struct Alias {
  Name name;
  const Type* type = nullptr;
  // The text after `@`, or null.
  const Text* constraint = nullptr;
};
struct Struct {
  Name name;
  List<Parameter> fields;
  List<Clause> invariants;
  // Of the defaults and invariants. Its parameters are the fields.
  ScopeId scope = 0;
};
struct Variant {
  Name name;
  // In `Box(width, height)` the words are names; in `Box(int, Size)` they are types.
  List<Parameter> fields;
};
struct Enum {
  Name name;
  List<Name> type_parameters;
  List<Variant> variants;
};
struct Trait {
  Name name;
  List<const Function*> methods;
};
struct Impl {
  // Empty in `impl Type { }`.
  Name trait;
  Name type;
  List<const Function*> methods;
};
enum class ResourceKind : std::uint8_t { Db, Kv, Auth };
// `db shop = connect(...)`
struct Resource {
  ResourceKind kind{};
  Name name;
  const Expr* value = nullptr;
  ScopeId scope = 0;
};
enum class RouteKind : std::uint8_t { Static, Cors, Middleware, RequireAuth, Group, Route, SemanticRoute };
struct Route {
  Span span;
  RouteKind kind{};
  // Only for Route.
  Name method;
  // Not for Cors and Middleware.
  Text path;
  // Only for Static.
  Text folder;
  // The handler, middleware or CORS settings; otherwise null.
  const Expr* value = nullptr;
  // Only for Group.
  const Route* first_child = nullptr;
  std::size_t child_count = 0;

  List<Route> children() const { return {first_child, child_count}; }
};
struct Server {
  // Empty if a port was given.
  Name name;
  std::int64_t port = 8080;
  List<Route> routes;
  ScopeId scope = 0;
};
struct Job {
  Name name;
  Text queue;
  // Those of the header, then those of the body.
  Arguments settings;
  // Each is null if there is none.
  const Function* perform = nullptr;
  const Function* on_failure = nullptr;
  ScopeId settings_scope = 0;
};

struct Decl : Node<const Function*, const Agent*, const Tool*, const Test*, const Protocol*, const Alias*,
                   const Struct*, const Enum*, const Trait*, const Impl*, const Resource*, const Server*,
                   const Job*> {};

struct File {
  List<Text> includes;
  // The name in the first `use config`, or empty.
  Name config;
  List<Decl> declarations;
  List<const Stmt*> statements;
};

}  // namespace nexa::ast
