#include "jobs/settings.h"

#include <algorithm>
#include <array>

#include "run/waits.h"
#include "support/duration.h"
#include "support/text.h"
#include "value/display.h"
#include "value/json.h"

namespace nexa::jobs {
namespace {

constexpr auto option_names =
    std::to_array<std::string_view>({"priority", "timeout", "unique", "unique_duration", "expires_in"});

// In a setting, `"30"` and `"true"` mean 30 and true.
Value unquoted(const Value& value) {
  if (!value.is(Tag::String)) return value;
  const Value parsed = try_parse_json(value.text()).value_or(value);
  return parsed.is_number() || parsed.is(Tag::Bool) ? parsed : value;
}

journal::Priority read_priority(const Value& value) {
  const auto priority = value.is(Tag::String) ? parse_priority(to_lower(value.text())) : std::nullopt;
  if (!priority)
    raise(kinds::value, "`priority` must be critical, high, normal or low, not {}", abbreviate(value));
  return *priority;
}

std::int64_t read_retries(const Value& value) {
  if (!value.is(Tag::Int) || value.as_int() < 0)
    raise(kinds::value, "`retry` must be a whole number from 0 up, not {}", abbreviate(value));
  return value.as_int();
}

double read_timeout(const Value& value) {
  const io::Duration timeout = read_duration(value, "`timeout`");
  if (timeout == io::Duration::zero()) raise(kinds::value, "`timeout` must be more than 0");
  return in_seconds(timeout);
}

Backoff read_backoff(const Value& value) {
  const std::string_view name = value.is(Tag::String) ? value.text() : std::string_view{};
  if (name == "exponential") return {.first_seconds = 1, .factor = 2};
  if (name == "linear") return {.first_seconds = 0, .step_seconds = 10, .factor = 1};
  if (name == "constant") return {.first_seconds = 10, .factor = 1};
  const io::Duration wait = read_duration(value, "`backoff`, unless it is exponential, linear or constant,");
  return {.first_seconds = in_seconds(wait), .factor = 1};
}

void read_uniqueness(const Value& value, Settings& settings) {
  const std::string_view text = value.is(Tag::String) ? trim(value.text()) : std::string_view{};
  if (value.is(Tag::Bool) || text == "args" || text == "off") {
    settings.is_unique = value.is(Tag::Bool) ? value.as_bool() : text == "args";
    return;
  }
  const auto [subject, window] = cut(text, " for ");
  if (subject != "args")
    raise(kinds::value, R"(`unique` must be true, false or like "args for 1h", not {})", abbreviate(value));
  settings.is_unique = true;
  settings.unique_for = read_duration(trim(window), "the time in `unique`");
}

void apply(const Value& map, Settings& settings) {
  const auto given = [&](std::string_view name, const auto& take) {
    if (const Value value = member(map, name); !value.is_null()) take(unquoted(value));
  };
  given("priority", [&](const Value& value) { settings.priority = read_priority(value); });
  given("retry", [&](const Value& value) { settings.max_retries = read_retries(value); });
  given("timeout", [&](const Value& value) { settings.timeout_seconds = read_timeout(value); });
  given("backoff", [&](const Value& value) { settings.backoff = read_backoff(value); });
  given("unique", [&](const Value& value) { read_uniqueness(value, settings); });
  given("unique_duration",
        [&](const Value& value) { settings.unique_for = read_duration(value, "`unique_duration`"); });
  given("expires_in",
        [&](const Value& value) { settings.expires_in = read_duration(value, "`expires_in`"); });
}

}  // namespace

io::Duration read_duration(const Value& value, std::string_view what) {
  const std::optional<double> seconds = value.is(Tag::String) ? parse_seconds(value.text()) : std::nullopt;
  return run::to_duration(seconds ? Value{*seconds} : unquoted(value), what);
}

Settings read_settings(const Value& declared, const Value& options) {
  for (const auto& [name, value] : options.as_map()) {
    if (!name.is(Tag::String) || std::ranges::count(option_names, name.text()) == 0)
      raise(kinds::value, "a job has no option {}; there are {}", abbreviate(name), join(option_names, ", "));
  }
  Settings settings;
  apply(declared, settings);
  apply(options, settings);
  return settings;
}

}  // namespace nexa::jobs
