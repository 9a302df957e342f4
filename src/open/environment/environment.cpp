#include "open/environment/environment.h"

#include <algorithm>
#include <array>
#include <set>

#include "io/addresses.h"
#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/base/fields.h"
#include "open/source/types.h"
#include "support/text.h"

namespace nexa::open {
namespace {

constexpr std::string_view invalid = "environment_invalid";
constexpr std::size_t largest_file_bytes = std::size_t{64} << 20U;
constexpr std::size_t longest_argv = 32;
constexpr std::string_view endpoint_dependency = "provider.endpoint";
constexpr std::array<std::string_view, 5> reserved_dependencies{endpoint_dependency, "goal", "environment",
                                                                "input", "executor"};

std::string read_image(const Fields& file) {
  const std::optional<std::string> image = file.text_or_null("image");
  if (!image) return {};
  const auto [name, digest] = cut(*image, "@sha256:");
  if (name.empty() || name.find_first_of("@ \t\r\n") != std::string_view::npos || !is_digest(digest))
    file.refuse("image", "must be `NAME@sha256:` and 64 lower-case hex digits");
  return *image;
}

std::string read_variable_name(const Fields& fields, std::string_view key, std::string_view fallback) {
  std::string name = fields.name(key, fallback);
  if (name.front() < 'A' || name.front() > 'Z' ||
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos) {
    fields.refuse(key, "must be the name of a variable, in capitals");
  }
  return name;
}

bool is_safe_endpoint(std::string_view url) {
  const auto is_odd = [](char byte) {
    return byte <= ' ' || byte > '~' || std::string_view{"?#\\"}.find(byte) != std::string_view::npos;
  };
  const auto [scheme, rest] = cut(url, "://");
  const std::string_view authority = cut(rest, "/").first;
  const std::string_view host =
      authority.starts_with('[') ? authority.substr(0, authority.find(']') + 1) : cut(authority, ":").first;
  if (host.empty() || authority.find('@') != std::string_view::npos || std::ranges::any_of(url, is_odd))
    return false;
  return to_lower(scheme) == "https" || (to_lower(scheme) == "http" && io::is_loopback(std::string{host}));
}

std::string read_endpoint(const std::string& name, const config::Environment& variables) {
  const auto found = variables.find(name);
  std::string_view url = found == variables.end() ? std::string_view{} : trim(found->second);
  if (url.empty()) fail("endpoint_unavailable", "the environment has a provider, so set {} to its URL", name);
  while (url.ends_with('/')) url.remove_suffix(1);
  if (!is_safe_endpoint(url)) {
    fail("endpoint_invalid", "{} must be an https URL, or http on loopback, with no user, query or fragment",
         name);
  }
  return std::string{url};
}

ProviderSettings read_provider(const Fields& file) {
  const Fields fields =
      file.object("provider", {"protocol", "api_key_env", "base_url_env", "enable_thinking"});
  if (fields.text("protocol", "chat") != "chat") fields.refuse("protocol", "must be `chat`");
  ProviderSettings provider;
  provider.api_key_env = read_variable_name(fields, "api_key_env", provider.api_key_env);
  provider.base_url_env = read_variable_name(fields, "base_url_env", provider.base_url_env);
  if (!fields.any("enable_thinking").is_null())
    provider.enable_thinking = fields.flag("enable_thinking", false);
  return provider;
}

// Each of these two gives the case with its defaults filled in.

Value read_output_case(const Fields& fields, Check& check) {
  const OutputCase& added = check.output_cases.emplace_back(
      OutputCase{fields.json("input_json", "{}"), canonical_json(fields.json("expected_json"))});
  if (!added.input.is(Tag::Map)) fields.refuse("input_json", "must hold a JSON object");
  return make_map({{"input", added.input}, {"expected", added.expected}});
}

Value read_repository_case(const Fields& fields, Check& check) {
  RepositoryCase& added = check.repository_cases.emplace_back();
  added.argv = fields.texts("argv");
  const auto has_nul = [](const std::string& word) { return word.find('\0') != std::string::npos; };
  if (added.argv.empty() || added.argv.size() > longest_argv || std::ranges::any_of(added.argv, has_nul))
    fields.refuse("argv", fmt::format("must be 1 to {} strings, without NUL", longest_argv));
  added.input_text = fields.text("input_text", "");
  added.expected_output = fields.text("expected_output");
  added.expected_exit = fields.integer("expected_exit", 0, 0, 255);
  return make_map({{"argv", make_text_list(added.argv)},
                   {"input_text", added.input_text},
                   {"expected_output", added.expected_output},
                   {"expected_exit", added.expected_exit}});
}

Check read_check(const Fields& fields) {
  Check check{.name = fields.name("name")};
  std::vector<Value> cases;
  for (const Value& given : fields.list("cases")) {
    const std::size_t index = cases.size();
    cases.push_back(
        member(given, "argv").is_null()
            ? read_output_case(fields.item("cases", index, {"input_json", "expected_json"}), check)
            : read_repository_case(
                  fields.item("cases", index, {"argv", "input_text", "expected_output", "expected_exit"}),
                  check));
  }
  if (check.output_cases.empty() == check.repository_cases.empty())
    fields.refuse("cases", "must have at least one case, and all of one kind");
  check.digest = digest_of(make_map({{"name", check.name}, {"cases", make_list(std::move(cases))}}));
  return check;
}

std::vector<Check> read_checks(const Fields& file) {
  std::vector<Check> checks;
  std::set<std::string> names;
  while (checks.size() < file.list("checks").size()) {
    const Fields fields = file.item("checks", checks.size(), {"name", "cases"});
    checks.push_back(read_check(fields));
    if (!names.insert(checks.back().name).second) fields.refuse("name", "is that of an earlier check");
  }
  return checks;
}

std::vector<Dependency> read_dependencies(const Fields& file) {
  std::vector<Dependency> dependencies;
  std::set<std::string> names;
  while (dependencies.size() < file.list("dependencies").size()) {
    const Fields fields = file.item("dependencies", dependencies.size(), {"name", "digest"});
    const std::string name = fields.name("name");
    if (std::ranges::count(reserved_dependencies, name) > 0)
      fail("reserved_dependency", "a dependency may not be named any of: {}",
           join(reserved_dependencies, ", "));
    if (!names.insert(name).second) fields.refuse("name", "is that of an earlier dependency");
    dependencies.push_back({name, fields.name("digest")});
  }
  return dependencies;
}

std::vector<std::string> read_capabilities(const Fields& file) {
  const std::vector<std::string> given = file.texts("capabilities");
  for (const std::string& capability : given) {
    if (std::ranges::count(capability_names, capability) == 0)
      file.refuse("capabilities", "may list only " + join(capability_names, ", "));
  }
  const std::set<std::string> sorted{given.begin(), given.end()};
  return {sorted.begin(), sorted.end()};
}

ExecutionLimits read_limits(const Fields& file) {
  const Fields fields = file.object("limits", {"memory_mb", "pids", "seconds", "output_bytes", "fuel"});
  const ExecutionLimits usual;
  return {.memory_mb = fields.integer("memory_mb", usual.memory_mb, 1, 1 << 20),
          .pids = fields.integer("pids", usual.pids, 1, 1 << 16),
          .seconds = fields.seconds("seconds", usual.seconds, 3600),
          .output_bytes = fields.integer("output_bytes", usual.output_bytes, 1, 64 << 20),
          .fuel = fields.integer("fuel", usual.fuel, 1, 1'000'000'000'000'000)};
}

// Locks and evidence hold its digest: a later field belongs here only when it is not at its default.
Value meaning_of(const Environment& environment) {
  Value checks = make_map();
  for (const Check& check : environment.checks) checks.own_map().set(check.name, check.digest);
  Value provider;
  if (const auto& given = environment.provider) {
    provider = make_map(
        {{"api_key_env", given->api_key_env},
         {"base_url_env", given->base_url_env},
         {"enable_thinking", given->enable_thinking ? Value{given->enable_thinking == true} : Value{}}});
  }
  const ExecutionLimits& limits = environment.limits;
  return make_map({{"image", environment.image},
                   {"model", environment.model},
                   {"model_pinned", environment.model_pinned},
                   {"allow_model", environment.allow_model},
                   {"provider", provider},
                   {"checks", checks},
                   {"dependencies", to_value(environment.dependencies)},
                   {"capabilities", make_text_list(environment.capabilities)},
                   {"executor", environment.executor},
                   {"python", environment.python},
                   {"limits", make_list({limits.memory_mb, limits.pids, limits.seconds, limits.output_bytes,
                                         limits.fuel})}});
}

}  // namespace

const Check* Environment::find_check(std::string_view name) const {
  const auto found = std::ranges::find(checks, name, &Check::name);
  return found == checks.end() ? nullptr : &*found;
}

bool Environment::allows(std::string_view capability) const {
  return std::ranges::find(capabilities, capability) != capabilities.end();
}

Environment load_environment(const std::string& path, const config::Environment& variables) {
  const Fields file{read_json_file(path, invalid, largest_file_bytes),
                    invalid,
                    path + ":",
                    {"image", "model", "model_pinned", "allow_model", "provider", "checks", "dependencies",
                     "capabilities", "executor", "python", "limits"}};
  Environment environment;
  environment.path = path;
  environment.image = read_image(file);
  environment.model = file.name("model", environment.model);
  environment.model_pinned = file.flag("model_pinned", false);
  environment.allow_model = file.flag("allow_model", false);
  environment.checks = read_checks(file);
  environment.dependencies = read_dependencies(file);
  if (file.has("capabilities")) environment.capabilities = read_capabilities(file);
  environment.executor = file.text("executor", environment.executor);
  if (environment.executor != "bwrap" && environment.executor != "oci")
    file.refuse("executor", "must be `bwrap` or `oci`");
  environment.python = file.text("python", environment.python);
  if (!environment.python.starts_with('/') || environment.python.find('\0') != std::string::npos)
    file.refuse("python", "must be an absolute path");
  if (file.has("limits")) environment.limits = read_limits(file);

  if (!file.any("provider").is_null()) {
    ProviderSettings& provider = environment.provider.emplace(read_provider(file));
    provider.base_url = read_endpoint(provider.base_url_env, variables);
    environment.dependencies.push_back({std::string{endpoint_dependency}, digest_of(provider.base_url)});
  }
  environment.digest = digest_of(meaning_of(environment));
  return environment;
}

Value to_value(const std::vector<Dependency>& dependencies) {
  Value list = make_list();
  for (const auto& [name, digest] : dependencies)
    list.own_items().push_back(make_map({{"name", name}, {"digest", digest}}));
  return list;
}

std::vector<Dependency> to_dependencies(const Value& list) {
  std::vector<Dependency> dependencies;
  if (!list.is(Tag::List)) return dependencies;
  for (const Value& item : list.items())
    dependencies.push_back(
        {std::string{member_text(item, "name")}, std::string{member_text(item, "digest")}});
  return dependencies;
}

}  // namespace nexa::open
