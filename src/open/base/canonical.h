#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

// All that Open Programs store or compare is JSON, held as values.
namespace nexa::open {

// Sorted keys, no spaces, raw UTF-8. Raises a ValueError for a number that JSON cannot say.
std::string canonical_json(const Value& value);

// The hex SHA-256 of the canonical text. Nothing is left out, since a user's data may have a key `span`:
// programs and goals drop their spans before they ask.
std::string digest_of(const Value& value);
bool is_digest(std::string_view text);

// Nothing unless the text is JSON that can be written again, in a journal entry too: it is not nested very
// deeply, and has no number too large for a float.
std::optional<Value> try_parse_data(std::string_view text);

// A map of these members after `schema_version: 1`.
Value make_versioned(std::initializer_list<Map::Item> members);

Value make_text_list(const std::vector<std::string>& texts);
// These read leniently: what is no list is an empty one, and what is no string is passed over.
std::vector<std::string> texts_of(const Value& list);
// The span lasts as long as `container`.
std::span<const Value> member_items(const Value& container, std::string_view key);
bool member_flag(const Value& container, std::string_view key);

}  // namespace nexa::open
