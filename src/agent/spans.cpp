#include "agent/spans.h"

#include "value/json.h"

namespace nexa::agent {
namespace {

using providers::Message;
using providers::Role;

void describe_model(run::Span& span, std::string_view model) {
  const config::ModelName name{model};
  const std::string_view provider = name.provider;
  span.set("gen_ai.provider.name", provider.empty()       ? "openai"
                                   : provider == "gemini" ? "gcp.gemini"
                                                          : provider);
  span.set("gen_ai.request.model", name.id);
}

Value text_part(std::string_view text) {
  return make_map({{"type", "text"}, {"content", text}});
}

Value describe(const Message& message) {
  std::vector<Value> parts;
  if (message.role == Role::Tool) {
    parts.push_back(
        make_map({{"type", "tool_call_response"}, {"id", message.call_id}, {"response", message.text}}));
  } else if (!message.text.empty()) {
    parts.push_back(text_part(message.text));
  }
  for (const providers::ToolCall& call : message.calls) {
    parts.push_back(make_map({{"type", "tool_call"},
                              {"id", call.id},
                              {"name", call.name},
                              {"arguments", try_parse_json(call.arguments).value_or(call.arguments)}}));
  }
  return make_map({{"role", name_of(message.role)}, {"parts", make_list(std::move(parts))}});
}

// Only what the model has not been sent before, or a run's spans would grow with the square of its length.
void describe_input(run::Span& span, const providers::Request& request) {
  std::size_t first = request.messages.size();
  while (first > request.first_sent && request.messages[first - 1]->role != Role::Assistant) --first;
  std::vector<Value> messages;
  for (const providers::MessagePointer& message : request.messages.subspan(first)) {
    messages.push_back(describe(*message));
  }
  span.set_content("gen_ai.input.messages", make_list(std::move(messages)));
  if (request.system != nullptr && first == request.first_sent) {
    span.set_content("gen_ai.system_instructions", make_list({text_part(request.system->text)}));
  }
}

void describe_reply(run::Span& span, const providers::Reply& reply) {
  if (const std::optional<providers::Usage>& usage = reply.usage) {
    span.set_number("gen_ai.usage.input_tokens", usage->input_tokens);
    span.set_number("gen_ai.usage.output_tokens", usage->output_tokens);
    span.set_number("gen_ai.usage.cache_read.input_tokens", usage->cache_read_tokens);
    span.set_number("gen_ai.usage.cache_creation.input_tokens", usage->cache_write_tokens);
  }
  if (!span.wants_content()) return;
  Value message = describe(reply.message);
  const std::string_view ending = reply.message.calls.empty() ? "stop" : "tool_call";
  message.own_map().set("finish_reason", reply.flaw.empty() ? ending : "error");
  span.set_content("gen_ai.output.messages", make_list({message}));
}

}  // namespace

vm::Routine<Value> trace_agent_call(run::Task& task, DefinitionPointer definition, std::string model,
                                    vm::Routine<Value> call) {
  run::Span span{task, "invoke_agent", definition->name};
  span.set("gen_ai.agent.name", definition->name);
  describe_model(span, model);
  vm::Completion completion = co_await vm::capture(std::move(call));
  span.end(completion);
  co_return std::move(completion).unwrap();
}

vm::Routine<Value> trace_request(run::Task& task, const ModelRequest& request, vm::Routine<Value> exchange) {
  const providers::Request& sent = request.request;
  run::Span span{task, "chat", config::ModelName{request.model.name()}.id};
  span.mark_as_client();
  span.set("gen_ai.agent.name", sent.agent);
  describe_model(span, request.model.name());
  if (sent.max_tokens) span.set_number("gen_ai.request.max_tokens", *sent.max_tokens);
  if (sent.temperature) span.set_number("gen_ai.request.temperature", *sent.temperature);
  if (span.wants_content()) describe_input(span, sent);

  vm::Completion completion = co_await vm::capture(std::move(exchange));
  if (!completion.failed) describe_reply(span, providers::reply_from_record(completion.value));
  span.end(completion);
  co_return std::move(completion).unwrap();
}

}  // namespace nexa::agent
