#include <algorithm>
#include <array>
#include <charconv>

#include "value/display.h"
#include "vm/machine/machine.h"

namespace nexa::vm {
namespace {

// Gathers short pieces on the native stack, so that a short text is allocated once, at its final size.
class TextBuilder {
 public:
  // What is built goes on the end of `text`, which is a string or else null for none yet.
  explicit TextBuilder(Value& text) : text_{text} {}

  void add(std::string_view piece) {
    if (piece.size() > buffer_.size() - size_) {
      flush();
      text_.append_text(piece);
      return;
    }
    for (const char byte : piece) buffer_[size_++] = byte;
  }

  void add(std::int64_t integer) {
    if (buffer_.size() - size_ < max_digits) flush();
    size_ =
        std::to_chars(buffer_.data() + size_, buffer_.data() + buffer_.size(), integer).ptr - buffer_.data();
  }

  void flush() {
    const std::string_view gathered{buffer_.data(), std::exchange(size_, 0)};
    if (text_.is(Tag::String)) {
      text_.append_text(gathered);
    } else {
      text_ = gathered;
    }
  }

 private:
  static constexpr std::size_t max_digits = 20;

  Value& text_;
  std::size_t size_ = 0;
  std::array<char, 128> buffer_;
};

Value inserted(const Value& value) {
  return value.is(Tag::Some) ? value.unboxed() : value;
}

// Nothing but a size limit can make adding it fail.
bool is_simple(const Value& value) {
  return is_among(value, tags(Tag::String, Tag::Int, Tag::Null, Tag::None));
}

void write(Value& text, const Value* texts, std::span<const Value> values) {
  TextBuilder builder{text};
  builder.add(texts->text());
  for (const Value& value : values) {
    if (value.is(Tag::String)) {
      builder.add(value.text());
    } else if (value.is(Tag::Int)) {
      builder.add(value.as_int());
    }
    builder.add((++texts)->text());
  }
  builder.flush();
}

Routine<Value> interpolate_foreign(Fiber& fiber, Value start, const Value* texts, std::vector<Value> values) {
  Value text = co_await display_text(fiber, std::move(start));
  for (Value& value : values) {
    if (!is_simple(value)) value = co_await display_text(fiber, inserted(value));
  }
  write(text, texts, values);
  co_return text;
}

}  // namespace

void Machine::interpolate(const Instruction& instruction) {
  const Value* const texts = &program_.constants[instruction.d];
  const std::span<Value> values{&at(instruction.b), instruction.c};
  const bool extends = instruction.has(flag::extend);
  Value& result = at(instruction.a);

  if (!std::ranges::all_of(values, is_simple) || (extends && !result.is(Tag::String))) {
    if ((extends && is_foreign(result)) ||
        std::ranges::any_of(values, [](const Value& value) { return is_foreign(inserted(value)); })) {
      return await(interpolate_foreign(fiber_, extends ? result : "", texts,
                                       take_values(values.data(), values.size())));
    }
    for (Value& value : values) {
      if (!is_simple(value)) value = display(inserted(value));
    }
    if (extends && !result.is(Tag::String)) result = display(result);
  }

  if (extends) {
    write(result, texts, values);
  } else {
    Value text;
    write(text, texts, values);
    result = std::move(text);
  }
  for (Value& value : values) release(value);
}

}  // namespace nexa::vm
