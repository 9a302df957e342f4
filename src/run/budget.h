#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "run/effect.h"

namespace nexa::run {

// For a whole run, over all its stays in a process.
struct Limits {
  std::optional<double> timeout_seconds;
  std::optional<std::int64_t> max_tokens;
  std::optional<std::int64_t> max_model_calls;
  std::optional<double> max_cost;
};

struct Usage {
  std::int64_t model_calls = 0;
  std::int64_t tool_calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  // Of the replies that had a price.
  double cost = 0;

  std::int64_t tokens() const { return input_tokens + output_tokens; }
};

// What a run has spent. It fails closed: spending that cannot be measured counts as too much.
class Budget {
 public:
  explicit Budget(Limits limits) : limits_{limits} {}

  const Limits& limits() const { return limits_; }
  const Usage& usage() const { return usage_; }

  void count_request() { ++usage_.model_calls; }
  void count_tool_call() { ++usage_.tool_calls; }
  // Adds "cost" to the payload of a reply, so that replay needs no prices.
  static void price_reply(Value& payload, const Metering& metering);
  void count_reply(const Value& payload);

  // Why this request may not start, if so.
  std::optional<std::string> objection_to(const Metering& request) const;
  // Why the run may not go on at all, if so.
  std::optional<std::string> overrun() const;

 private:
  Limits limits_;
  Usage usage_;
  bool has_unmeasured_reply_ = false;
  bool has_unpriced_reply_ = false;
};

}  // namespace nexa::run
