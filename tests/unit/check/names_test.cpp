#include <gtest/gtest.h>

#include "fakes.h"
#include "support/overloaded.h"
#include "support/text.h"
#include "syntax/walk.h"

namespace nexa {
namespace {

std::string describe(const Binding& bound) {
  return std::visit(
      Overloaded{[](binding::Nothing) -> std::string { return ""; },
                 [](binding::Local local) { return fmt::format("local{}", local.slot); },
                 [](binding::Global global) { return fmt::format("global{}", global.slot); },
                 [](binding::Builtin builtin) { return std::string(builtin.declaration->name); },
                 [](binding::PythonName name) { return fmt::format("python:{}", name.path); },
                 [](binding::Declared) -> std::string { return "declared"; },
                 [](binding::Symbol) -> std::string { return "symbol"; },
                 [](binding::Itself) -> std::string { return "itself"; },
                 [](auto) -> std::string { return "other"; }},
      bound);
}

// As in `a b<global0 c<=local1`, where `<=` marks a capture.
std::string describe(const Scope& scope) {
  std::vector<std::string> words;
  for (const Variable& variable : scope.variables) {
    const std::string outer = describe(variable.outer);
    words.push_back(fmt::format("{}{}{}{}", variable.name, outer.empty() ? "" : "<",
                                variable.is_captured ? "=" : "", outer));
  }
  return join(words, " ");
}

// The scopes in the order of the source, the top level first.
std::string scopes_of(const std::string& source, const CheckOptions& options = {}) {
  const CheckedProgram program = check_text(source, options);
  if (!program.ok()) return report_of(program);
  std::vector<std::string> scopes;
  scopes.reserve(program.scopes.size());
  for (const Scope& scope : program.scopes) scopes.push_back(describe(scope));
  return join(scopes, " | ");
}

// What the names and paths in the first function mean.
std::string bindings_of(const std::string& source) {
  struct Lister : ast::Walker {
    using Walker::visit;
    void visit(const ast::Expr& expr) override {
      const std::string meaning = describe(program->binding_of(expr));
      meaning.empty() ? visit_children(expr) : meanings.push_back(meaning);
    }
    const CheckedProgram* program = nullptr;
    std::vector<std::string> meanings;
  };
  const CheckedProgram program = check_text(source);
  if (!program.ok()) return report_of(program);
  Lister lister;
  lister.program = &program;
  lister.visit(*program.functions.front().syntax);
  return join(lister.meanings, " ");
}

std::string flow_value_of(const std::string& body) {
  const CheckedProgram program = check_text("flow main { " + body + " }");
  const Scope& scope = program.scopes[program.functions.front().syntax->scope];
  return scope.flow_value ? std::string(scope.variables[*scope.flow_value].name) : "null";
}

TEST(Scopes, AVariableBelongsToItsWholeFunction) {
  EXPECT_EQ(scopes_of("fn f(a) { if a { let (b, c) = a } for d in a { } }"), " | a b c d");
}

TEST(Scopes, ABinderIsAVariableOfItsOwn) {
  EXPECT_EQ(bindings_of("fn f() { e = 1 try { } catch (e) { e = e } e }"), "local0 local1 local1 local0");
}

TEST(Scopes, ClosuresCaptureThroughEveryLevel) {
  EXPECT_EQ(scopes_of("fn f(a, b) { fn() => fn() => b }"), " | a b | b<=local1 | b<=local0");
  EXPECT_EQ(scopes_of("g = 1; h = fn() => g"), "g h | g<=global0");
}

TEST(Scopes, AGlobalIsCopiedOnlyIfItMayChange) {
  EXPECT_EQ(scopes_of("a = []; b = 1; c = 2 fn f() { a.append(c); b += 1 }"), "a b c | a<global0 b<global1");
}

TEST(Scopes, AShadowingVariableStartsFromTheOuterMeaning) {
  EXPECT_EQ(scopes_of("fn f() { len = len(1) }"), " | len<len");
}

TEST(Scopes, ANestedFunctionCanCallItself) {
  EXPECT_EQ(scopes_of("fn f() { fn g() { g() } }"), " | g | g<itself");
}

TEST(Scopes, ImplicitVariablesAreListed) {
  EXPECT_EQ(scopes_of("struct S { } impl S { fn m(a) { } }"), " |  | self a");
  EXPECT_EQ(scopes_of("fn f() ensures result { try_agent(attempts: 2) { } }"), " | result attempt");
  EXPECT_EQ(scopes_of("fn f() { loop { } until runtime.meta.loop_count > 2 }"), " | runtime");
  EXPECT_EQ(scopes_of("fn f(x) { fork [a = x, 2] merge all }"), " | x a _merge_result | x<=local0 | ");
  EXPECT_EQ(scopes_of("flow main(a) { b }", {.inputs = {"a", "b"}}), "b | a");
}

TEST(Scopes, AnExitClauseHasItsOwnResultBesideAGlobalOne) {
  const CheckedProgram program = check_text("result = 1 fn f() ensures result.isdigit() { }");
  EXPECT_TRUE(program.scopes[program.functions.front().syntax->scope].result);
}

TEST(Scopes, TemplatesCaptureWhatTheyName) {
  EXPECT_EQ(scopes_of(R"(fn f(a, b) { fn() => template"""a {{b.c | upper}}""" })"), " | a b | b<=local1");
}

TEST(Names, PythonWordsAreKnownButHideNoBuiltin) {
  EXPECT_EQ(bindings_of("fn f() { python! 'total = len(json.dumps(1))' len(total) json.loads('') }"),
            "len local0 json.loads");
}

TEST(Names, DottedPathsResolveAsAWhole) {
  EXPECT_EQ(bindings_of("fn f() { std.fs.read(1).x os.path.join(1) hex(1) A.g() } agent A { fn g() { } }"),
            "std.fs.read python:os.path python:hex declared");
}

TEST(Names, AVariableHidesANamespaceButNotACalledFlow) {
  EXPECT_EQ(bindings_of("fn f(json, g) { json.loads g() g } flow g { }"), "local0 declared local1");
}

TEST(Names, AnUnboundSettingIsASymbol) {
  EXPECT_EQ(bindings_of("fn f(n) { with_context max_tokens: n, strategy: strict { } }"), "local0 symbol");
}

TEST(Flows, ReturnTheirLastAssignedVariable) {
  EXPECT_EQ(flow_value_of("a = 1 print(a) s = snapshot() defer print(1)"), "a");
  EXPECT_EQ(flow_value_of("a = 1 try_agent { result = 2 }"), "result");
  EXPECT_EQ(flow_value_of("a = 1 try_agent { b = 2 }"), "a");
  EXPECT_EQ(flow_value_of("a = 1 while a { }"), "null");
}

TEST(Includes, LoadOnceBeforeTheirIncluderAndMayBeReplaced) {
  const CheckedProgram program = check_files(
      {{"app/main.nx", R"(include "a.nx" include "stdlib/b.nx" include "keys.nxs" fn f(new) { } z = 1)"},
       {"app/a.nx", R"(include "../lib/b.nx" fn f(old) { } y = 1)"},
       {"lib/b.nx", "x = 1"}},
      "app/main.nx", {.library_folder = "lib"});
  ASSERT_TRUE(program.ok()) << report_of(program);
  EXPECT_EQ(program.sources.files().size(), 3);
  EXPECT_EQ(program.sources.files().front().canonical_path, "app/main.nx");
  EXPECT_EQ(describe(program.scopes.front()), "x y z");
  ASSERT_EQ(program.functions.size(), 1);
  EXPECT_EQ(program.functions.front().syntax->parameters.front().name.text, "new");
}

TEST(Agents, WithoutUsesGetOnlyUnclaimedTools) {
  const CheckedProgram program = check_text(R"(
    @tool("a") fn listed(): str { } @tool("b") fn called(): str { } @tool("c") fn spare(): str { }
    agent Free { } agent Bound uses listed, listed, std.fs, "keys.nxs" { }
    flow main { called() before_step { spare() } } test "t" { spare() })");
  ASSERT_EQ(program.agents[0].tools.size(), 1);
  EXPECT_EQ(program.agents[0].tools.front().name, "spare");
  EXPECT_EQ(program.agents[1].tools.size(), 2);
}

TEST(Traits, FillInTheirDefaults) {
  const CheckedProgram program =
      check_text("struct S { } trait T { fn a() fn b() { 1 } } impl T for S { fn a() { 2 } }");
  ASSERT_EQ(program.structs.front().methods.size(), 2);
  EXPECT_EQ(program.structs.front().methods.back()->name.text, "b");
}

}  // namespace
}  // namespace nexa
