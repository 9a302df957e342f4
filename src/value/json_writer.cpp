#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/unicode.h"
#include "value/display.h"
#include "value/fields.h"
#include "value/floats.h"
#include "value/json.h"
#include "value/nested_text.h"
#include "value/operators.h"

namespace nexa {
namespace {

void append_unit_escape(std::string& out, char32_t unit) {
  out += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[(unit >> shift) & 0xF];
}

void append_escape(std::string& out, char32_t code_point) {
  switch (code_point) {
    case '"': out += "\\\""; return;
    case '\\': out += "\\\\"; return;
    case '\b': out += "\\b"; return;
    case '\f': out += "\\f"; return;
    case '\n': out += "\\n"; return;
    case '\r': out += "\\r"; return;
    case '\t': out += "\\t"; return;
    default: break;
  }
  if (code_point <= 0xFFFF) return append_unit_escape(out, code_point);
  append_unit_escape(out, 0xD800 + ((code_point - 0x10000) >> 10));
  append_unit_escape(out, 0xDC00 + (code_point & 0x3FF));
}

// Whether any of eight bytes is a control character, a quote or a backslash.
bool has_special_byte(const char* bytes) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  const std::uint64_t borrows =
      (word - (ones * 0x20)) | ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones);
  return (borrows & ~word & (ones * 0x80)) != 0;
}

std::size_t find_escaped(std::string_view text, std::size_t offset, bool ascii_only) {
  while (!ascii_only && offset + 8 <= text.size() && !has_special_byte(text.data() + offset)) offset += 8;
  for (; offset < text.size(); ++offset) {
    const auto byte = static_cast<unsigned char>(text[offset]);
    if (byte < 0x20 || byte == '"' || byte == '\\' || (ascii_only && byte >= 0x7F)) break;
  }
  return offset;
}

void append_quoted(std::string& out, std::string_view text, bool ascii_only) {
  out += '"';
  for (std::size_t offset = 0; offset < text.size();) {
    limits::check_string(out.size() + text.size() - offset);
    const std::size_t end = find_escaped(text, offset, ascii_only);
    out.append(text.substr(offset, end - offset));
    offset = end;
    if (offset < text.size()) append_escape(out, next_code_point(text, offset));
  }
  out += '"';
}

class JsonWriter {
 public:
  JsonWriter(std::string& out, const JsonStyle& style)
      : out_{out}, text_{out, "write as JSON"}, style_{style} {}

  void write(const Value& value) {
    switch (value.tag()) {
      case Tag::Unset:
      case Tag::Place:
      case Tag::Null:
      case Tag::None: out_ += "null"; return;
      case Tag::Bool:
      case Tag::Int:
      case Tag::BigInt: return append_display(out_, value);
      case Tag::Float: return write_float(value.as_float());
      case Tag::String: return write_string(value.text());
      case Tag::Variant:
      case Tag::Err:
      case Tag::Error: return write_string(display(value));
      case Tag::Ok:
      case Tag::Some: return write(unwrap_success(value));
      case Tag::Function:
      case Tag::Handle: return write_handle(value);
      default: return text_.nest(value, [&] { write_container(value); });
    }
  }

 private:
  void write_string(std::string_view text) { append_quoted(out_, text, style_.ascii_only); }

  void write_float(double number) {
    if (std::isfinite(number)) return floats::append_text(out_, number);
    if (!style_.allow_nan) raise(kinds::value, "JSON has no number for {}", display(number));
    if (number < 0) out_ += '-';
    out_ += std::isnan(number) ? "NaN" : "Infinity";
  }

  void write_container(const Value& value) {
    if (value.is(Tag::Map)) return write_map(value.as_map());
    if (value.is(Tag::Struct)) return write_map(struct_as_map(value).as_map());
    write_each('[', value.items(), ']', [&](const Value& item) { write(item); });
  }

  void write_handle(const Value& value) {
    const std::optional<Value> data = value.as_handle().as_data();
    if (!data) raise(kinds::type, "a value of type {} is not JSON serializable", type_name(value));
    write(*data);
  }

  void write_map(const Map& map) {
    if (!style_.sort_keys)
      return write_each('{', map, '}', [&](const Map::Item& item) { write_member(item); });

    std::vector<const Map::Item*> items;
    for (const Map::Item& item : map) items.push_back(&item);
    // Unlike `std::sort`, this stays within bounds when a NaN upsets the order.
    std::ranges::stable_sort(items, [](const Map::Item* left, const Map::Item* right) {
      return std::is_lt(compare(left->key, right->key));
    });
    write_each('{', items, '}', [&](const Map::Item* item) { write_member(*item); });
  }

  void write_member(const Map::Item& item) {
    if (item.key.is(Tag::String)) {
      write_string(item.key.text());
    } else if (item.key.is(Tag::Tuple)) {
      raise(kinds::type, "a key in JSON must be a str, number, bool or null, not a tuple");
    } else {
      out_ += '"';
      write(item.key);
      out_ += '"';
    }
    text_.append(style_.key_separator);
    write(item.value);
  }

  template <class Items, class WriteItem>
  void write_each(char opening, const Items& items, char closing, const WriteItem& write_item) {
    out_ += opening;
    std::string_view separator;
    for (const auto& item : items) {
      text_.append(std::exchange(separator, style_.item_separator));
      start_line(text_.depth());
      write_item(item);
    }
    if (!items.empty()) start_line(text_.depth() - 1);
    out_ += closing;
  }

  void start_line(std::size_t depth) {
    if (!style_.indent) return;
    out_ += '\n';
    for (std::size_t level = 0; level < depth; ++level) text_.append(*style_.indent);
  }

  std::string& out_;
  NestedText text_;
  const JsonStyle& style_;
};

}  // namespace

JsonStyle indented_json(const Value& indent) {
  const Value text = indent.is(Tag::String) ? indent : multiply(" ", indent);
  return {.key_separator = ": ", .indent = std::string{text.text()}};
}

std::string to_json(const Value& value, const JsonStyle& style) {
  std::string text;
  append_json(text, value, style);
  return text;
}

void append_json(std::string& out, const Value& value, const JsonStyle& style) {
  JsonWriter{out, style}.write(value);
}

void append_json_string(std::string& out, std::string_view text) {
  append_quoted(out, text, false);
}

}  // namespace nexa
