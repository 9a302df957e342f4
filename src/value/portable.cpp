#include "value/portable.h"

#include <cmath>

#include "value/display.h"
#include "value/fields.h"
#include "value/floats.h"
#include "value/json.h"
#include "value/json_reader.h"
#include "value/nested_text.h"

namespace nexa {
namespace {

bool is_plain_key(const Value& key) {
  return key.is(Tag::String) && !key.text().starts_with('$');
}

bool has_plain_keys(const Map& map) {
  for (const Map::Item& item : map) {
    if (!is_plain_key(item.key)) return false;
  }
  return true;
}

class PortableWriter {
 public:
  PortableWriter(std::string& out, const HandleCodec& handles)
      : out_{out}, text_{out, "store"}, handles_{handles} {}

  void write(const Value& value) {
    switch (value.tag()) {
      case Tag::Unset:
      case Tag::Place:
      case Tag::Null:
      case Tag::Bool:
      case Tag::Int:
      case Tag::BigInt: return append_display(out_, value);
      case Tag::None: return write_marked("$none", {});
      case Tag::Float:
        if (std::isfinite(value.as_float())) return floats::append_text(out_, value.as_float());
        return write_marked("$float", display(value));
      case Tag::String: return append_json_string(out_, value.text());
      case Tag::Variant: return append_json_string(out_, display(value));
      default: return text_.nest(value, [&] { write_container(value); });
    }
  }

 private:
  void write_container(const Value& value) {
    switch (value.tag()) {
      case Tag::List: return write_items("[", value.items(), "]");
      case Tag::Tuple: return write_items(R"({"$tuple":[)", value.items(), "]}");
      case Tag::Map:
        return has_plain_keys(value.as_map()) ? write_object(value.as_map()) : write_pairs(value.as_map());
      case Tag::Struct: return write_object(struct_as_map(value).as_map());
      case Tag::Ok: return write_marked("$ok", value.unboxed());
      case Tag::Err: return write_marked("$err", value.unboxed());
      case Tag::Some: return write_marked("$some", value.unboxed());
      case Tag::Error: return write_error(value.as_error());
      default: return write_handle(value);
    }
  }

  void write_member(std::string_view before, std::string_view key, const Value& value) {
    text_.append(before);
    append_json_string(out_, key);
    out_ += ':';
    write(value);
  }

  void write_marked(std::string_view mark, const Value& content) {
    write_member("{", mark, content);
    out_ += '}';
  }

  void write_items(std::string_view opening, std::span<const Value> items, std::string_view closing) {
    out_ += opening;
    std::string_view separator;
    for (const Value& item : items) {
      text_.append(std::exchange(separator, ","));
      write(item);
    }
    out_ += closing;
  }

  void write_object(const Map& map) {
    out_ += '{';
    std::string_view separator;
    for (const auto& [key, value] : map) write_member(std::exchange(separator, ","), key.text(), value);
    out_ += '}';
  }

  void write_pairs(const Map& map) {
    out_ += R"({"$map":[)";
    std::string_view separator;
    for (const auto& [key, value] : map) {
      text_.append(std::exchange(separator, ","));
      out_ += '[';
      write(key);
      out_ += ',';
      write(value);
      out_ += ']';
    }
    out_ += "]}";
  }

  void write_error(const Error& error) {
    write_member(R"({"$error":{)", "kind", error.kind);
    write_member(",", "message", error.message);
    write_member(",", "also_matches", make_list({error.also_matches.begin(), error.also_matches.end()}));
    write_member(",", "value", error.payload);
    out_ += "}}";
  }

  void write_handle(const Value& handle) {
    if (handles_.encode) return write_marked("$handle", handles_.encode(handle));
    const std::optional<Value> data = handle.as_handle().as_data();
    write(data ? *data : Value{display(handle)});
  }

  std::string& out_;
  NestedText text_;
  const HandleCodec& handles_;
};

void expect(bool holds, std::string_view mark) {
  if (!holds) raise(kinds::json_decode, "a stored value has a malformed {}", abbreviate(mark));
}

Value revive_pairs(const Value& pairs) {
  expect(pairs.is(Tag::List), "$map");
  Value map = make_map();
  for (const Value& pair : pairs.items()) {
    expect(pair.is(Tag::List) && pair.items().size() == 2, "$map");
    try {
      map.own_map().set(pair.items()[0], pair.items()[1]);
    } catch (const Raised&) {
      expect(false, "$map");
    }
  }
  return map;
}

Value revive_error(const Value& fields) {
  expect(!member_text(fields, "kind").empty(), "$error");
  Value error = make_error(member_text(fields, "kind"), std::string{member_text(fields, "message")});
  error.as_error().payload = member(fields, "value");
  const Value other_kinds = member(fields, "also_matches");
  if (other_kinds.is_null()) return error;
  expect(other_kinds.is(Tag::List), "$error");
  for (const Value& kind : other_kinds.items()) {
    expect(kind.is(Tag::String), "$error");
    error.as_error().also_matches.emplace_back(kind.text());
  }
  return error;
}

Value revive_float(const Value& text) {
  const std::optional<double> number = text.is(Tag::String) ? floats::parse(text.text()) : std::nullopt;
  expect(number.has_value(), "$float");
  return number.value_or(0);
}

Value revive(Value object, const HandleCodec& handles) {
  if (has_plain_keys(object.as_map())) return object;
  const auto& [key, content] = *object.as_map().begin();
  const std::string_view mark = key.text();
  expect(object.as_map().size() == 1, mark);

  if (mark == "$none") return Value::none();
  if (mark == "$ok") return make_box(Tag::Ok, content);
  if (mark == "$err") return make_box(Tag::Err, content);
  if (mark == "$some") return make_box(Tag::Some, content);
  if (mark == "$float") return revive_float(content);
  if (mark == "$map") return revive_pairs(content);
  if (mark == "$error") return revive_error(content);
  if (mark == "$handle") return handles.decode ? handles.decode(content) : content;
  expect(mark == "$tuple" && content.is(Tag::List), mark);
  return make_tuple(content.items());
}

}  // namespace

std::string to_portable(const Value& value, const HandleCodec& handles) {
  std::string text;
  PortableWriter{text, handles}.write(value);
  return text;
}

Value from_portable(std::string_view text, const HandleCodec& handles) {
  // A `$map` takes three levels of JSON for one of the value, and a `$none` one for none.
  return parse_json(text, {.nesting = (limits::nesting * 3) + 1,
                           .revive = [&](Value object) { return revive(std::move(object), handles); }});
}

}  // namespace nexa
