#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/configuration.h"

// Which model an agent gets, where its requests go, and with which key. Nothing here connects.
namespace nexa::config {

// The model of tier `strong`, `weak` or `super`. Empty if none is configured.
std::string model_of_tier(const Configuration& configuration, std::string_view tier);

// `openai/gpt` is provider `openai` and id `gpt`. A name without a slash has no provider.
struct ModelName {
  explicit ModelName(std::string_view name);

  std::string provider;
  std::string id;
};

// Whether Nexa knows the address of that provider.
bool is_vendor(std::string_view provider);

// Where a key is kept. The key itself is read through the run's secrets, which keeps it out of the journal.
struct KeyPlace {
  // Empty for wherever `secret()` finds it.
  std::string block;
  std::string name;

  // For a message: "OPENAI_API_KEY", "API_KEY in `config local`".
  std::string describe() const;
};

struct Endpoint {
  std::string base_url;
  // The first place that has a key; or, if none has, the best place to put one.
  KeyPlace key;
  bool has_key = false;
  // `MAX_TOKENS_FIELD`: the member of a request that carries the output cap. Empty if it is not set.
  std::string max_tokens_field;
};

// Throws ConfigurationError, saying what to set, if there is no endpoint or a vendor's own lacks its key.
Endpoint choose_endpoint(const Configuration& configuration, const ModelName& model);
Endpoint choose_anthropic_endpoint(const Configuration& configuration);

// For a million tokens.
struct TokenPrices {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
};

// From `PRICES`, by the model's whole name or else its id. Throws ConfigurationError for a malformed entry.
std::optional<TokenPrices> prices_of(const Configuration& configuration, std::string_view model);

}  // namespace nexa::config
