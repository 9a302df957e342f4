#include "value/error.h"

#include <algorithm>

#include "value/objects.h"

namespace nexa {
namespace {

bool is_kind_of(std::string_view name, std::string_view ancestor) {
  if (name == ancestor) return true;
  for (const ErrorKind* kind = find_error_kind(name); kind != nullptr; kind = kind->parent) {
    if (kind->name == ancestor) return true;
  }
  return false;
}

}  // namespace

bool Error::matches(std::string_view kind_name) const {
  if (is_stop()) return false;
  if (find_error_kind(kind_name) == &kinds::exception || is_kind_of(kind, kind_name)) return true;
  return std::ranges::any_of(also_matches,
                             [&](const std::string& other) { return is_kind_of(other, kind_name); });
}

void Error::also_match(const ErrorKind& other) {
  if (!is_stop() && !matches(other.name)) also_matches.emplace_back(other.name);
}

Value make_error(std::string_view kind, std::string message) {
  Value error = Value::adopt(Tag::Error, new Error);
  error.as_error().kind = kind;
  error.as_error().message = std::move(message);
  return error;
}

Value make_error(const ErrorKind& kind, std::string message) {
  return make_error(kind.name, std::move(message));
}

Value make_stop(Error::Form form, std::string message) {
  Value stop = make_error("Stop", std::move(message));
  stop.as_error().form = form;
  return stop;
}

void raise(Value error) {
  if (error.as_error().is_stop()) throw Stopping{std::move(error)};
  throw Raised{std::move(error)};
}

void raise_formatted(const ErrorKind& kind, fmt::string_view format, fmt::format_args arguments) {
  raise(make_error(kind, fmt::vformat(format, arguments)));
}

}  // namespace nexa
