#include "agent/output.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "agent/typed_json.h"
#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"
#include "value/schema.h"

namespace nexa::agent {
namespace {

constexpr std::size_t max_problems_shown = 8;
constexpr int max_shape_depth = 64;

Value parse_reply(std::string_view reply) {
  try {
    return parse_json(unwrap_reply(reply));
  } catch (const Raised& raised) {
    raise(kinds::validation, "{} is not JSON ({})", abbreviate(reply), raised.error.as_error().message);
  }
}

providers::OutputFormat format_of(std::string_view agent, Value schema) {
  return {.name = fmt::format("{}_schema", agent), .schema = std::move(schema)};
}

Value schema_of_shape(const Value& shape, int depth) {
  constexpr std::array<std::string_view, 4> leaves{"string", "number", "integer", "boolean"};
  if (depth > max_shape_depth) raise(kinds::value, "`output_schema` is nested too deeply");
  if (shape.is(Tag::String) && std::ranges::count(leaves, shape.text()) > 0)
    return make_map({{"type", shape}});
  if (shape.is(Tag::List) && shape.items().size() == 1) {
    return make_map({{"type", "array"}, {"items", schema_of_shape(shape.items().front(), depth + 1)}});
  }
  if (!shape.is(Tag::Map) || shape.as_map().empty()) {
    raise(
        kinds::value,
        R"(`output_schema` takes "string", "number", "integer", "boolean", a list of one such type, or a map )"
        "of at least one field, but got {}",
        abbreviate(shape));
  }
  Value properties = make_map();
  for (const auto& [name, field] : shape.as_map()) {
    properties.own_map().set(display(name), schema_of_shape(field, depth + 1));
  }
  return make_map({{"type", "object"},
                   {"properties", properties},
                   {"required", make_list(to_sequence(properties).items())},
                   {"additionalProperties", false}});
}

// Of a value that fits its schema: fields in the schema's order, and each number in its declared type.
Value arrange(const Value& value, const Value& schema) {
  const std::string_view type = member_text(schema, "type");
  if (type == "number") return conform(value, {.kind = vm::Type::Kind::Float});
  if (type == "integer") return conform(value, {.kind = vm::Type::Kind::Int});
  if (type == "array") {
    const Value item_schema = member(schema, "items");
    Value list = value;
    for (Value& item : list.own_items()) item = arrange(item, item_schema);
    return list;
  }
  if (type != "object") return value;
  const Value properties = member(schema, "properties");
  Value map = make_map();
  for (const auto& [name, property] : properties.as_map()) {
    map.own_map().set(name, arrange(member(value, name.text()), property));
  }
  return map;
}

}  // namespace

OutputRule protocol_output(std::string_view agent, const vm::Type& protocol) {
  std::vector<Property> properties;
  std::vector<std::string> fields;
  for (const auto& [name, type] : protocol.fields) {
    properties.push_back({name, type, !is_optional(type)});
    fields.push_back(fmt::format("{} ({})", to_json(name), vm::describe(*type)));
  }
  return {
      .format = format_of(agent, object_schema(properties)),
      .instruction = fmt::format("Answer with one bare JSON object and nothing else, with these fields: {}.",
                                 join(fields, ", ")),
      .protocol = protocol.name,
      .read = [&protocol](std::string_view reply) { return conform(parse_reply(reply), protocol); }};
}

OutputRule shaped_output(std::string_view agent, const Value& shape) {
  if (!shape.is(Tag::Map)) raise(kinds::value, "`output_schema` must be a map, but is {}", abbreviate(shape));
  return schema_output(agent, schema_of_shape(shape, 0));
}

OutputRule json_output() {
  return {.format = providers::OutputFormat{}, .read = parse_reply};
}

OutputRule schema_output(std::string_view agent, const Value& schema) {
  const auto read = [schema, validator = Schema{schema}](std::string_view reply) {
    const Value value = parse_reply(reply);
    std::vector<std::string> problems = validator.problems(value);
    if (!problems.empty()) raise(kinds::validation, "{}", summarise(std::move(problems)));
    return arrange(value, schema);
  };
  return {.format = format_of(agent, schema), .read = read};
}

OutputRule value_output(vm::Type type) {
  std::string instruction =
      fmt::format("Answer with one bare JSON value of type {}, and nothing else.", vm::describe(type));
  const auto read = [type = std::move(type)](std::string_view reply) {
    const std::string_view text = unwrap_reply(reply);
    return conform(try_parse_json(text).value_or(text), type);
  };
  return {.instruction = std::move(instruction), .read = read};
}

std::string_view unwrap_reply(std::string_view reply) {
  constexpr std::string_view fence = "```";
  reply = trim(reply);
  if (reply.starts_with("<think>") && reply.find("</think>") != std::string_view::npos) {
    reply = trim(cut(reply, "</think>").second);
  }
  if (!reply.starts_with(fence)) return reply;
  reply.remove_prefix(fence.size());
  if (reply.ends_with(fence)) reply.remove_suffix(fence.size());
  // The fence may name a language, but a word that stands alone is the answer.
  const auto* after_word =
      std::ranges::find_if(reply, [](unsigned char byte) { return std::isalpha(byte) == 0; });
  const std::string_view rest = trim({after_word, reply.end()});
  return rest.empty() ? trim(reply) : rest;
}

std::string summarise(std::vector<std::string> problems) {
  if (problems.size() > max_problems_shown) {
    const std::size_t hidden = problems.size() - max_problems_shown;
    problems.resize(max_problems_shown);
    problems.push_back(fmt::format("and {} more", hidden));
  }
  return join(problems, "; ");
}

}  // namespace nexa::agent
