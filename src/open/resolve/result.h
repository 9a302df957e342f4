#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

namespace nexa::open {

// How the resolution of one goal stands. Whatever stops it, it keeps its last candidate and evidence.
struct Result {
  // `accepted`, `rejected`, `blocked` or `cancelled`. Empty until it has ended.
  std::string status;
  std::string goal_name;
  Value candidate;
  std::vector<Value> evidence;
  Value policy;
  Value context;
  // Null unless it is accepted.
  Value output_json;
  std::string reason;
  // The reason in words.
  std::string message;
  std::string clarification;
  std::int64_t model_calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;

  void stop(std::string_view as, std::string_view code, std::string_view why) {
    status = as;
    reason = code;
    message = why;
  }
};

Value to_value(const Result& result);

bool is_accepted(const Value& result);

}  // namespace nexa::open
