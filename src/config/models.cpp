#include "config/models.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::config {
namespace {

struct Vendor {
  std::string_view provider;
  std::string_view base_url;
  bool needs_key = true;
};

constexpr std::array vendors{
    Vendor{"openai", "https://api.openai.com/v1"},
    Vendor{"ollama", "http://127.0.0.1:11434/v1", false},
    Vendor{"deepseek", "https://api.deepseek.com/v1"},
    Vendor{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai"},
    Vendor{"openrouter", "https://openrouter.ai/api/v1"},
};
constexpr Vendor anthropic{"anthropic", "https://api.anthropic.com"};

// An empty setting counts as a missing one.
std::string text_of(const Value& setting) {
  return setting.is_null() ? std::string{} : std::string{trim(display(setting))};
}

// `OPENAI_API_KEY` for `openai` and `API_KEY`.
std::string variable_of(std::string_view provider, std::string_view suffix) {
  if (provider.empty()) return std::string{suffix};
  return fmt::format("{}_{}", replace_all(to_upper(provider), "-", "_"), suffix);
}

// In a file, a map may be a map; in the environment it is JSON. Likewise a number may be text.
Value as_data(const Value& setting) {
  return setting.is(Tag::String) ? try_parse_json(setting.text()).value_or(setting) : setting;
}

Endpoint with_first_key(const Configuration& configuration, std::string url,
                        const std::vector<KeyPlace>& places) {
  const auto found = std::ranges::find_if(places, [&](const KeyPlace& place) {
    const Value key = place.block.empty() ? configuration.setting(place.name)
                                          : configuration.setting_in(place.block, place.name);
    return !text_of(key).empty();
  });
  const bool has_key = found != places.end();
  Value field = configuration.setting_in(places.front().block, "MAX_TOKENS_FIELD");
  if (field.is_null()) field = configuration.setting("MAX_TOKENS_FIELD");
  return {std::move(url), has_key ? *found : places.front(), has_key, text_of(field)};
}

Endpoint endpoint_of(const Configuration& configuration, const Vendor& vendor) {
  const std::string key = variable_of(vendor.provider, "API_KEY");
  Endpoint endpoint = with_first_key(configuration, std::string{vendor.base_url}, {{"", key}});
  if (vendor.needs_key && !endpoint.has_key) {
    throw ConfigurationError{fmt::format("`{}/` models need a key: set {} in the environment or a .nxs file",
                                         vendor.provider, key)};
  }
  return endpoint;
}

}  // namespace

std::string model_of_tier(const Configuration& configuration, std::string_view tier) {
  for (const std::string& block : {configuration.active_block(), std::string{"default"}}) {
    const Value models = configuration.setting_in(block, "MODEL_NAME");
    std::string model = text_of(models.is(Tag::Map) ? member(models, tier) : models);
    if (!model.empty()) return model;
  }
  if (tier != "strong") return model_of_tier(configuration, "strong");
  return text_of(configuration.setting("NEXA_MODEL"));
}

ModelName::ModelName(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash != std::string_view::npos) provider = name.substr(0, slash);
  id = slash == std::string_view::npos ? name : name.substr(slash + 1);
}

bool is_vendor(std::string_view provider) {
  return provider == anthropic.provider || std::ranges::count(vendors, provider, &Vendor::provider) > 0;
}

std::string KeyPlace::describe() const {
  return block.empty() ? name : fmt::format("{} in `config {}`", name, block);
}

Endpoint choose_endpoint(const Configuration& configuration, const ModelName& model) {
  const KeyPlace shared_key{"", "API_KEY"};
  const KeyPlace own_key{"", variable_of(model.provider, "API_KEY")};
  for (const std::string& block : {configuration.active_block(), model.provider}) {
    std::string url = text_of(configuration.setting_in(block, "BASE_URL"));
    if (url.empty()) continue;
    return with_first_key(configuration, std::move(url), {{block, "API_KEY"}, shared_key, own_key});
  }
  const std::string own_url = variable_of(model.provider, "BASE_URL");
  for (const std::string& variable : {own_url, std::string{"BASE_URL"}}) {
    std::string url = text_of(configuration.setting(variable));
    if (!url.empty()) return with_first_key(configuration, std::move(url), {own_key, shared_key});
  }
  if (std::string url = text_of(configuration.setting("OPENAI_BASE_URL")); !url.empty()) {
    return with_first_key(configuration, std::move(url), {{"", "OPENAI_API_KEY"}});
  }
  const auto* vendor = std::ranges::find(vendors, model.provider, &Vendor::provider);
  if (vendor != vendors.end()) return endpoint_of(configuration, *vendor);
  throw ConfigurationError{
      fmt::format("there is no endpoint for this model: set {}, or start its name with openai/, anthropic/, "
                  "ollama/, deepseek/, gemini/ or openrouter/",
                  own_url)};
}

Endpoint choose_anthropic_endpoint(const Configuration& configuration) {
  std::string url = text_of(configuration.setting("ANTHROPIC_BASE_URL"));
  if (url.empty()) return endpoint_of(configuration, anthropic);
  return with_first_key(configuration, std::move(url), {{"", "ANTHROPIC_API_KEY"}});
}

std::optional<TokenPrices> prices_of(const Configuration& configuration, std::string_view model) {
  const Value prices = as_data(configuration.setting("PRICES"));
  Value entry = member(prices, model);
  if (entry.is_null()) entry = member(prices, ModelName{model}.id);
  if (entry.is_null()) return std::nullopt;
  const auto price = [&](std::string_view side) {
    const Value number = as_data(member(entry, side));
    if (number.is_number() && to_double(number) >= 0) return to_double(number);
    throw ConfigurationError{fmt::format(
        "PRICES needs a number from 0 up as \"{}\" of `{}`: the price of a million tokens", side, model)};
  };
  const auto price_of_input = [&](std::string_view side) {
    return price(member(entry, side).is_null() ? "input" : side);
  };
  return TokenPrices{price("input"), price("output"), price_of_input("cache_read"),
                     price_of_input("cache_write")};
}

}  // namespace nexa::config
