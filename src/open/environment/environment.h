#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/configuration.h"
#include "open/execute/executor.h"
#include "value/objects.h"

// The environment file: the model, the frozen checks, and what a candidate may use.
namespace nexa::open {

struct OutputCase {
  // A map.
  Value input;
  // Canonical JSON. It never reaches a candidate or a model.
  std::string expected;
};

struct RepositoryCase {
  std::vector<std::string> argv;
  std::string input_text;
  // Neither ever reaches a sandbox or a model.
  std::string expected_output;
  std::int64_t expected_exit = 0;
};

// It has cases of just one kind.
struct Check {
  std::string name;
  std::vector<OutputCase> output_cases;
  std::vector<RepositoryCase> repository_cases;
  std::string digest;
};

struct ProviderSettings {
  std::string api_key_env = "OPENAI_API_KEY";
  std::string base_url_env = "OPENAI_BASE_URL";
  std::optional<bool> enable_thinking;
  // What that variable holds.
  std::string base_url;
};

struct Dependency {
  std::string name;
  std::string digest;

  bool operator==(const Dependency&) const = default;
};

struct Environment {
  // Empty if there is none.
  std::string image;
  std::string model = "unconfigured";
  bool model_pinned = false;
  bool allow_model = false;
  std::optional<ProviderSettings> provider;
  std::vector<Check> checks;
  // With `provider.endpoint`, if there is a provider.
  std::vector<Dependency> dependencies;
  std::vector<std::string> capabilities{"repo.read", "sandbox.exec", "sandbox.write"};
  // `bwrap` or `oci`.
  std::string executor = "bwrap";
  std::string python{default_python};
  ExecutionLimits limits;

  // Of the file. Absolute. A sandbox must not see it.
  std::string path;
  // Of what the file means, so its layout and spelling out a default change nothing.
  std::string digest;

  // Null if there is none.
  const Check* find_check(std::string_view name) const;
  bool allows(std::string_view capability) const;
};

// `path` is absolute. Fails with `environment_invalid`, `reserved_dependency`, `endpoint_unavailable` or
// `endpoint_invalid`. No message quotes a value.
Environment load_environment(const std::string& path, const config::Environment& variables);

// A list of `{name, digest}`.
Value to_value(const std::vector<Dependency>& dependencies);
std::vector<Dependency> to_dependencies(const Value& list);

}  // namespace nexa::open
