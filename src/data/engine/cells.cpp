#include "data/engine/cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/encoding.h"
#include "io/postgres.h"
#include "support/unicode.h"
#include "value/floats.h"
#include "value/json.h"

namespace nexa::data {
namespace {

namespace oid = io::postgres::oid;

// Each built-in array type that is given as a list, and the type of its items.
constexpr auto array_types = std::to_array<std::pair<unsigned, unsigned>>({{199, oid::json},
                                                                           {1000, oid::boolean},
                                                                           {1003, oid::text},
                                                                           {1005, oid::int2},
                                                                           {1007, oid::int4},
                                                                           {1009, oid::text},
                                                                           {1014, oid::text},
                                                                           {1015, oid::text},
                                                                           {1016, oid::int8},
                                                                           {1021, oid::float4},
                                                                           {1022, oid::float8},
                                                                           {1115, oid::text},
                                                                           {1182, oid::text},
                                                                           {1185, oid::text},
                                                                           {1231, oid::numeric},
                                                                           {2951, oid::text},
                                                                           {3807, oid::jsonb}});

// As in `{{1,NULL},{"a \"b\"",c}}`, perhaps after its bounds.
void append_array(std::string& json, std::string_view text, unsigned item_type) {
  for (std::size_t offset = text.find('{'); offset < text.size();) {
    const char next = text[offset];
    if (next == '{' || next == '}' || next == ',') {
      json += next == '{' ? '[' : next == '}' ? ']' : ',';
      ++offset;
    } else if (next == '"') {
      std::string item;
      for (++offset; offset + 1 < text.size() && text[offset] != '"'; ++offset) {
        if (text[offset] == '\\') ++offset;
        item += text[offset];
      }
      ++offset;
      append_postgres_value(json, item, item_type);
    } else {
      const std::string_view item = text.substr(offset, text.find_first_of(",}", offset) - offset);
      offset += item.size();
      if (item == "NULL") {
        json += "null";
      } else {
        append_postgres_value(json, item, item_type);
      }
    }
  }
}

}  // namespace

void append_float(std::string& json, double number) {
  if (std::isfinite(number)) return floats::append_text(json, number);
  json += R"({"$float":")";
  floats::append_text(json, number);
  json += R"("})";
}

void append_text(std::string& json, std::string_view text) {
  if (find_invalid_utf8(text)) return append_json_string(json, repair_utf8(std::string{text}));
  append_json_string(json, text);
}

void append_bytes(std::string& json, std::string_view bytes) {
  if (!find_invalid_utf8(bytes)) return append_json_string(json, bytes);
  json += R"("\\x)";
  json += io::to_hex(bytes);
  json += '"';
}

void append_postgres_value(std::string& json, std::string_view text, unsigned type) {
  const bool is_integer =
      type == oid::int2 || type == oid::int4 || type == oid::int8 ||
      (type == oid::numeric && text.find_first_not_of("-0123456789") == std::string_view::npos);
  // Objects and arrays stay text here, and are decoded as any such text is.
  const bool is_json_scalar = (type == oid::json || type == oid::jsonb) &&
                              text.find_first_of("{[") != text.find_first_not_of(" \t\r\n");
  const auto* array = std::ranges::find(array_types, type, &std::pair<unsigned, unsigned>::first);

  if (is_integer || is_json_scalar) {
    json += text;
  } else if (type == oid::boolean) {
    json += text == "t" ? "true" : "false";
  } else if (type == oid::float4 || type == oid::float8 || type == oid::numeric) {
    append_float(json, floats::parse(text).value_or(NAN));
  } else if (type == oid::bytea && text.starts_with("\\x")) {
    append_bytes(json, io::from_hex(text.substr(2)));
  } else if (array != array_types.end()) {
    append_array(json, text, array->second);
  } else {
    append_text(json, text);
  }
}

}  // namespace nexa::data
