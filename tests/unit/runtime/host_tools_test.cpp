#include "runtime/host_tools.h"

#include <gtest/gtest.h>

#include "io/standard_console.h"
#include "runtime/invocation.h"
#include "runtime/operator.h"
#include "value/display.h"

namespace nexa::runtime {
namespace {

using journal::Status;

constexpr const char* shop = R"(
tool refund { description: "Pay an order back" }
flow main { return refund("A-17") }
)";

class HostToolsTest : public testing::Test {
 protected:
  HostToolsTest() { platform_.keep_store_in_memory(); }

  void lend(HostTool tool) {
    tool.name = "refund";
    tool.parameters = R"({"type": "object", "properties": {"order": {"type": "string"}}})";
    tools_.add(std::move(tool));
  }

  // Starts the run, or resumes it.
  run::Report go() {
    const StoredReader reader{platform_.working_folder(), {{platform_.working_folder() + "/shop.nx", shop}}};
    const auto program = runtime_.load("shop.nx", {}, reader);
    const auto execution =
        runtime_.start(program, tools_.lend_to(invoke_main(*program, {})), {.id = "run"}, *console_);
    tools_.serve(*execution);
    run::Report report;
    execution->start([&](run::Ending ending) { report = std::move(ending.report); });
    platform_.loop().run_until([&] { return report.status != Status::Running; });
    return report;
  }

  HostTool::Function paying() {
    return immediate([this](const Value& arguments) {
      ++payments_;
      return Value{"paid " + display(member(arguments, "order"))};
    });
  }

  HostTool::Function losing_the_answer() {
    return [this](const Value&, std::string_view, const run::Settle& settle) {
      ++payments_;
      return platform_.loop().defer([settle] { settle(run::Unknown{"the line went dead"}); });
    };
  }

  LocalPlatform platform_;
  Runtime runtime_{platform_};
  std::unique_ptr<io::Console> console_ = io::make_standard_console(platform_.loop());
  HostTools tools_{"the shop"};
  int payments_ = 0;
};

TEST_F(HostToolsTest, AFinishedCallIsNotMadeAgain) {
  lend({.body = paying()});
  EXPECT_EQ(display(go().result), "paid A-17");
  EXPECT_EQ(display(go().result), "paid A-17");
  EXPECT_EQ(payments_, 1);
}

TEST_F(HostToolsTest, AnUnknownOutcomeWaitsForAnOperatorAndThenForItsHost) {
  lend({.body = losing_the_answer()});
  const run::Report waiting = go();
  ASSERT_EQ(waiting.status, Status::OutcomeUnknown);

  Operator{runtime_, "run"}.resolve_as_done(waiting.pending.front(), "found", "");
  EXPECT_THROW(runtime_.resume("run", {}, *console_), Refusal);
  EXPECT_EQ(display(go().result), "found");
  EXPECT_EQ(payments_, 1);
}

TEST_F(HostToolsTest, ReconcileSettlesAnUnknownOutcome) {
  lend({.body = losing_the_answer(),
        .reconcile = immediate([](const Value& arguments) { return member(arguments, "order"); })});
  EXPECT_EQ(display(go().result), "A-17");
  EXPECT_EQ(payments_, 1);
}

}  // namespace
}  // namespace nexa::runtime
