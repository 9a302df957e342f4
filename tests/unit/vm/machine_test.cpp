#include <gtest/gtest.h>

#include <array>

#include "script.h"
#include "vm/code/disassemble.h"

namespace nexa::vm {
namespace {

Routine<Value> wait(Fiber& fiber, Arguments arguments) {
  co_await fiber.park();
  co_return arguments[0];
}

Routine<Value> count_in_flow(Fiber& fiber, Arguments /*arguments*/) {
  Value& count = fiber.flow_state();
  count = count.is_null() ? 1 : count.as_int() + 1;
  co_return count;
}

// Stays the same for as long as a list or map is changed in place.
Value address(Arguments arguments) {
  return reinterpret_cast<std::intptr_t>(arguments[0].as_object());
}

Value sharers(Arguments arguments) {
  return arguments[0].as_object()->references - 1;
}

Value fault(Arguments /*arguments*/) {
  throw std::runtime_error{"fault"};
}

constexpr std::array probes{
    Builtin{{"wait", "value = null", ""}, wait}, Builtin{{"count_in_flow", "", ""}, count_in_flow},
    Builtin{{"address", "value", ""}, address},  Builtin{{"sharers", "value", ""}, sharers},
    Builtin{{"fault", "", ""}, fault},
};

std::string run(std::string source) {
  return Script{std::move(source), core_library(probes)}.run();
}

std::string repeat(int count, std::string_view format) {
  std::string text;
  for (int index = 0; index < count; ++index) text += fmt::format(fmt::runtime(format), index);
  return text;
}

std::int64_t turns_of(std::string source, std::int64_t slice) {
  Script script{std::move(source)};
  script.start();
  std::int64_t taken = 0;
  for (Pause pause = Pause::OutOfTurns; pause != Pause::Finished;) {
    std::int64_t turns = slice;
    pause = script.fiber->run(turns);
    taken += slice - turns;
  }
  return taken;
}

TEST(Turns, EachPassAndCallIsOneHoweverTheRunIsSliced) {
  const std::string source = R"(
    fn same(n) { n }
    flow main {
      for n in range(3) { defer len("x"); same(n) }
      for n in [1, 2] { continue }
      while n < 4 or n < "a".count("b") { n += 1 }
      loop { break }
      map(same, [1, 2])
    })";
  for (const std::int64_t slice : {1, 2, 1000}) EXPECT_EQ(turns_of(source, slice), 1 + 6 + 2 + 2 + 1 + 2);
}

TEST(Stops, AnInterruptionBreaksABusyLoopAndRunsOnlyCleanups) {
  Script script{R"(
    flow main {
      n = 0
      errdefer (payload) { print("undo", payload) }
      try { loop { n += 1 } } catch (e) { print("caught") } finally { print(n) }
    })"};
  script.start();
  ASSERT_EQ(script.advance(6), Pause::OutOfTurns);
  const Value stop = make_stop(Error::Form::Stop, "cancelled");
  script.fiber->interrupt(stop);

  ASSERT_EQ(script.advance(), Pause::Finished);
  EXPECT_EQ(script.output, "5\nundo null\n");
  EXPECT_EQ(script.fiber->completion().value.as_object(), stop.as_object());
}

TEST(Stops, AStopPassesThroughABuiltinThatCalledTheProgram) {
  Script script{
      R"(flow main { sorted([2, 1], key: fn(n) { defer print("left"); wait(); loop { } }) otherwise 0 })",
      core_library(probes)};
  script.start();
  ASSERT_EQ(script.advance(), Pause::Parked);
  script.fiber->interrupt(make_stop(Error::Form::Stop, "cancelled"));

  ASSERT_EQ(script.advance(), Pause::Finished);
  EXPECT_TRUE(script.fiber->completion().stopped());
  EXPECT_EQ(script.output, "left\n");
}

TEST(Stops, ATakenInterruptionIsNotRaised) {
  Script script{"flow main { for n in range(3) { result = n } }"};
  script.start();
  script.fiber->interrupt(make_stop(Error::Form::Stop, "cancelled"));
  EXPECT_TRUE(script.fiber->take_interruption());
  script.advance();
  EXPECT_EQ(display(script.fiber->completion().value), "2");
}

TEST(Fibers, AParkedFiberGoesOnWhereItStood) {
  Script script{"flow main {\n result = map(fn(n) =>\n wait(n) * 2, [1, 2]) }", core_library(probes)};
  script.start();
  EXPECT_EQ(script.advance(), Pause::Parked);
  EXPECT_EQ(script.fiber->location().line, 3);
  EXPECT_EQ(script.advance(), Pause::Parked);
  EXPECT_EQ(script.advance(), Pause::Finished);
  EXPECT_EQ(display(script.fiber->completion().value), "[2, 4]");
}

TEST(Fibers, DestroyingOneRunsNoCodeAndReleasesItsValues) {
  Script script{R"(flow main(held) { defer print("deferred"); map(fn(item) => wait(item), [held]) })",
                core_library(probes)};
  const Value held = make_list();
  script.start(make_map({{"held", held}}));
  ASSERT_EQ(script.advance(), Pause::Parked);
  script.fiber.reset();
  EXPECT_EQ(script.output, "");
  EXPECT_FALSE(held.is_shared());
}

TEST(Fibers, ManyShareOneInstance) {
  Script script{"base = 10  fn add(n) { wait(base) + n }", core_library(probes)};
  script.run();
  std::vector<std::unique_ptr<Fiber>> fibers;
  std::int64_t turns = 1'000'000;
  for (int index = 0; index < 10'000; ++index) {
    Fiber& fiber = *fibers.emplace_back(std::make_unique<Fiber>(*script.instance, script));
    fiber.start(fiber.call(script.instance->declared("add").value(), {index}));
    ASSERT_EQ(fiber.run(turns), Pause::Parked);
  }
  ASSERT_EQ(fibers[7]->run(turns), Pause::Finished);
  EXPECT_EQ(fibers[7]->completion().value.as_int(), 17);
}

TEST(Fibers, AFaultRunsNoHandlerOrCleanup) {
  Script script{R"(flow main { try { map(fn(n) => fault(), [1]) } finally { print("finally") } })",
                core_library(probes)};
  EXPECT_THROW(script.run(), std::runtime_error);
  EXPECT_EQ(script.output, "");
}

TEST(Fibers, EachCallOfAFlowHasStateOfItsOwn) {
  EXPECT_EQ(run(R"(
    fn helper() { count_in_flow() }
    flow inner { result = [count_in_flow(), helper()] }
    flow main { result = [helper(), inner(), inner(), count_in_flow()] })"),
            "[1, [1, 2], [1, 2], 2]");
}

TEST(Entries, InputsBindParametersAndThenGlobals) {
  Script script{"flow main(a, b = 2) { result = [a, b, c] }", core_library(), {.inputs = {"a", "c"}}};
  script.start(make_map({{"a", 1}, {"c", 3}}));
  script.advance();
  EXPECT_EQ(display(script.fiber->completion().value), "[1, 2, 3]");
}

TEST(Entries, ATestRunsBetweenTheTopLevelAndItsDefers) {
  Script script{R"(n = 1  defer print("end")  test "a" { print("a") }  test "b" { print("b", n) })"};
  script.fiber->start(script.instance->run_test(*script.fiber, 1));
  script.advance();
  EXPECT_EQ(script.output, "b 1\nend\n");
}

TEST(Errors, ATraceNamesFunctionsAndIsBounded) {
  Script script{"fn dive(n) { dive(n + 1) }  flow main { dive(0) }"};
  script.run();
  const std::vector<TraceFrame>& trace = script.fiber->completion().value.as_error().trace;
  ASSERT_EQ(trace.size(), 64);
  EXPECT_EQ(trace.front().function, "dive");
}

TEST(Errors, AFlowsAnnotationWarns) {
  Script script{"flow same(n: int) { }\nflow main { same(str(1)) }"};
  script.run();
  EXPECT_EQ(script.warnings, "1: argument `n` of `same` should be int, but is \"1\"\n");
}

TEST(CopyOnWrite, NoTemporaryKeepsAValueShared) {
  for (const char* use : {"len(xs)",
                          "xs.count(1)",
                          "[xs, xs]",
                          "xs[0:1]",
                          "\"#{xs}\"",
                          "xs == xs",
                          "1 < 2 < len(xs)",
                          "[xs] is list",
                          "for x in xs { break }",
                          "for x in [0] { [xs, if x == 0 { break }] }",
                          "match xs { [] => 1, [[2]] => 2, _ => 3 }",
                          "match [xs] { [ys] if false => 1 }",
                          "[xs, 1 / 0] fallback 0",
                          "Err(xs) otherwise 0",
                          "same(xs)",
                          "map(same, [xs])",
                          "try { len(xs, xs) } catch (e) { }",
                          "verify xs satisfies list",
                          "xs or 1",
                          "{a: xs}.a",
                          "xs |> same",
                          "sorted(xs, key: fn(x) => 1 / 0) fallback 0",
                          "max(xs, xs)"}) {
    EXPECT_EQ(run(fmt::format(
                  "fn same(x) {{ x }} flow main {{ len = len; xs = [1]; {}; print(sharers(xs)) }}", use)),
              "1\n")
        << use;
  }
}

TEST(CopyOnWrite, ChangesHappenInPlace) {
  for (const char* change :
       {"box.rows[0].append(1)", "box.rows[0][0] = 2", "box.rows[0] += [1]", "box.add(1)", "box = grown(box)",
        "box = grown(grown(box))", "box = box |> grown", "box = handed_on(box)",
        "match box.rows[0] { [0] => box.add(1) }", "box.rows[0].append(len(box.rows[0]))",
        "box.rows[0] = box.rows[0] + [1]", "box.rows[0] = longer(box.rows[0])",
        "let (box, n) = (grown(box), 1)", "box.rows[0] += if true { [1] } else { [] }",
        "other = [1]; box.rows[0] += [other.pop()]"}) {
    for (const char* frame : {"flow main {{ {} }}", "{}"}) {
      const std::string body = fmt::format(
          "box = Box([[0]]); before = address(box.rows[0]); {}; print(address(box.rows[0]) == before)",
          change);
      EXPECT_EQ(run(R"(struct Box { rows }
                       impl Box { fn add(item) { self.rows[0].append(item) } }
                       fn grown(given) { given.add(1); given }
                       fn longer(items) { items.append(1); items }
                       fn handed_on(given) { return grown(given) })" +
                    fmt::format(fmt::runtime(frame), body)),
                "true\n")
          << change;
    }
  }
}

TEST(CopyOnWrite, CheckedFieldsAndSharedGlobalsChangeInPlaceToo) {
  for (const char* change :
       {"box.rows.append(1)", "box.rows.pop()", "box.rows[0] = 2", "box.rows += [1]", "box.add(1)"}) {
    EXPECT_EQ(run(fmt::format(R"(struct Box {{ rows: list[int], invariant len(rows) < 9 }}
                                 impl Box {{ fn add(item) {{ self.rows.append(item) }} }}
                                 fn location() {{ address(box.rows) }}
                                 box = Box([0]); before = location(); {}; print(location() == before))",
                              change)),
              "true\n")
        << change;
  }
}

TEST(Errors, AMethodThatChangesATemporaryIsWarnedOf) {
  const Script script{R"(struct Tally { count }
                         impl Tally { fn add() { self.count += 1 } }
                         flow main { Tally(0).add(); tallies = {a: Tally(0)}; tallies.a.add()
                                     tallies.get("a").add() })"};
  ASSERT_EQ(script.checked.diagnostics.kept().size(), 1);
  EXPECT_NE(script.diagnostics().find(":4:"), std::string::npos);
}

TEST(LargePrograms, LongLiteralsAndChainsWork) {
  EXPECT_EQ(run("flow main { result = len([" + repeat(70'000, "{},") + "]) }"), "70000");
  EXPECT_EQ(run("flow main { result = len({" + repeat(40'000, "k{}: 1,") + "}) }"), "40000");
  EXPECT_EQ(run("flow main { result = 0" + repeat(1'900, " + 1") + " }"), "1900");
  EXPECT_EQ(run("flow main { result = 'a'" + repeat(900, ".upper()") + " }"), "A");
}

TEST(LargePrograms, VariablesAreLimited) {
  EXPECT_EQ(run("flow main {\n" + repeat(64'000, "v{0} = {0}\n") + "}"), "63999");
  EXPECT_NE(run("flow main {\n" + repeat(66'000, "v{0} = {0}\n") + "}").find("more than 65000 values"),
            std::string::npos);
}

std::string listing(std::string source) {
  const Script script{std::move(source)};
  return "\n" + disassemble(*script.program, "f");
}

TEST(Bytecode, ALoopTestsOnceAtItsEnd) {
  EXPECT_EQ(listing("fn f(n) { while n < 100 { n += 3 }; n }"), R"(
0 Jump -> 2
1 AddInt r0 r0 3
2 JumpIfLessInt r0 100 -> 1
3 Return r0 #1
)");
}

TEST(Bytecode, OnlyADoubtfulReadIsChecked) {
  EXPECT_EQ(listing("fn f(c) { a = 1; if c { b = a }; b + b }"), R"(
0 LoadInt r1 1
1 JumpIfTrue r0 not -> 3
2 Move r2 r1
3 CheckBound r2 "b"
4 Add r3 r2 r2
5 Return r3 #4
)");
}

TEST(Bytecode, APlaceIsFoundAfterTheArguments) {
  EXPECT_EQ(listing("fn f(a, i) { a.b[i].append(len(a)) }"), R"(
0 Length r4 r0 len
1 PlaceField r3 r0 b
2 PlaceIndex r3 r3! r1
3 CallMethod r2 r3 #2 append
4 Return r2 #3
)");
}

}  // namespace
}  // namespace nexa::vm
