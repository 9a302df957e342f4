#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

// A checked `language "3.0"` program. It is plain data, and `to_value` gives the form that users see.
namespace nexa::open {

inline constexpr std::string_view language_version = "3.0";

struct TypedName {
  std::string name;
  std::string type;
};

struct Implementation {
  // `value`, `python` or `nexa`.
  std::string kind;
  // For a `value`, canonical JSON.
  std::string body;

  bool operator==(const Implementation&) const = default;
};

struct Goal {
  std::string name;
  std::vector<TypedName> parameters;
  std::string return_type;
  std::string intent;
  // `build` or `runtime`.
  std::string stage = "build";
  std::vector<std::string> context;
  std::vector<std::string> capabilities;
  std::vector<std::string> checks;
  std::vector<std::string> reviews;
  std::vector<std::string> depends_on;
  // Nothing if the goal is open.
  std::optional<Implementation> implementation;
  // It says `implementation open nexa`.
  bool asks_for_nexa = false;
  Value span;

  bool is_built() const { return stage == "build"; }
  bool has_capability(std::string_view capability) const;
};

struct Handler {
  std::string event;
  std::string parameter;
  std::string goal;
  std::string result;
  std::string repository;
  Value span;
};

struct Program {
  std::string name;
  std::vector<TypedName> parameters;
  std::string environment = "developer";
  std::string sandbox = "repository_image";
  std::string acceptance = "repo_maintenance";
  std::vector<Goal> goals;
  std::vector<Handler> handlers;

  // Null if there is none.
  const Goal* find_goal(std::string_view goal_name) const;
  // The names of the open goals.
  std::vector<std::string> obligations() const;
  // These goals and all that they depend on: in the order given, but each after its dependencies.
  std::vector<const Goal*> in_order(const std::vector<const Goal*>& wanted) const;
};

Value to_value(const Implementation& implementation);
Value to_value(const Goal& goal);
Value to_value(const Program& program);
// These read leniently.
Implementation to_implementation(const Value& value);
Goal to_goal(const Value& value);
Program to_program(const Value& value);

// Both leave the spans out, so layout and comments never matter.
std::string digest_of(const Goal& goal);
std::string digest_of(const Program& program);

}  // namespace nexa::open
