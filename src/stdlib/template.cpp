#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "stdlib/files/template_files.h"
#include "stdlib/namespaces.h"
#include "stdlib/templates/filters.h"
#include "stdlib/templates/renderer.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/fields.h"
#include "value/json.h"
#include "value/operators.h"
#include "vm/instance.h"
#include "vm/intrinsics.h"
#include "vm/template_handle.h"

namespace nexa::stdlib {
namespace {

using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

// What a run knows of templates. An attachment.
struct Templates {
  // By their text, so that a loop parses its template once.
  Value recent = make_map();
  // By name, each the tuple (template, agent's name).
  Value registered = make_map();
};

const templates::Template& parsed_in(const Value& handle) {
  return static_cast<const vm::TemplateHandle&>(handle.as_handle()).parsed();
}

// `origin` begins the message of an error.
Value parse(Task& task, const Value& text, std::string_view origin) {
  constexpr std::size_t most_remembered = 64;
  constexpr std::size_t longest_remembered_bytes = std::size_t{256} << 10;
  Map& recent = task.attachments().get<Templates>().recent.own_map();
  if (const Value* known = recent.find(text)) return *known;

  auto parsed = templates::parse_template(text.text());
  if (const auto* mistake = std::get_if<templates::Mistake>(&parsed)) {
    const std::string_view before = text.text().substr(0, mistake->range.begin);
    raise(kinds::template_error, "{}, line {}, column {}: {}", origin, std::ranges::count(before, '\n') + 1,
          count_code_points(before.substr(before.rfind('\n') + 1)) + 1, mistake->message);
  }
  Value handle = make_handle<vm::TemplateHandle>(std::get<templates::Template>(std::move(parsed)));
  if (recent.size() == most_remembered) recent.clear();
  if (text.text().size() <= longest_remembered_bytes) recent.set(text, handle);
  return handle;
}

Routine<Value> load(Fiber& fiber, Value name) {
  const Value file = co_await read_template_file(fiber, name);
  co_return parse(Task::of(fiber), member(file, "text"), member_text(file, "path"));
}

Value to_data(const Value& argument) {
  Value data = argument.is(Tag::String) ? parse_json(argument.text()) : unwrap_success(argument);
  if (data.is_null()) return make_map();
  if (!data.is(Tag::Map) && !data.is(Tag::Struct))
    raise(kinds::type, "a template's data must be a map or a struct, but got {}", type_name(data));
  return data;
}

Routine<Value> render_parsed(Fiber& fiber, Value handle, Value data) {
  Task& task = Task::of(fiber);
  // By name. Each file is read once in a rendering, when it is first reached.
  Map partials;
  Renderer renderer{task, parsed_in(handle), std::move(data)};
  while (const std::string* name = renderer.run()) {
    if (partials.find_text(*name) == nullptr) {
      const Value registered = member(task.attachments().get<Templates>().registered, *name);
      if (registered.is_null()) {
        Routine<Value> loading = load(fiber, *name);
        Value loaded = co_await loading;
        partials.set(*name, std::move(loaded));
      } else {
        partials.set(*name, registered.items()[0]);
      }
    }
    renderer.enter_partial(parsed_in(*partials.find_text(*name)));
  }
  co_return renderer.output();
}

Routine<Value> render(Fiber& fiber, Arguments arguments) {
  return render_parsed(fiber, parse(Task::of(fiber), arguments[0], "the template"), to_data(arguments[1]));
}

Routine<Value> render_file(Fiber& fiber, Arguments arguments) {
  const Value data = to_data(arguments[1]);
  const Value handle = co_await load(fiber, arguments[0]);
  co_return co_await render_parsed(fiber, handle, data);
}

Routine<Value> compile(Fiber& fiber, Arguments arguments) {
  return load(fiber, arguments[0]);
}

Routine<Value> render_compiled(Fiber& fiber, Arguments arguments) {
  if (handle_cast<vm::TemplateHandle>(arguments[0]) == nullptr) {
    raise(kinds::type, "`render` needs what `compile_template` gave, but got {}; `render_string` takes text",
          type_name(arguments[0]));
  }
  return render_parsed(fiber, arguments[0], to_data(arguments[1]));
}

// Filters by themselves.

Routine<Value> apply_named(Fiber& fiber, std::string_view name, Value value, Value given) {
  templates::FilterCall call{.callee = templates::find_filter(name)};
  if (call.callee == nullptr) raise(kinds::template_error, "{}", templates::describe_unknown_filter(name));
  if (given.is(Tag::String)) given = parse_json(given.text());
  if (!given.is_sequence()) raise(kinds::type, "filter_args must be a list, but got {}", type_name(given));
  for (const Value& argument : given.items())
    call.arguments.push_back({display(argument), argument.is(Tag::String)});
  if (const auto problem = templates::check_arguments(call)) raise(kinds::template_error, "{}", *problem);

  const templates::Filter filter = call.callee->filter;
  const bool needs_list = filter == templates::Filter::Sort || filter == templates::Filter::Unique ||
                          filter == templates::Filter::Join;
  if (needs_list && value.is(Tag::String)) value = try_parse_json(value.text()).value_or(value);
  std::string text;
  append_shown(text, apply_filter(Task::of(fiber), call, unwrap_success(value)));
  co_return text;
}

Routine<Value> filter_apply(Fiber& fiber, Arguments arguments) {
  return apply_named(fiber, arguments[1].text(), arguments[0], arguments[2]);
}

// Agents.

Routine<Value> agent_prompt(Fiber& fiber, Arguments arguments) {
  const Value handle = parse(Task::of(fiber), arguments[1], "the template");
  const Value context = struct_as_map(to_data(arguments[2]));
  std::vector<Value> agent{arguments[0]};
  Routine<Value> describing =
      fiber.call(fiber.instance().builtin_function("$agent.describe"), std::move(agent));
  Value data = co_await describing;
  for (const auto& [name, value] : context.as_map()) data.own_map().set(name, value);
  co_return co_await render_parsed(fiber, handle, data);
}

Routine<Value> agent_register(Fiber& fiber, Arguments arguments) {
  const Value& agent = arguments[0];
  if (!agent.is(Tag::String) && type_name(agent) != "agent")
    raise(kinds::type, "`agent_register` needs an agent or its name, but got {}", type_name(agent));
  const Value agent_name = agent.is(Tag::String) ? agent : agent.as_handle().field("name").value();
  Task& task = Task::of(fiber);
  const Value handle = parse(task, arguments[2], fmt::format("the template `{}`", arguments[1].text()));
  task.attachments().get<Templates>().registered.own_map().set(arguments[1],
                                                               make_tuple({handle, agent_name}));
  co_return Value{};
}

Routine<Value> agent_list(Fiber& fiber, Arguments /*arguments*/) {
  std::vector<Value> listed;
  for (const auto& [name, entry] : Task::of(fiber).attachments().get<Templates>().registered.as_map())
    listed.push_back(make_map({{"name", name}, {"agent_name", entry.items()[1]}}));
  co_return make_list(std::move(listed));
}

#define NEXA_FILTER_BUILTIN(name, filter, parameters, help)                                                 \
  vm::Builtin{                                                                                              \
      {"std.template.filter_" #name, "value, *arguments", "The value " help ".",                            \
       templates::Filter::filter == templates::Filter::Date ? EffectClass::Observation : EffectClass::Pure, \
       "std.template.std_template_filter_" #name},                                                          \
      +[](Fiber& fiber, Arguments arguments) {                                                              \
        return apply_named(fiber, #name, arguments[0], arguments[1]);                                       \
      }},

constexpr std::array table{
    vm::Builtin{{vm::intrinsics::render_template, "template, variables"}, render_compiled},
    vm::Builtin{{"std.template.render", "template_str: str, data = {}",
                 "Fills the `{{name}}` tags of a template from a map, escaped for HTML; `{{{name}}}` is not.",
                 EffectClass::Pure, "std.template.std_template_render render_string"},
                render},
    vm::Builtin{{"std.template.template", "path: str, data = {}", "Renders a template file with a map.",
                 EffectClass::Read, "std.template.std_template_template template"},
                render_file},
    vm::Builtin{{"std.template.compile", "path: str", "Reads and parses a template file.", EffectClass::Read,
                 "std.template.std_template_compile compile_template"},
                compile},
    vm::Builtin{{"std.template.render_compiled", "compiled, data = {}", "Renders what `compile` gave.",
                 EffectClass::Pure, "std.template.std_template_render_compiled render"},
                render_compiled},
    vm::Builtin{{"std.template.filter_apply", "value, filter_name: str, filter_args: list|tuple|str = []",
                 "Applies one template filter, such as `upper`, `truncate` or `json`, and gives text.",
                 EffectClass::Pure, "std.template.std_template_filter_apply"},
                filter_apply},
    vm::Builtin{{"std.template.agent_prompt", "agent, template_str: str, context = {}",
                 "As `render`, with `agent_name`, `agent_desc` and `agent_tools` too.", EffectClass::Pure,
                 "std.template.std_template_agent_prompt std.template.agent_slot_fill "
                 "std.template.std_template_agent_slot_fill agent_template_prompt"},
                agent_prompt},
    vm::Builtin{{"std.template.agent_register", "agent, name: str, template_str: str",
                 "Names a partial for the rest of the run.", EffectClass::Pure,
                 "std.template.std_template_agent_register agent_template_register"},
                agent_register},
    vm::Builtin{{"std.template.agent_list", "", "The `name` and `agent_name` of each registered partial.",
                 EffectClass::Pure, "std.template.std_template_agent_list agent_template_list"},
                agent_list},
    NEXA_TEMPLATE_FILTERS(NEXA_FILTER_BUILTIN)};
#undef NEXA_FILTER_BUILTIN

}  // namespace

vm::Builtins template_builtins() {
  return table;
}

}  // namespace nexa::stdlib
