#include "providers/chat.h"

#include "providers/chat_reply.h"
#include "providers/schemas.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::providers {
namespace {

constexpr std::string_view old_cap_field = "max_tokens";
constexpr std::string_view new_cap_field = "max_completion_tokens";

void add_members(Value& target, const Value& members) {
  if (!members.is(Tag::Map)) return;
  for (const auto& [key, value] : members.as_map()) target.own_map().set(key, value);
}

std::string write_tools(const ToolList& tools) {
  std::vector<Value> list;
  for (const ToolDefinition& tool : tools.definitions) {
    const Value function = make_map(
        {{"name", wire_name(tool.name)}, {"description", tool.description}, {"parameters", tool.parameters}});
    list.push_back(make_map({{"type", "function"}, {"function", function}}));
  }
  return to_json(make_list(std::move(list)));
}

class ChatProvider final : public Provider {
 public:
  explicit ChatProvider(Connection connection)
      : url_{join_url(connection.base_url, "/chat/completions")},
        host_{to_lower(host_of(url_))},
        opening_{fmt::format(R"({{"model":{},"messages":[)", to_json(connection.model_id))},
        cap_field_{std::move(connection.max_tokens_field)} {
    const bool is_azure = host_.ends_with(".azure.com");
    if (cap_field_.empty())
      cap_field_ = is_azure || host_ == "api.openai.com" ? new_cap_field : old_cap_field;
    headers_.emplace_back("Content-Type", "application/json");
    if (connection.key.empty()) return;
    headers_.emplace_back(is_azure ? "api-key" : "Authorization",
                          (is_azure ? "" : "Bearer ") + connection.key);
  }

  Call prepare(const Request& request, TextSink on_text) override {
    ChatReading reading{.origin = host_, .tools = request.tools, .on_text = std::move(on_text)};
    if (request.max_tokens && !has_switched_cap_field_) {
      reading.adapt = [this, sent = cap_field_](std::string_view body) {
        return switch_cap_field(sent, body);
      };
    }
    return {{.method = "POST", .url = url_, .headers = headers_, .body = write_body(request)},
            make_chat_reader(std::move(reading))};
  }

 private:
  bool switch_cap_field(std::string_view sent, std::string_view complaint) {
    if (complaint.find(sent) == std::string_view::npos) return false;
    cap_field_ = sent == old_cap_field ? new_cap_field : old_cap_field;
    has_switched_cap_field_ = true;
    return true;
  }

  bool takes_schema(const OutputFormat& format) const {
    return !format.schema.is_null() && host_ != "api.deepseek.com";
  }

  std::string write_body(const Request& request) const {
    const std::string options = write_options(request);
    const auto sent = request.messages.subspan(request.first_sent);
    std::string body = opening_;
    append_system(body, request);
    std::size_t size = body.size() + options.size();
    for (const MessagePointer& message : sent) size += bytes_of(*message).size();
    body.reserve(size);
    for (const MessagePointer& message : sent) body += bytes_of(*message);
    if (body.ends_with(',')) body.pop_back();
    body += options;
    return body;
  }

  // `json_object` is refused unless a message says "JSON", and it carries no schema.
  void append_system(std::string& body, const Request& request) const {
    const OutputFormat* format = request.format;
    if (format == nullptr || takes_schema(*format)) {
      if (request.system != nullptr) body += bytes_of(*request.system);
      return;
    }
    std::string text = request.system == nullptr ? "" : request.system->text;
    if (!format->schema.is_null()) {
      text += "\n\nAnswer with JSON that fits this schema: " + to_json(format->schema);
    } else if (to_lower(text).find("json") == std::string::npos) {
      text += "\n\nAnswer in JSON.";
    }
    body += write_message({.role = Role::System, .text = std::string{trim(text)}});
  }

  // All that follows the last message.
  std::string write_options(const Request& request) const {
    std::string options = "]";
    if (const ToolList* tools = request.tools) {
      options.append(R"(,"tools":)").append(tools->wire.for_provider(*this, [&] {
        return write_tools(*tools);
      }));
      if (request.must_call_tool) options += R"(,"tool_choice":"required")";
    }
    if (const OutputFormat* format = request.format) {
      options.append(R"(,"response_format":)");
      options.append(format->wire.for_provider(*this, [&] { return write_format(*format); }));
    }
    if (request.max_tokens) options += fmt::format(",{}:{}", to_json(cap_field_), *request.max_tokens);
    if (request.temperature) options += fmt::format(R"(,"temperature":{})", *request.temperature);
    if (request.stream) options += R"(,"stream":true,"stream_options":{"include_usage":true})";
    options += '}';
    return options;
  }

  std::string write_format(const OutputFormat& format) const {
    if (!takes_schema(format)) return R"({"type":"json_object"})";
    const std::optional<Value> strict = strict_form(format.schema);
    const Value described = make_map({{"name", wire_name(format.name)},
                                      {"schema", strict.value_or(format.schema)},
                                      {"strict", strict.has_value()}});
    return to_json(make_map({{"type", "json_schema"}, {"json_schema", described}}));
  }

  const std::string& bytes_of(const Message& message) const {
    return message.wire.for_provider(*this, [&] { return write_message(message); });
  }

  // With a comma after it.
  std::string write_message(const Message& message) const {
    Value data = to_data(message);
    // The API has no such member in a tool's result, and strict servers refuse it.
    if (message.role == Role::Tool) data.own_map().erase("name");
    const Value state = member_text(message.state, "origin") == host_ ? message.state : Value{};
    add_members(data, member(state, "message"));
    const Value call_states = member(state, "calls");
    for (std::size_t index = 0; index < message.calls.size(); ++index) {
      Value& call = data.own_map().slot("tool_calls").own_items()[index];
      call.own_map().slot("function").own_map().set("name", wire_name(message.calls[index].name));
      if (index < items_of(call_states).size()) add_members(call, call_states.items()[index]);
    }
    return to_json(data) + ',';
  }

  std::string url_;
  std::string host_;
  std::string opening_;
  io::Headers headers_;
  std::string cap_field_;
  bool has_switched_cap_field_ = false;
};

}  // namespace

std::unique_ptr<Provider> make_chat_provider(Connection connection) {
  return std::make_unique<ChatProvider>(std::move(connection));
}

}  // namespace nexa::providers
