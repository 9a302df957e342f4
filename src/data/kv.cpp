#include <array>
#include <charconv>
#include <cmath>

#include "data/builtins.h"
#include "data/effects.h"
#include "data/handles.h"
#include "data/kv_table.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/fields.h"
#include "value/floats.h"
#include "value/json.h"
#include "value/letters.h"
#include "value/operators.h"

namespace nexa::data {
namespace {

using vm::Arguments;
using vm::Fiber;
using vm::Routine;

constexpr std::string_view context_prefix = "_ctx:";
constexpr std::string_view flag_schema = R"({"type": "boolean"})";
constexpr std::string_view integer_schema = R"({"type": "integer"})";
constexpr double longest_ttl = 1e12;

// Values as they are stored.

kv::Item to_item(std::string key, const Value& given, std::optional<double> ttl = {}) {
  const Value& value = unwrap_success(given);
  if (value.is_null()) return {.key = std::move(key)};
  if (value.is(Tag::Bool)) return {std::move(key), "bool", value.as_bool() ? "True" : "False", ttl};
  if (value.is_number()) return {std::move(key), value.is_integer() ? "int" : "float", display(value), ttl};
  if (value.is(Tag::String) || value.is(Tag::Variant) || value.is(Tag::Error)) {
    return {std::move(key), "string", display(value), ttl};
  }
  std::string json = to_json(value, spaced_json);
  const std::string_view type = json.starts_with('{') ? "map" : json.starts_with('[') ? "array" : "string";
  return {std::move(key), type, std::move(json), ttl};
}

std::string stored_text(const Value& row) {
  return display(row.items()[1]);
}

Value stored_value(const Value& row) {
  const Value text = stored_text(row);
  const std::string type = display(row.items()[2]);
  if (type == "bool") return to_lower(text.text()) == "true";
  if (const std::optional<double> number = type == "float" ? floats::parse(text.text()) : std::nullopt)
    return *number;
  return type == "int" || type == "map" || type == "array" ? try_parse_json(text.text()).value_or(text)
                                                           : text;
}

std::optional<Value> stored_integer(const Value& row) {
  const std::string text{trim(stored_text(row))};
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  return error == std::errc{} ? number : try_parse_json(text);
}

Value to_map(const Value& rows) {
  Value map = make_map();
  for (const Value& row : rows.items()) map.own_map().set(row.items()[0], stored_value(row));
  return map;
}

double to_ttl(const Value& seconds) {
  if (!seconds.is_number()) raise(kinds::type, "a ttl is a number of seconds, not {}", type_name(seconds));
  const double ttl = floats::parse(display(seconds)).value_or(NAN);
  if (std::isnan(ttl) || std::abs(ttl) > longest_ttl)
    raise(kinds::value, "the ttl {} is out of range", abbreviate(seconds));
  return ttl;
}

std::optional<double> ttl_among(const Value& argument) {
  const Value options = to_container(argument, Tag::Map, "opts");
  for (const auto& [name, value] : options.as_map()) {
    if (display(name) != "ttl") raise(kinds::value, R"(the only option is "ttl", not {})", abbreviate(name));
  }
  const Value ttl = member(options, "ttl");
  return ttl.is_null() ? std::nullopt : std::optional{to_ttl(ttl)};
}

// Calls as effects.

// `schema` is that of a write's result, and empty for a read.
Routine<Value> perform(Fiber& fiber, Value handle, std::string_view name, Value details,
                       std::function<SharedOperation(double now)> make, std::string_view schema = {}) {
  run::Task& task = run::Task::of(fiber);
  const std::shared_ptr<Session> session = co_await session_of(task, HandleKind::Kv, std::move(handle));
  Call call{name, make_map({{"kv", session->label()}}),
            make(current_time(task, !schema.empty() && session->is_memory()))};
  for (const auto& [key, value] : details.as_map()) call.arguments.own_map().set(key, value);
  const Routine<Value> performing = schema.empty()
                                        ? read(task, *session, std::move(call))
                                        : write(task, *session, std::move(call), {.result_schema = schema});
  co_return co_await performing;
}

Routine<Value> perform_on_key(Fiber& fiber, Arguments arguments, std::string_view name,
                              SharedOperation (*make)(std::string, double), std::string_view schema = {}) {
  return perform(fiber, arguments[0], name, make_map({{"key", arguments[1]}}),
                 std::bind_front(make, display(arguments[1])), schema);
}

// Gives the third argument, or null, if the key is absent or `convert` gives nothing.
Routine<Value> look_up(Fiber& fiber, Arguments arguments, std::optional<Value> (*convert)(const Value& row)) {
  const Value rows = co_await perform_on_key(fiber, arguments, "kv.get", kv::get);
  const Value fallback = arguments.size() > 2 ? arguments[2] : Value{};
  co_return rows.items().empty() ? fallback : convert(rows.items().front()).value_or(fallback);
}

Value describe(const Value& key, const Value& value, std::optional<double> ttl) {
  Value details = make_map({{"key", key}, {"value", value}});
  if (ttl) details.own_map().set("ttl", *ttl);
  return details;
}

Routine<Value> open(Fiber& fiber, Arguments arguments) {
  return open_handle(run::Task::of(fiber), HandleKind::Kv, arguments[0]);
}

Routine<Value> get(Fiber& fiber, Arguments arguments) {
  return look_up(fiber, arguments, [](const Value& row) { return std::optional{stored_value(row)}; });
}

Routine<Value> get_int(Fiber& fiber, Arguments arguments) {
  return look_up(fiber, arguments, stored_integer);
}

Routine<Value> get_str(Fiber& fiber, Arguments arguments) {
  return look_up(fiber, arguments, [](const Value& row) { return std::optional<Value>{stored_text(row)}; });
}

Routine<Value> get_json(Fiber& fiber, Arguments arguments) {
  return look_up(fiber, arguments, [](const Value& row) { return try_parse_json(stored_text(row)); });
}

Routine<Value> has(Fiber& fiber, Arguments arguments) {
  return perform_on_key(fiber, arguments, "kv.has", kv::has);
}

Routine<Value> ttl(Fiber& fiber, Arguments arguments) {
  return perform_on_key(fiber, arguments, "kv.ttl", kv::ttl);
}

Routine<Value> list(Fiber& fiber, Arguments arguments) {
  return perform(fiber, arguments[0], "kv.list", make_map({{"prefix", arguments[1]}}),
                 std::bind_front(kv::list, display(arguments[1])));
}

Routine<Value> set(Fiber& fiber, Arguments arguments) {
  const std::optional<double> ttl = ttl_among(arguments[3]);
  return perform(fiber, arguments[0], "kv.set", describe(arguments[1], arguments[2], ttl),
                 std::bind_front(kv::set, std::vector{to_item(display(arguments[1]), arguments[2], ttl)}),
                 flag_schema);
}

Routine<Value> set_if_absent(Fiber& fiber, Arguments arguments) {
  const std::optional<double> ttl = ttl_among(arguments[3]);
  kv::Item item = to_item(display(arguments[1]), arguments[2], ttl);
  if (item.type.empty()) raise(kinds::value, "`set_nx` needs a value other than null");
  return perform(fiber, arguments[0], "kv.set_nx", describe(arguments[1], arguments[2], ttl),
                 std::bind_front(kv::set_if_absent, std::move(item)), flag_schema);
}

Routine<Value> increase(Fiber& fiber, Arguments arguments) {
  if (!arguments[2].is(Tag::Int))
    raise(kinds::overflow, "`incr` counts in 64 bits, which the amount does not fit");
  return perform(fiber, arguments[0], "kv.incr", make_map({{"key", arguments[1]}, {"amount", arguments[2]}}),
                 std::bind_front(kv::increase, display(arguments[1]), arguments[2].as_int()), integer_schema);
}

Routine<Value> remove(Fiber& fiber, Arguments arguments) {
  return perform_on_key(fiber, arguments, "kv.del", kv::remove, flag_schema);
}

Routine<Value> expire(Fiber& fiber, Arguments arguments) {
  const double ttl = to_ttl(arguments[2]);
  return perform(fiber, arguments[0], "kv.expire", make_map({{"key", arguments[1]}, {"ttl", ttl}}),
                 std::bind_front(kv::expire, display(arguments[1]), ttl), flag_schema);
}

Routine<Value> flush(Fiber& fiber, Arguments arguments) {
  return perform(
      fiber, arguments[0], "kv.flush", make_map(), [](double) { return kv::flush(); }, flag_schema);
}

// For agents.

Routine<Value> agent_query(Fiber& fiber, Arguments arguments) {
  const std::string text = letters::fold(arguments[1].text());
  std::vector<std::string> words(1);
  for (std::size_t offset = 0; offset < text.size();) {
    const char32_t letter = next_code_point(text, offset);
    if (!letters::is_space(letter)) {
      append_code_point(words.back(), letter);
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  const Routine<Value> searching =
      perform(fiber, arguments[0], "kv.search", make_map({{"query", arguments[1]}}),
              std::bind_front(kv::search, std::move(words)));
  const Value rows = co_await searching;
  std::vector<Value> found;
  for (const Value& row : rows.items()) {
    found.push_back(
        make_map({{"key", row.items()[0]}, {"value", stored_value(row)}, {"type", row.items()[2]}}));
  }
  co_return make_list(std::move(found));
}

Routine<Value> agent_store(Fiber& fiber, Arguments arguments) {
  Value details = describe(arguments[1], arguments[2], {});
  std::vector items{to_item(display(arguments[1]), arguments[2])};
  if (!arguments[3].is_null()) {
    details.own_map().set("context", arguments[3]);
    items.push_back(to_item(std::string{context_prefix} + display(arguments[1]), arguments[3]));
  }
  return perform(fiber, arguments[0], "kv.set", details, std::bind_front(kv::set, std::move(items)),
                 flag_schema);
}

Routine<Value> agent_context(Fiber& fiber, Arguments arguments) {
  const Value& agent = arguments[1];
  const Value name = agent.is(Tag::Handle) ? agent.as_handle().field("name").value_or(agent) : agent;
  if (!name.is(Tag::String))
    raise(kinds::type, "`agent` must be an agent or its name, not {}", type_name(agent));
  const Routine<Value> surveying = perform(
      fiber, arguments[0], "kv.survey", make_map({{"agent", name}}),
      std::bind_front(kv::survey, fmt::format("agent:{}:", name.text()), std::string{context_prefix}));
  const Value found = co_await surveying;

  const Value keys = member(found, "keys");
  Value context = make_map({{"agent_name", name}, {"kv_keys", keys}, {"kv_count", keys.items().size()}});
  if (const Value data = to_map(member(found, "data")); is_true(data))
    context.own_map().set("agent_kv_data", data);
  if (const Value notes = to_map(member(found, "contexts")); is_true(notes))
    context.own_map().set("kv_contexts", notes);
  co_return context;
}

constexpr vm::Builtin reader(std::string_view name, std::string_view aliases, std::string_view parameters,
                             std::string_view help, vm::ResumableFunction code) {
  return {{name, parameters, help, EffectClass::Read, aliases}, code};
}

constexpr vm::Builtin writer(std::string_view name, std::string_view aliases, std::string_view parameters,
                             std::string_view help, vm::ResumableFunction code) {
  return {{.name = name,
           .parameters = parameters,
           .help = help,
           .effect = EffectClass::Write,
           .aliases = aliases,
           .leaves_evidence = true},
          code};
}

// The name, and then the tool name and the bare name.
#define NEXA_KV(name) "std.kv." name, "std.kv.std_kv_" name " kv_" name
#define NEXA_AGENT_KV(name) "agent_kv_" name, "std.kv.std_kv_agent_kv_" name " std.kv.agent_kv_" name

constexpr std::array builtins{
    reader("std.kv.open", "kv_open", R"(path: str = ":memory:")",
           "Opens a store in a SQLite file, in `postgres://...` or in memory.", open),
    reader(NEXA_KV("get"), "kv, key: str, default = null",
           "Gives a key's value. `kv` may be a declared name.", get),
    reader(NEXA_KV("get_int"), "kv, key: str, default = 0", "Gives a key's value as an integer.", get_int),
    reader(NEXA_KV("get_str"), R"(kv, key: str, default = "")",
           "Gives a key's value as it is stored, as text.", get_str),
    reader(NEXA_KV("get_json"), "kv, key: str", "Gives a key's stored text parsed as JSON, or null.",
           get_json),
    reader(NEXA_KV("has"), "kv, key: str", "Says whether a key is there.", has),
    reader(NEXA_KV("list"), R"(kv, prefix: str = "")", "Gives the keys that start with a prefix, sorted.",
           list),
    reader(NEXA_KV("ttl"), "kv, key: str", "Gives the seconds that a key has left, or null.", ttl),
    writer(NEXA_KV("set"), "kv, key: str, value, opts: dict|str|null = {}",
           R"(Sets a key, for `{"ttl": SECONDS}` or for good. A null value deletes it.)", set),
    writer(NEXA_KV("set_nx"), "kv, key: str, value, opts: dict|str|null = {}",
           "Sets a key unless it is there, and says whether it did.", set_if_absent),
    writer(NEXA_KV("incr"), "kv, key: str, amount: int = 1", "Adds to a key's integer, and gives the sum.",
           increase),
    writer(NEXA_KV("del"), "kv, key: str", "Deletes a key, and says whether it was there.", remove),
    writer(NEXA_KV("expire"), "kv, key: str, ttl_seconds: float",
           "Gives a key so many seconds more, and says whether it was there.", expire),
    writer(NEXA_KV("flush"), "kv", "Deletes every key.", flush),
    reader(NEXA_AGENT_KV("query"), "kv, semantic_query: str",
           "Gives the entries in whose key or value every word occurs, in any case.", agent_query),
    writer(NEXA_AGENT_KV("store"), "kv, key: str, value, context = null",
           "Sets a key, and keeps the context under `_ctx:KEY`.", agent_store),
    reader(NEXA_AGENT_KV("context"), "kv, agent",
           "Gives all keys, the values under `agent:NAME:`, and the contexts.", agent_context)};

#undef NEXA_KV
#undef NEXA_AGENT_KV

}  // namespace

vm::Builtins kv_builtins() {
  return builtins;
}

}  // namespace nexa::data
