#include "agent/orchestration/context.h"

#include "agent/orchestration/flow.h"
#include "agent/properties.h"
#include "agent/session.h"
#include "support/text.h"
#include "value/display.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

// The slot's name if the property is `shared:NAME`, and nothing if it is one of the two plain choices.
std::string read_slot(const Properties& block, std::string_view name, std::string_view usual,
                      std::string_view other) {
  const std::string text = block.text(name);
  const auto [kind, slot] = cut(text, ":");
  if (kind == "shared" && !slot.empty()) return std::string{slot};
  if (!text.empty() && text != usual && text != other)
    block.refuse(name, fmt::format(R"({}, {} or "shared:NAME")", usual, other));
  return {};
}

void read_inheritance(const Properties& block, ContextRule& rule) {
  const Value given = block.get("inherit");
  if (given.is_null()) return;
  const Value parts = given.is_sequence() ? given : make_list({given});
  for (const Value& part : parts.items()) {
    if (equal(part, "messages")) {
      rule.inherits_messages = true;
    } else if (equal(part, "artifacts")) {
      rule.inherits_artifacts = true;
    } else if (equal(part, "tool_results")) {
      rule.inherits_tool_results = true;
    } else {
      block.refuse("inherit", "a list of messages, artifacts and tool_results");
    }
  }
}

// A protocol stands for its name.
std::string read_schema_name(const Properties& block, std::string_view name) {
  const Value given = block.get(name);
  return given.is_null() ? "" : display(given);
}

Value read_shared(run::Task& task, const Definition& agent) {
  const Value context = member(Flow::of(task).slots, agent.context.source_slot);
  if (context.is_null()) {
    raise(kinds::value, "agent `{}` reads `shared:{}`, which no agent has written in this flow", agent.name,
          agent.context.source_slot);
  }
  return context;
}

void check_schema(const Definition& agent, const Session& sender) {
  const std::string& wanted = agent.context.input_schema;
  if (wanted.empty() || wanted == sender.schema_name()) return;
  raise(kinds::value, "agent `{}` takes a context of the schema `{}`, but that of agent `{}` has {}",
        agent.name, wanted, sender.definition().name,
        sender.schema_name().empty() ? "none" : fmt::format("`{}`", sender.schema_name()));
}

void inherit(const ContextRule& rule, const Session& sender, Progress& progress) {
  if (rule.inherits_messages) progress.history = sender.history();
  if (rule.inherits_artifacts) add_to(progress.inherited.artifacts, sender.findings().artifacts);
  if (rule.inherits_tool_results) add_to(progress.inherited.tool_results, sender.findings().tool_results);
}

}  // namespace

ContextRule read_context_rule(std::string_view agent, const Value& block) {
  if (block.is_null()) return {};
  if (!block.is(Tag::Map)) raise(kinds::value, "the `context` of agent `{}` must be a block", agent);
  const Properties properties{fmt::format("the context of agent `{}`", agent), block};
  ContextRule rule{.is_declared = true,
                   .is_fresh = member_text(block, "source") == "fresh",
                   .discards = member_text(block, "sink") == "discard",
                   .source_slot = read_slot(properties, "source", "upstream", "fresh"),
                   .sink_slot = read_slot(properties, "sink", "downstream", "discard"),
                   .input_schema = read_schema_name(properties, "input_schema"),
                   .output_schema = read_schema_name(properties, "output_schema"),
                   .max_history_turns = properties.count("max_history_turns", 1)};
  read_inheritance(properties, rule);
  return rule;
}

std::vector<std::string> receive_contexts(run::Task& task, const Definition& agent, Input& input,
                                          Progress& progress) {
  const ContextRule& rule = agent.context;
  if (rule.is_fresh) progress.history = {};
  progress.inherited = {make_list(), make_list()};

  std::vector<std::string> texts;
  const auto receive = [&](const Session& sender) {
    check_schema(agent, sender);
    inherit(rule, sender, progress);
    texts.push_back(sender.display());
  };
  if (!rule.source_slot.empty()) receive(*handle_cast<Session>(read_shared(task, agent)));
  for (const Value& context : input.contexts) {
    const Session& sender = *handle_cast<Session>(context);
    if (rule.is_fresh || !rule.source_slot.empty() || sender.definition().context.discards) {
      texts.push_back(sender.output());
    } else {
      receive(sender);
    }
  }
  if (input.text.empty() && !texts.empty()) {
    input.text = std::move(texts.back());
    texts.pop_back();
  }
  return texts;
}

void share_context(run::Task& task, const DefinitionPointer& agent, const Progress& progress) {
  Flow::of(task).slots.own_map().set(agent->context.sink_slot, make_handle<Session>(agent, progress));
}

}  // namespace nexa::agent
