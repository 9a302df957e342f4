#include "run/budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "run/payload.h"
#include "value/operators.h"

namespace nexa::run {
namespace {

// A provider's count is clamped, so that no reply can refill the budget or overflow it.
std::int64_t tokens_in(const Value& usage, std::string_view key) {
  constexpr std::int64_t most_tokens = std::int64_t{1} << 40;
  return std::clamp<std::int64_t>(integer_member(usage, key), 0, most_tokens);
}

Value usage_in(const Value& payload) {
  return member(member(payload, "value"), "usage");
}

}  // namespace

void Budget::price_reply(Value& payload, const Metering& metering) {
  const Value usage = usage_in(payload);
  if (!metering.price || usage.is_null()) return;
  const auto count = [&](std::string_view key) { return static_cast<double>(tokens_in(usage, key)); };
  // The input includes both.
  const double input = count("input_tokens");
  const double read = std::min(count("cache_read_tokens"), input);
  const double written = std::min(count("cache_write_tokens"), input - read);
  const Price& price = *metering.price;
  const double cost = ((input - read - written) * price.input) + (read * price.cache_read) +
                      (written * price.cache_write) + (count("output_tokens") * price.output);
  payload.own_map().set("cost", cost / 1e6);
}

void Budget::count_reply(const Value& payload) {
  if (entry_kind_of(payload) != journal::EntryKind::Succeeded || has_flag(payload, "rejected")) return;
  const Value usage = usage_in(payload);
  has_unmeasured_reply_ |= usage.is_null();
  usage_.input_tokens += tokens_in(usage, "input_tokens");
  usage_.output_tokens += tokens_in(usage, "output_tokens");

  const Value cost = member(payload, "cost");
  has_unpriced_reply_ |= !cost.is_number();
  if (cost.is_number()) usage_.cost += to_double(cost);
}

std::optional<std::string> Budget::objection_to(const Metering& request) const {
  if (limits_.max_model_calls && usage_.model_calls >= *limits_.max_model_calls) {
    return fmt::format("the run has made all {} model requests that --max-model-calls allows",
                       *limits_.max_model_calls);
  }
  if (limits_.max_tokens && usage_.tokens() >= *limits_.max_tokens) {
    return fmt::format("the run has used {} tokens, and --max-tokens is {}", usage_.tokens(),
                       *limits_.max_tokens);
  }
  if (limits_.max_cost && !request.price) {
    return fmt::format("--max-cost needs a price for the model `{}`: add it to PRICES in a .nxs file",
                       request.model);
  }
  if (limits_.max_cost && usage_.cost >= *limits_.max_cost) {
    return fmt::format("the run has cost {:.6g}, and --max-cost is {}", usage_.cost, *limits_.max_cost);
  }
  return overrun();
}

std::optional<std::string> Budget::overrun() const {
  if (has_unmeasured_reply_ && (limits_.max_tokens || limits_.max_cost)) {
    return "a reply did not say how many tokens it used, so the budget cannot be kept";
  }
  if (has_unpriced_reply_ && limits_.max_cost) {
    return "an earlier reply had no price, so --max-cost cannot be kept";
  }
  if (limits_.max_tokens && usage_.tokens() > *limits_.max_tokens) {
    return fmt::format("the run has used {} tokens, and --max-tokens is {}", usage_.tokens(),
                       *limits_.max_tokens);
  }
  if (limits_.max_cost && usage_.cost > *limits_.max_cost) {
    return fmt::format("the run has cost {:.6g}, and --max-cost is {}", usage_.cost, *limits_.max_cost);
  }
  return std::nullopt;
}

}  // namespace nexa::run
