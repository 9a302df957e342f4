#include "mcp/server_settings.h"

#include <algorithm>
#include <array>

#include "io/files.h"
#include "run/secrets.h"
#include "run/waits.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::mcp {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{16} << 20U;
// A shorter value would turn up in ordinary text.
constexpr std::size_t shortest_secret = 8;
constexpr std::array inherited_variables{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"};

bool names_secret(std::string_view name) {
  const std::string capitals = to_upper(name);
  return run::is_secret_name(name) || capitals.ends_with("AUTHORIZATION") || capitals.ends_with("AUTH") ||
         capitals == "COOKIE";
}

// Empty unless the text is a URL that has one.
std::string_view password_in(std::string_view text) {
  const std::string_view authority = cut(cut(text, "://").second, "/").first;
  const std::size_t end = authority.rfind('@');
  return end == std::string_view::npos ? std::string_view{} : cut(authority.substr(0, end), ":").second;
}

Value only_entry(const std::string& path) {
  Value document;
  try {
    document = parse_json(io::read_file(path, max_file_bytes));
  } catch (const io::FileError& failure) {
    raise(kinds::value, "{}", repair_utf8(failure.what()));
  }
  const Value servers = member(document, "mcpServers");
  if (servers.is_null() && member(document, "tools").is_sequence()) {
    raise(kinds::value, "the file has only the schemas of `tools`; running them takes `mcpServers`");
  }
  const std::size_t count = servers.is(Tag::Map) ? servers.as_map().size() : 0;
  if (count != 1) raise(kinds::value, "`mcpServers` must have exactly one entry, but has {}", count);
  return servers.as_map().begin()->value;
}

class EntryReader {
 public:
  EntryReader(Value entry, const config::Configuration& configuration)
      : entry_{std::move(entry)}, configuration_{configuration} {}

  ServerSettings read(const std::string& folder) && {
    if (member(entry_, "url").is_null() == member(entry_, "command").is_null()) {
      raise(kinds::value, "the entry of `mcpServers` needs either `url` or `command`");
    }
    member(entry_, "url").is_null() ? read_child(folder) : read_remote();
    if (const Value seconds = member(entry_, "timeout"); !seconds.is_null()) {
      if (!seconds.is_number() || to_double(seconds) <= 0)
        raise(kinds::value, "`timeout` must be a number of seconds above 0");
      settings_.timeout = run::to_duration(to_double(seconds), "timeout");
    }
    std::ranges::sort(settings_.secrets, std::greater{}, [](const auto& one) { return one.value.size(); });
    return std::move(settings_);
  }

 private:
  void read_remote() {
    settings_.url = text_of("url", member(entry_, "url"));
    if (!is_url(settings_.url)) raise(kinds::value, "`url` must start with http:// or https://");
    settings_.headers = pairs_of("headers");
  }

  void read_child(const std::string& folder) {
    settings_.command_line = {text_of("command", member(entry_, "command"))};
    if (const Value arguments = member(entry_, "args"); !arguments.is_null()) {
      if (!arguments.is_sequence()) raise(kinds::value, "`args` must be a list");
      for (const Value& word : arguments.items()) settings_.command_line.push_back(text_of("args", word));
    }

    config::Environment variables;
    for (const char* name : inherited_variables) {
      if (auto value = configuration_.variable(name)) variables[name] = std::move(*value);
    }
    for (auto& [name, value] : pairs_of("env")) variables[name] = std::move(value);
    for (const auto& [name, value] : variables)
      settings_.environment.push_back(fmt::format("{}={}", name, value));

    const Value given = member(entry_, "cwd");
    const std::string start = given.is_null() ? "." : text_of("cwd", given);
    settings_.working_folder = start.starts_with('/') ? start : fmt::format("{}/{}", folder, start);
  }

  io::Headers pairs_of(std::string_view field) {
    const Value map = member(entry_, field);
    if (map.is_null()) return {};
    if (!map.is(Tag::Map)) raise(kinds::value, "`{}` must be an object", field);
    io::Headers pairs;
    for (const auto& [name, value] : map.as_map())
      pairs.emplace_back(name.text(), text_of(name.text(), value));
    return pairs;
  }

  std::string text_of(std::string_view name, const Value& value) {
    if (!value.is(Tag::String) && !value.is_number()) raise(kinds::value, "`{}` takes only strings", name);
    std::string text = expand(display(value));
    note(name, text);
    return text;
  }

  // `${NAME}` is looked up as `secret("NAME")` would, so that the file need not hold a key.
  std::string expand(std::string_view text) {
    std::string expanded;
    while (true) {
      const auto [before, rest] = cut(text, "${");
      const auto [name, after] = cut(rest, "}");
      if (name.size() == rest.size()) return expanded.append(text);
      const Value setting = configuration_.setting(name);
      if (setting.is_null()) raise(kinds::value, "the file uses `${{{}}}`, which is not set", name);
      note(name, display(setting));
      expanded.append(before).append(display(setting));
      text = after;
    }
  }

  void note(std::string_view name, std::string_view value) {
    const auto keep = [&](std::string_view secret) {
      if (secret.size() >= shortest_secret)
        settings_.secrets.push_back({std::string{name}, std::string{secret}});
    };
    keep(password_in(value));
    if (!names_secret(name)) return;
    keep(value);
    // The token of `Bearer TOKEN`.
    keep(cut(value, " ").second);
  }

  Value entry_;
  const config::Configuration& configuration_;
  ServerSettings settings_;
};

}  // namespace

bool is_url(std::string_view target) {
  return target.starts_with("http://") || target.starts_with("https://");
}

ServerSettings read_settings(const std::string& target, const config::Configuration& configuration) {
  if (is_url(target)) return {.url = target};
  return EntryReader{only_entry(target), configuration}.read(io::folder_of(target));
}

Value without_secrets(const Value& json, const ServerSettings& settings) {
  if (settings.secrets.empty()) return json;
  if (json.is(Tag::String)) {
    std::string text{json.text()};
    for (const auto& [name, value] : settings.secrets)
      text = replace_all(text, value, fmt::format("[secret:{}]", name));
    return text;
  }
  if (json.is_sequence()) {
    Value list = make_list();
    for (const Value& item : json.items()) list.own_items().push_back(without_secrets(item, settings));
    return list;
  }
  if (!json.is(Tag::Map)) return json;
  Value map = make_map();
  for (const auto& [key, item] : json.as_map())
    map.own_map().set(without_secrets(key, settings), without_secrets(item, settings));
  return map;
}

}  // namespace nexa::mcp
