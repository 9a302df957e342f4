#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/route_pattern.h"
#include "vm/instance.h"
#include "web/encoding.h"

namespace nexa::web {

// One line of a `server` declaration. vm/servers.h explains the fields.
struct Rule {
  std::string path;
  RoutePattern pattern;
  std::string method;
  std::string folder;
  Value code;
  std::string handler;
  std::string type;
  // Null for a handler that is no chain.
  Value chain;

  // Whether the path is this rule's own, or lies below it.
  bool covers(const Segments& segments) const;
  bool is_semantic() const { return method.empty(); }
};

// What answers a request that has passed its guards.
struct Target {
  enum class Kind : std::uint8_t {
    Handler,
    // A model chooses among the semantic routes.
    Choice,
    // A static file, or else 404.
    File,
    BadParameter,
    WrongMethod,
  };

  Kind kind = Kind::File;
  // For Handler: the route, and its path parameters as text.
  const Rule* rule = nullptr;
  Value parameters;
  // For WrongMethod: the value of `Allow`.
  std::string allowed;
};

// One `server` declaration. Each list is in the declared order. The program outlives it.
struct Site {
  std::string name;
  std::uint16_t port = 0;
  // The semantic ones among them.
  std::vector<Rule> routes;
  std::vector<Rule> folders;
  std::vector<Rule> cors;
  std::vector<Rule> middleware;
  std::vector<Rule> auth_guards;

  // `is_file` says that a static folder has something at that path.
  Target resolve(std::string_view method, const Segments& segments, bool has_body, bool is_file) const;
};

std::vector<Site> sites_of(const vm::Instance& instance);

// For a guard that no `server` declares.
Rule rule_for(const std::string& path);

bool any_covers(const std::vector<Rule>& rules, const Segments& segments);

// The value of a path parameter of that kind. Null if the text is no such number.
Value typed_parameter(RoutePattern::Segment::Kind kind, std::string_view text);

// For BadParameter and WrongMethod.
Value refusal_for(const Target& target);

}  // namespace nexa::web
