#include "open/base/canonical.h"

#include "io/digest.h"
#include "providers/message.h"
#include "value/json.h"

namespace nexa::open {

std::string canonical_json(const Value& value) {
  return to_json(value, {.sort_keys = true});
}

std::string digest_of(const Value& value) {
  return io::sha256_hex(canonical_json(value));
}

bool is_digest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<Value> try_parse_data(std::string_view text) {
  std::optional<Value> value = try_parse_json(text);
  return value && providers::can_be_sent(*value) ? value : std::nullopt;
}

Value make_versioned(std::initializer_list<Map::Item> members) {
  Value map = make_map({{"schema_version", 1}});
  for (const auto& [key, value] : members) map.own_map().set(key, value);
  return map;
}

Value make_text_list(const std::vector<std::string>& texts) {
  return make_list({texts.begin(), texts.end()});
}

std::vector<std::string> texts_of(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& item : providers::items_of(list)) {
    if (item.is(Tag::String)) texts.emplace_back(item.text());
  }
  return texts;
}

std::span<const Value> member_items(const Value& container, std::string_view key) {
  const Value* list = container.is(Tag::Map) ? container.as_map().find_text(key) : nullptr;
  return list == nullptr ? std::span<const Value>{} : providers::items_of(*list);
}

bool member_flag(const Value& container, std::string_view key) {
  const Value flag = member(container, key);
  return flag.is(Tag::Bool) && flag.as_bool();
}

}  // namespace nexa::open
