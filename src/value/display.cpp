#include "value/display.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "support/unicode.h"
#include "value/floats.h"
#include "value/integer.h"
#include "value/json.h"
#include "value/nested_text.h"

namespace nexa {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::string_view first_characters(std::string_view text, std::size_t count) {
  if (count >= text.size()) return text;
  std::size_t offset = 0;
  for (; count > 0 && offset < text.size(); --count) next_code_point(text, offset);
  return text.substr(0, offset);
}

class Displayer {
 public:
  // With `enough_bytes`, what comes after about that much text is left out or cut short.
  explicit Displayer(std::string& out, std::size_t enough_bytes = unlimited)
      : out_{out}, text_{out, "display"}, enough_bytes_{enough_bytes} {}

  void write(const Value& value) {
    switch (value.tag()) {
      case Tag::Unset:
      case Tag::Place:
      case Tag::Null: return text_.append("null");
      case Tag::None: return text_.append("None");
      case Tag::Bool: return text_.append(value.as_bool() ? "true" : "false");
      case Tag::Int:
      case Tag::BigInt: return write_integer(value);
      case Tag::Float: return floats::append_text(out_, value.as_float());
      case Tag::String: return append_json_string(out_, first_characters(value.text(), enough_bytes_));
      case Tag::Error: return text_.append(first_characters(value.as_error().message, enough_bytes_));
      case Tag::Function:
      case Tag::Handle: return text_.append(value.as_handle().display());
      default: break;
    }
    if (is_abbreviating() && text_.depth() == limits::nesting) return text_.append("...");
    if (!has_enough()) text_.nest(value, [&] { write_container(value); });
  }

 private:
  bool is_abbreviating() const { return enough_bytes_ != unlimited; }
  bool has_enough() const { return out_.size() > enough_bytes_; }

  void write_integer(const Value& integer) {
    constexpr std::size_t slow_bits = 1 << 14;
    if (is_abbreviating() && integers::bit_length(integer) > slow_bits) {
      text_.append(fmt::format("<an integer of {} bits>", integers::bit_length(integer)));
    } else {
      text_.append(integers::to_text(integer));
    }
  }

  void write_container(const Value& value) {
    switch (value.tag()) {
      case Tag::List: return write_items("[", value.items(), "]");
      case Tag::Tuple: return write_items("(", value.items(), value.items().size() == 1 ? ",)" : ")");
      case Tag::Map: return write_map(value.as_map());
      case Tag::Struct: return write_struct(value.as_record());
      case Tag::Variant: return write_variant(value.as_record());
      case Tag::Ok: return write_items("Ok(", {&value.unboxed(), 1}, ")");
      case Tag::Err: return write_items("Err(", {&value.unboxed(), 1}, ")");
      default: return write_items("Some(", {&value.unboxed(), 1}, ")");
    }
  }

  void write_items(std::string_view opening, std::span<const Value> items, std::string_view closing) {
    text_.append(opening);
    std::string_view separator;
    for (const Value& item : items) {
      if (has_enough()) break;
      text_.append(std::exchange(separator, ", "));
      write(item);
    }
    text_.append(closing);
  }

  void write_map(const Map& map) {
    text_.append("{");
    std::string_view separator;
    for (const auto& [key, value] : map) {
      if (has_enough()) break;
      text_.append(std::exchange(separator, ", "));
      write(key);
      text_.append(": ");
      write(value);
    }
    text_.append("}");
  }

  void write_struct(const Record& record) {
    text_.append(record.type->name + "(");
    for (std::size_t position = 0; position < record.field_count; ++position) {
      text_.append((position == 0 ? "" : ", ") + record.type->field_names[position] + ": ");
      write(record.fields()[position]);
    }
    text_.append(")");
  }

  void write_variant(const Record& record) {
    text_.append(record.type->name + "::" + record.type->variant);
    if (record.field_count > 0) write_items("(", record.fields(), ")");
  }

  std::string& out_;
  NestedText text_;
  std::size_t enough_bytes_;
};

}  // namespace

std::string display(const Value& value) {
  std::string text;
  append_display(text, value);
  return text;
}

void append_display(std::string& out, const Value& value) {
  if (value.is(Tag::String)) {
    limits::check_string(out.size() + value.text().size());
    out += value.text();
  } else if (value.is(Tag::Int)) {
    std::array<char, 20> digits{};
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value.as_int()).ptr);
  } else {
    Displayer{out}.write(value);
  }
}

std::string represent(const Value& value) {
  std::string text;
  Displayer{text}.write(value);
  return text;
}

std::string abbreviate(const Value& value, std::size_t characters) {
  // Keeps the text clear of the size limit, at 4 bytes for a character and 6 for an escape.
  const std::size_t wanted = std::min(characters, limits::string_bytes / 64);
  std::string text;
  Displayer{text, (wanted + 1) * 4}.write(value);
  const std::size_t kept = first_characters(text, wanted).size();
  if (kept < text.size()) text.replace(kept, std::string::npos, "...");
  return text;
}

}  // namespace nexa
