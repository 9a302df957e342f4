#include "providers/failures.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "support/duration.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::providers {
namespace {

constexpr std::size_t excerpt_bytes = 600;
constexpr std::array<std::string_view, 6> passing_codes{"server_error",     "rate_limit_exceeded",
                                                        "rate_limit_error", "api_error",
                                                        "overloaded_error", "timeout_error"};

bool is_passing_status(int status) {
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

bool has_code(const Value& error, std::string_view code) {
  return member_text(error, "code") == code || member_text(error, "type") == code;
}

std::string message_of(const Value& error) {
  if (error.is(Tag::String)) return excerpt(error.text());
  const std::string_view message = member_text(error, "message");
  if (message.empty()) return excerpt(to_json(error, {.allow_nan = true}));
  // OpenRouter's own message is "Provider returned error".
  const Value metadata = member(error, "metadata");
  const std::string_view cause = member_text(metadata, "raw");
  return excerpt(cause.empty() ? std::string{message} : fmt::format("{}: {}", message, cause));
}

std::optional<double> read_number(std::string_view text) {
  const std::optional<Value> number = try_parse_json(text);
  if (!number || !(number->is(Tag::Int) || number->is(Tag::Float))) return std::nullopt;
  constexpr double longest = 1e9;
  return to_double(*number) >= 0 ? std::optional{std::min(to_double(*number), longest)} : std::nullopt;
}

std::optional<double> seconds_until(std::string_view http_date, io::Duration now) {
  std::tm moment{};
  if (::strptime(std::string{http_date}.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &moment) == nullptr) {
    return std::nullopt;
  }
  const double seconds = static_cast<double>(::timegm(&moment)) - in_seconds(now);
  return seconds >= 0 ? std::optional{seconds} : std::nullopt;
}

std::optional<double> retry_after_seconds(const io::Headers& headers, io::Duration now) {
  if (const auto milliseconds = read_number(io::find_header(headers, "retry-after-ms").value_or(""))) {
    return *milliseconds / 1000;
  }
  const std::string_view text = io::find_header(headers, "retry-after").value_or("");
  const std::optional<double> seconds = read_number(text);
  return seconds ? seconds : seconds_until(text, now);
}

}  // namespace

std::string excerpt(std::string_view body) {
  body = trim(body);
  std::string text = repair_utf8(std::string{body.substr(0, excerpt_bytes)});
  std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  return escape_controls(text) + (body.size() > excerpt_bytes ? "..." : "");
}

Failure failure_of_response(const io::HttpResponse& response, io::Duration now) {
  Value body = try_parse_json(response.body).value_or(Value{});
  // Gemini wraps its error in a list.
  if (!items_of(body).empty()) body = body.items().front();
  Value error = member(body, "error");
  if (error.is_null()) error = body;
  const std::string detail = error.is_null() ? excerpt(response.body) : message_of(error);

  Failure failure{.message = fmt::format("HTTP {}{}{}", response.status, detail.empty() ? "" : ": ", detail),
                  .status = response.status,
                  .is_passing = is_passing_status(response.status) && !has_code(error, "insufficient_quota"),
                  .retry_after_seconds = retry_after_seconds(response.headers, now)};
  const auto advice = io::find_header(response.headers, "x-should-retry");
  if (advice == "true" || advice == "false") failure.is_passing = advice == "true";
  return failure;
}

Failure failure_of_error(const Value& error) {
  const Value code = member(error, "code");
  const double number =
      code.is(Tag::Int) ? to_double(code) : read_number(member_text(error, "code")).value_or(0);
  const int status = number >= 400 && number < 600 ? static_cast<int>(number) : 0;
  const bool has_passing_code =
      std::ranges::any_of(passing_codes, [&](std::string_view name) { return has_code(error, name); });
  return {.message = message_of(error),
          .status = status,
          .is_passing = (status != 0 ? is_passing_status(status) : has_passing_code) &&
                        !has_code(error, "insufficient_quota")};
}

Failure failure_of_transport(const io::HttpFailure& failure) {
  using Cause = io::HttpFailure::Cause;
  return {.message = excerpt(failure.message),
          .is_passing = failure.cause == Cause::Connection || failure.cause == Cause::Timeout};
}

}  // namespace nexa::providers
