#include "syntax/route_pattern.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace nexa {
namespace {

using Segment = RoutePattern::Segment;

// Gives the flaw, if there is one.
std::string add_segment(std::vector<Segment>& segments, std::string_view text) {
  if (text.find_first_of("{}") == std::string_view::npos) {
    segments.push_back({.text = std::string{text}});
    return {};
  }
  const std::string_view inside = text.substr(1, text.size() - 2);
  const std::string_view name = trim(cut(inside, ":").first);
  if (!text.starts_with('{') || !text.ends_with('}') || name.empty() ||
      inside.find_first_of("{}") != std::string_view::npos) {
    return fmt::format("`{}` is no parameter: one fills a whole segment, as in `/orders/{{id}}`", text);
  }
  const auto is_namesake = [&](const Segment& other) {
    return other.kind != Segment::Kind::Literal && other.text == name;
  };
  if (std::ranges::any_of(segments, is_namesake)) return fmt::format("the path has `{}` twice", name);

  const std::string type = to_lower(trim(cut(inside, ":").second));
  Segment segment{Segment::Kind::Text, std::string{name}};
  if (type == "int") {
    segment.kind = Segment::Kind::Int;
  } else if (type == "float") {
    segment.kind = Segment::Kind::Float;
  } else if (!type.empty() && type != "str" && type != "string") {
    return fmt::format("a path parameter is a `str`, an `int` or a `float`, not `{}`", type);
  }
  segments.push_back(std::move(segment));
  return {};
}

}  // namespace

RoutePattern parse_route_pattern(std::string_view text) {
  RoutePattern pattern;
  for (const std::string_view part : split(text, "/")) {
    if (!part.empty() && pattern.flaw.empty()) pattern.flaw = add_segment(pattern.segments, part);
  }
  return pattern;
}

std::string join_route(std::string_view prefix, std::string_view path) {
  while (prefix.ends_with('/')) prefix.remove_suffix(1);
  while (path.starts_with('/')) path.remove_prefix(1);
  return path.empty() && !prefix.empty() ? std::string{prefix} : fmt::format("{}/{}", prefix, path);
}

}  // namespace nexa
