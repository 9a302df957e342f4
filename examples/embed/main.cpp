// Runs shop.nx with a tool written in C++. However often it is started, no order is paid twice.
#include <iostream>

#include "runtime/engine.h"
#include "value/display.h"

namespace {

nexa::Value refund(const nexa::Value& arguments) {
  std::cout << "paying back " << nexa::display(nexa::member(arguments, "order")) << '\n' << std::flush;
  return "paid back";
}

}  // namespace

int main() try {
  nexa::runtime::Engine engine{"the shop"};
  engine.add_tool({.name = "refund",
                   .parameters = R"({"type": "object", "properties": {"order": {"type": "string"}}})",
                   .body = nexa::runtime::immediate(refund)});

  const nexa::run::Report report = engine.run("shop.nx", {.id = "refunds"});
  const bool is_done = report.status == nexa::journal::Status::Completed;
  std::cout << (is_done ? nexa::display(report.result) : name_of(report.status)) << '\n';
  return is_done ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
