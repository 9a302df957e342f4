#include "open/schema/schemas.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "support/invariant.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::open {
namespace {

constexpr auto published = std::to_array<std::string_view>(
    {"program", "check-report", "environment", "artifact", "lock", "evidence", "activity", "patch",
     "approval", "application", "capsule", "migration", "author-protocol", "head", "error"});

// Spells the abbreviations out, and gathers the definitions that it meets.
class Expander {
 public:
  Value document(std::string_view name) {
    Value schema = expand(member(definitions_, name));
    schema.own_map().set("$schema", "https://json-schema.org/draft/2020-12/schema");
    schema.own_map().set("title", name);
    schema.own_map().set("$defs", used_);
    return schema;
  }

 private:
  Value expand(const Value& schema) {
    if (schema.is(Tag::String)) return refer_to(schema.text());
    if (schema.is(Tag::List)) return make_map({{"type", "array"}, {"items", expand(schema.items().front())}});

    Value expanded = schema;
    Map& keywords = expanded.own_map();
    const std::optional<Value> methods = keywords.erase("method");
    for (const auto& [keyword, value] : schema.as_map()) {
      const std::string_view word = keyword.text();
      if (word == "items" || word == "if" || word == "then") keywords.set(keyword, expand(value));
      if (word == "anyOf" || word == "oneOf") keywords.set(keyword, expand_each(value));
      if (word == "properties") describe_object(keywords, value);
    }
    if (!methods) return expanded;
    const bool needs_parameters = !member_items(expanded, "required").empty();
    return make_map(
        {{"properties", make_map({{"method", make_map({{"enum", *methods}})}, {"params", expanded}})},
         {"required", needs_parameters ? make_list({"params"}) : make_list()}});
  }

  Value expand_each(const Value& schemas) {
    std::vector<Value> expanded;
    for (const Value& schema : schemas.items()) expanded.push_back(expand(schema));
    return make_list(std::move(expanded));
  }

  void describe_object(Map& keywords, const Value& properties) {
    const std::vector<std::string> optional = texts_of(keywords.erase("optional").value_or(Value{}));
    Value expanded = make_map();
    std::vector<Value> required;
    for (const auto& [name, schema] : properties.as_map()) {
      expanded.own_map().set(name, expand(schema));
      if (std::ranges::count(optional, name.text()) == 0) required.push_back(name);
    }
    keywords.set("type", "object");
    keywords.set("properties", expanded);
    if (keywords.find_text("required") == nullptr) keywords.set("required", make_list(std::move(required)));
    if (keywords.find_text("additionalProperties") == nullptr) keywords.set("additionalProperties", false);
  }

  Value refer_to(std::string_view name) {
    if (name.ends_with('?')) {
      return make_map(
          {{"anyOf", make_list({refer_to(name.substr(0, name.size() - 1)), make_map({{"type", "null"}})})}});
    }
    const Value definition = member(definitions_, name);
    invariant(definition.is(Tag::Map), "a schema refers only to what is defined");
    if (used_.as_map().find_text(name) == nullptr) {
      Value expanded = expand(definition);
      used_.own_map().set(name, std::move(expanded));
    }
    return make_map({{"$ref", fmt::format("#/$defs/{}", name)}});
  }

  Value definitions_ = parse_json(schema_definitions());
  Value used_ = make_map();
};

}  // namespace

Value find_schema(std::string_view name) {
  if (std::ranges::count(published, name) == 0) {
    fail("schema_unknown", "there is no schema `{}`; the schemas are: {}", repair_utf8(std::string{name}),
         join(published, ", "));
  }
  return Expander{}.document(name);
}

}  // namespace nexa::open
