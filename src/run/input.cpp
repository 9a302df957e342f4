#include "run/input.h"

#include "run/effect.h"
#include "run/payload.h"
#include "run/prompt.h"
#include "run/waits.h"
#include "support/unicode.h"

namespace nexa::run {
namespace {

constexpr Declaration input_line{.name = "input", .effect = EffectClass::Read};

enum class Prompting : std::uint8_t { IfTyped, Always, WithEditing };

vm::Routine<std::optional<std::string>> read_line(Task& task, std::string prompt, Prompting prompting) {
  Effect effect{.declaration = &input_line, .arguments = make_map()};
  effect.start = [&](const Attempt&, Settle settle) {
    if (task.attachments().get<InputSource>() == InputSource::Unrelated) {
      throw Fault{"the program asks for more of the input that it was started with", Fault::Kind::NeedsInput};
    }
    io::Console& console = task.world().console;
    const bool prompts = !prompt.empty() && (prompting != Prompting::IfTyped || console.is_input_typed());
    auto done = [&console, prompts, settle = std::move(settle)](std::optional<std::string> line) {
      // A terminal echoes no newline for Ctrl-D.
      if (prompts && !line) console.write_error("\n");
      settle(Succeeded{line ? Value{repair_utf8(std::move(*line))} : Value{}});
    };
    if (prompting == Prompting::WithEditing) return console.edit_line(prompt, std::move(done));
    if (prompts) console.write_error(prompt);
    return console.read_line(std::move(done));
  };
  const Value line = co_await perform(task, std::move(effect));
  if (line.is_null()) co_return std::nullopt;
  co_return std::string{line.text()};
}

}  // namespace

vm::Routine<std::optional<std::string>> read_input_line(Task& task) {
  return read_line(task, {}, Prompting::IfTyped);
}

vm::Routine<std::optional<std::string>> prompt_for_line(Task& task, std::string prompt) {
  return read_line(task, std::move(prompt), Prompting::IfTyped);
}

vm::Routine<std::optional<std::string>> ask_for_line(Task& task, std::string_view question) {
  return read_line(task, escape_controls(task.secrets().redact_text(std::string{question})),
                   Prompting::Always);
}

vm::Routine<std::optional<std::string>> ask_for_edited_line(Task& task, std::string_view question) {
  return read_line(task, escape_controls(task.secrets().redact_text(std::string{question})),
                   Prompting::WithEditing);
}

std::vector<std::string> recorded_input(const History& history, Secrets& secrets) {
  std::vector<std::string> lines;
  const auto add_line = [&](const journal::Entry& outcome) {
    const Value line = member(decode_payload(outcome, secrets), "value");
    if (line.is(Tag::String)) lines.emplace_back(line.text());
  };
  for (const std::size_t number : history.sequence()) {
    const journal::Entry& entry = history.entry(number);
    if (entry.name != input_line.name) continue;
    if (is_outcome(entry.kind)) {
      add_line(entry);
    } else if (const journal::Entry* held = history.held_outcome(entry.effect_id)) {
      add_line(*held);
    }
  }
  return lines;
}

}  // namespace nexa::run
