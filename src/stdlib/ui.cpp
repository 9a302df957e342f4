// `std.ui`. Only what is printed depends on whether there is a terminal: a run may be resumed without one.

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "run/effect.h"
#include "run/prompt.h"
#include "run/waits.h"
#include "stdlib/namespaces.h"
#include "stdlib/ui/drawing.h"
#include "stdlib/ui/highlighting.h"
#include "stdlib/ui/markdown.h"
#include "value/display.h"

namespace nexa::stdlib {
namespace {

using namespace ui;
using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

std::string clean(const Value& argument) {
  return drop_controls(display(argument));
}

// `draw` takes the terminal's width, and gives Lines.
template <class Draw>
Value show(Fiber& fiber, const std::string& plain, const Draw& draw) {
  Task& task = Task::of(fiber);
  const std::optional<std::size_t> width = task.world().console.styled_width();
  task.print(width ? paint(draw(*width)) : plain + "\n");
  return "";
}

Routine<Value> show_line(Fiber& fiber, std::string text, Look look) {
  co_return show(fiber, text, [&](std::size_t) { return to_lines(text, look); });
}

Routine<Value> success(Fiber& fiber, Arguments arguments) {
  return show_line(fiber, "✅ " + clean(arguments[0]), {.colour = Colour::Green});
}

Routine<Value> error(Fiber& fiber, Arguments arguments) {
  return show_line(fiber, "❌ " + clean(arguments[0]), {.colour = Colour::Red, .bold = true});
}

Routine<Value> warning(Fiber& fiber, Arguments arguments) {
  return show_line(fiber, "⚠️  " + clean(arguments[0]), {.colour = Colour::Yellow});
}

Routine<Value> info(Fiber& fiber, Arguments arguments) {
  return show_line(fiber, "ℹ️  " + clean(arguments[0]), {.colour = Colour::Cyan});
}

Routine<Value> markdown(Fiber& fiber, Arguments arguments) {
  const std::string text = clean(arguments[0]);
  co_return show(fiber, text, [&](std::size_t width) { return draw_markdown(text, width); });
}

// Longer than any run of backticks in the code, which would otherwise close it.
std::string fence_for(std::string_view code) {
  std::size_t longest = 2;
  std::size_t length = 0;
  for (const char byte : code) {
    length = byte == '`' ? length + 1 : 0;
    longest = std::max(longest, length);
  }
  return repeat("`", longest + 1);
}

Routine<Value> code(Fiber& fiber, Arguments arguments) {
  const std::string text = clean(arguments[0]);
  const std::string language = clean(arguments[1]);
  co_return show(
      fiber, fmt::format("{0}{1}\n{2}\n{0}", fence_for(text), language, text),
      [&](std::size_t width) { return box(highlight(text, language), language, {.dim = true}, width); });
}

Routine<Value> panel(Fiber& fiber, Arguments arguments) {
  const std::string text = clean(arguments[0]);
  const std::string title = clean(arguments[1]);
  const std::string plain = title.empty() ? text : fmt::format("[{}] {}", title, text);
  co_return show(fiber, plain, [&](std::size_t width) {
    return box(to_lines(text), title, parse_look(arguments[2].text()), width);
  });
}

Lines draw_banner(std::string_view title, std::string_view subtitle, std::size_t width) {
  constexpr std::size_t least_width = 46;
  Lines content = to_lines(title, {.colour = Colour::Cyan, .bold = true});
  if (!subtitle.empty()) append_text(content, fmt::format("\n{}", subtitle), {.dim = true});
  content = wrap(content, inside_box(width));
  std::size_t inner = std::min(least_width, inside_box(width));
  for (const Line& line : content) inner = std::max(inner, width_of(line));
  for (Line& line : content) {
    line.insert(line.begin(), {repeat(" ", (inner - width_of(line)) / 2)});
    pad(line, inner);
  }
  return box(content, "", {.colour = Colour::Cyan}, width);
}

Routine<Value> banner(Fiber& fiber, Arguments arguments) {
  const std::string title = clean(arguments[0]);
  const std::string subtitle = clean(arguments[1]);
  const std::string second_line = subtitle.empty() ? "" : fmt::format("  {}\n", subtitle);
  co_return show(fiber, fmt::format("{0}\n  {1}\n{2}{0}", repeat("=", 50), title, second_line),
                 [&](std::size_t width) { return draw_banner(title, subtitle, width); });
}

Routine<Value> agent_reply(Fiber& fiber, Arguments arguments) {
  const std::string heading = "🤖 " + clean(arguments[0]);
  const std::string reply = clean(arguments[1]);
  co_return show(fiber, heading + "\n" + reply, [&](std::size_t width) {
    return box(draw_markdown(reply, inside_box(width)), heading, {.colour = Colour::Green}, width);
  });
}

Routine<Value> tool_call(Fiber& fiber, Arguments arguments) {
  const std::string name = "🔧 " + clean(arguments[0]);
  std::string details = clean(arguments[1]);
  if (!details.empty()) details.insert(0, " ");
  co_return show(fiber, name + details, [&](std::size_t) {
    Lines lines = to_lines(name, {.colour = Colour::Yellow, .bold = true});
    append_text(lines, details, {.dim = true});
    return lines;
  });
}

constexpr Declaration thinking_declaration{
    "std.ui.thinking", R"(message = "Thinking", duration: int|float = 1.0)",
    "Prints the message and `...`. A terminal first shows a spinner for those seconds.", EffectClass::Read,
    "std.ui.std_ui_thinking"};

struct Pause final : io::Activity {
  io::Pending spinner;
  io::Pending timer;
};

Routine<Value> thinking(Fiber& fiber, Arguments arguments) {
  Task& task = Task::of(fiber);
  const std::string message = clean(arguments[0]) + "...";
  const io::Duration duration = run::to_duration(arguments[1], "duration");
  run::Effect effect{.declaration = &thinking_declaration, .arguments = make_map()};
  effect.start = [&](const run::Attempt&, run::Settle settle) -> io::Pending {
    auto pause = std::make_unique<Pause>();
    pause->spinner = task.world().console.show_spinner(message);
    pause->timer = task.world().loop.after(pause->spinner ? duration : io::Duration::zero(),
                                           [&spinner = pause->spinner, settle = std::move(settle)] {
                                             spinner.reset();
                                             settle(run::Succeeded{});
                                           });
    return pause;
  };
  co_await run::perform(task, std::move(effect));
  co_return show(fiber, message, [&](std::size_t) { return to_lines(message, {.dim = true}); });
}

Routine<Value> input(Fiber& fiber, Arguments arguments) {
  const std::string prompt = clean(arguments[0]);
  const std::optional<std::string> line = co_await run::ask_for_edited_line(Task::of(fiber), prompt);
  co_return line.value_or("");
}

constexpr vm::Builtin printing(std::string_view name, std::string_view parameters, std::string_view help,
                               std::string_view alias, vm::ResumableFunction function) {
  return {{name, parameters, help, EffectClass::Pure, alias}, function};
}

constexpr std::array table{
    printing("std.ui.success", "msg", "Prints a message of success.", "std.ui.std_ui_success", success),
    printing("std.ui.error", "msg", "Prints an error message.", "std.ui.std_ui_error", error),
    printing("std.ui.warning", "msg", "Prints a warning.", "std.ui.std_ui_warning", warning),
    printing("std.ui.info", "msg", "Prints a note.", "std.ui.std_ui_info", info),
    printing("std.ui.markdown", "text", "Prints Markdown, which a terminal renders.",
             "std.ui.std_ui_markdown", markdown),
    printing("std.ui.code", R"(code, language: str = "python")", "Prints code, which a terminal highlights.",
             "std.ui.std_ui_code", code),
    printing("std.ui.panel", R"(text, title = "", style: str = "cyan")",
             "Prints text, at a terminal in a box of that colour.", "std.ui.std_ui_panel", panel),
    printing("std.ui.banner", R"(title, subtitle = "")", "Prints a heading.", "std.ui.std_ui_banner", banner),
    printing("std.ui.agent_reply", "agent_name, reply", "Prints an agent's reply under its name.",
             "std.ui.std_ui_agent_reply", agent_reply),
    printing("std.ui.tool_call", R"(tool_name, args = "")", "Prints a line about a tool call.",
             "std.ui.std_ui_tool_call", tool_call),
    vm::Builtin{thinking_declaration, thinking},
    vm::Builtin{{"std.ui.input", R"(prompt: str = "nexa> ")",
                 "Reads a line from the user, or an empty one at the end of input.", EffectClass::Read,
                 "std.ui.std_ui_input"},
                input},
};

}  // namespace

vm::Builtins ui_builtins() {
  return table;
}

}  // namespace nexa::stdlib
