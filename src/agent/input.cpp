#include "agent/input.h"

#include <algorithm>
#include <array>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "agent/file_effects.h"
#include "support/text.h"
#include "value/display.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

// A flow's state is a map, and this member of it is the text to add to each user message.
constexpr std::string_view reflections_key = "reflections";

bool is_image(const Value& value) {
  if (!value.is(Tag::String) || !value.text().starts_with("data:image/")) return false;
  return cut(value.text(), ",").first.ends_with(";base64");
}

std::string_view image_type(std::string_view path) {
  constexpr std::array<std::string_view, 7> own_names{"png", "gif", "webp", "bmp", "avif", "heic", "tiff"};
  const std::string extension = to_lower(path.substr(path.rfind('.') + 1));
  if (extension == "svg") return "svg+xml";
  const auto* found = std::ranges::find(own_names, extension);
  return found == own_names.end() ? "jpeg" : *found;
}

std::string to_base64(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text{Digits{bytes.begin()}, Digits{bytes.end()}};
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

constexpr Declaration image_declaration{
    "img", "path: str", "Reads an image file, as an argument for an agent.", EffectClass::Read};

vm::Routine<Value> load_image(vm::Fiber& fiber, vm::Arguments arguments) {
  run::Task& task = run::Task::of(fiber);
  const Value& path = arguments[0];
  return load_effect(task, image_declaration, make_map({{"path", path}}), [&] {
    const std::optional<std::string> bytes = read_if_present(resolve_path(task, path.text()));
    if (!bytes) raise(kinds::file_not_found, "there is no image {}", represent(path));
    return Value{fmt::format("data:image/{};base64,{}", image_type(path.text()), to_base64(*bytes))};
  });
}

vm::Routine<Value> reflect(vm::Fiber& fiber, vm::Arguments arguments) {
  Value& state = fiber.flow_state();
  if (state.is_null()) state = make_map();
  Value& reflections = state.own_map().slot(reflections_key);
  if (reflections.is_null()) {
    reflections = "\n[Reflection]: ";
  } else {
    reflections.append_text("\n");
  }
  reflections.append_text(display(arguments[0]));
  co_return Value{};
}

constexpr std::array builtins{
    vm::Builtin{image_declaration, load_image},
    vm::Builtin{{vm::intrinsics::reflect, "text"}, reflect},
};

}  // namespace

vm::Routine<Input> read_input(vm::Fiber& fiber, Value arguments) {
  Input input;
  input.reflections = member_text(fiber.flow_state(), reflections_key);
  std::string_view separator;
  for (const Value& argument : arguments.items()) {
    if (is_image(argument)) {
      input.images.emplace_back(argument.text());
      continue;
    }
    const std::string text = co_await vm::display_text(fiber, argument);
    input.text.append(std::exchange(separator, " ")).append(text);
  }
  input.arguments = std::move(arguments);
  co_return input;
}

vm::Builtins input_builtins() {
  return builtins;
}

}  // namespace nexa::agent
