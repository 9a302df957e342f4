#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "config/configuration.h"
#include "io/http.h"

namespace nexa::mcp {

// How to reach one server. It may hold secrets, so it is never stored.
struct ServerSettings {
  struct Secret {
    std::string name;
    std::string value;
  };

  // Empty for a server that is started as a child.
  std::string url;
  io::Headers headers;

  std::vector<std::string> command_line;
  // All of it, as `NAME=value`.
  std::vector<std::string> environment;
  std::string working_folder;

  // For each request.
  io::Duration timeout = std::chrono::seconds{30};
  // Longest first, in case one holds another.
  std::vector<Secret> secrets;
};

bool is_url(std::string_view target);

// `target` is a URL, or the absolute path of a JSON file. Raises a ValueError that quotes no value.
ServerSettings read_settings(const std::string& target, const config::Configuration& configuration);

// Puts `[secret:NAME]` in the place of each secret that the server was given and has said again.
Value without_secrets(const Value& json, const ServerSettings& settings);

}  // namespace nexa::mcp
