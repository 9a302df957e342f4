#include "providers/chat_reply.h"

#include <algorithm>
#include <unordered_map>

#include "providers/failures.h"
#include "providers/schemas.h"
#include "providers/sse.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::providers {
namespace {

std::optional<Usage> read_usage(const Value& usage) {
  const Value input = member(usage, "prompt_tokens");
  const Value output = member(usage, "completion_tokens");
  // A bound keeps sums from overflowing.
  const auto is_count = [](const Value& count) {
    return count.is(Tag::Int) && count.as_int() >= 0 && count.as_int() < (std::int64_t{1} << 40);
  };
  if (!is_count(input) || !is_count(output)) return std::nullopt;
  return Usage{input.as_int(), output.as_int()};
}

// Tool calls, put together from whole ones or from deltas.
class CallList {
 public:
  struct Part {
    ToolCall call;
    // Gemini's thought signature.
    Value extra_content;
  };

  void add_whole(const Value& call) { merge(parts_.emplace_back(), call); }
  void add_delta(const Value& delta) { merge(part_for(delta), delta); }
  std::vector<Part>& parts() { return parts_; }

 private:
  // Some servers leave `index` out, and some give every call 0.
  Part& part_for(const Value& delta) {
    const Value given_index = member(delta, "index");
    const std::int64_t index = given_index.is(Tag::Int) ? given_index.as_int() : latest_index_;
    latest_index_ = index;
    const auto [place, is_new] = places_.try_emplace(index, parts_.size());
    if (is_new || opens_call(delta, parts_[place->second].call)) {
      place->second = parts_.size();
      parts_.emplace_back();
    }
    return parts_[place->second];
  }

  static bool opens_call(const Value& delta, const ToolCall& latest) {
    const Value function = member(delta, "function");
    if (member_text(function, "name").empty() || latest.name.empty()) return false;
    const std::string_view id = member_text(delta, "id");
    if ((!id.empty() && id != latest.id) || member_text(function, "name") != latest.name) return true;
    // Without ids to go by, a name that brings new arguments after whole ones is another call.
    const Value arguments = member(function, "arguments");
    const bool brings_arguments =
        arguments.is(Tag::Map) || member_text(function, "arguments").starts_with('{');
    return brings_arguments && latest.arguments.ends_with('}') &&
           try_parse_json(latest.arguments).has_value();
  }

  static void merge(Part& part, const Value& delta) {
    const Value function = member(delta, "function");
    if (part.call.id.empty()) part.call.id = member_text(delta, "id");
    if (part.call.name.empty()) part.call.name = member_text(function, "name");
    const Value arguments = member(function, "arguments");
    if (!arguments.is_null()) {
      part.call.arguments += arguments.is(Tag::String) ? std::string{arguments.text()} : to_json(arguments);
    }
    if (Value extra = member(delta, "extra_content"); is_true(extra)) part.extra_content = std::move(extra);
  }

  std::vector<Part> parts_;
  // For each index, the place in `parts_` of the latest call that had it.
  std::unordered_map<std::int64_t, std::size_t> places_;
  std::int64_t latest_index_ = 0;
};

class ChatReader final : public ReplyReader {
 public:
  explicit ChatReader(ChatReading reading) : reading_{std::move(reading)} {}

  bool feed(const io::HttpResponse& /*head*/, std::string_view bytes) override {
    if (!events_) {
      // Some servers answer a request for a stream with one JSON body, and some mislabel their streams.
      whole_body_ += bytes;
      if (!is_whole_body_ && !trim(bytes).empty()) choose_framing();
      if (!events_) return true;
      bytes = whole_body_;
    }
    if (!events_->feed(bytes)) failure_ = {.message = "an event of the stream is too large"};
    return !failure_;
  }

  bool is_complete() const override { return is_done_; }

  Answer finish(const io::HttpResponse& response, io::Duration now) override {
    if (response.status < 200 || response.status > 299) {
      if (response.status == 400 && reading_.adapt && reading_.adapt(response.body)) return Adapted{};
      return failure_of_response(response, now);
    }
    if (events_) {
      finish_stream();
    } else {
      read_body(whole_body_.empty() ? response.body : whole_body_);
    }
    if (failure_) return *failure_;
    return take_reply();
  }

 private:
  void choose_framing() {
    const char first = trim(whole_body_).front();
    is_whole_body_ = first == '{' || first == '<';
    if (is_whole_body_) return;
    events_.emplace([this](std::string_view type, std::string_view data) { read_event(type, data); });
  }

  void finish_stream() {
    if (!failure_) events_->finish();
    if (failure_ || is_done_ || !finish_reason_.empty()) return;
    failure_ = {.message = "the stream ended before the reply was finished", .is_passing = true};
  }

  void read_body(const std::string& text) {
    std::optional<Value> body = try_parse_json(text);
    if (!body) body = try_parse_json(repair_utf8(text));
    if (body && read_choice(*body, "message")) return;
    // A body that stops short is a broken transfer. Anything else would be the same next time.
    const bool is_cut_short = !body && (trim(text).empty() || trim(text).starts_with('{'));
    if (failure_) return;
    failure_ = {.message = "the response is no chat completion: " + excerpt(text),
                .is_passing = is_cut_short};
  }

  void read_event(std::string_view type, std::string_view data) {
    if (is_done_ || failure_ || type == "ping" || trim(data).empty()) return;
    is_done_ = trim(data) == "[DONE]";
    if (is_done_) return;
    const std::optional<Value> chunk = try_parse_json(data);
    if (type == "error" && member(chunk.value_or(Value{}), "error").is_null()) {
      failure_ = failure_of_error(chunk.value_or(data));
    } else if (chunk) {
      read_choice(*chunk, "delta");
    } else if (type.empty() || type == "message") {
      failure_ = {.message = "a chunk of the stream is not JSON: " + excerpt(data), .is_passing = true};
    }
  }

  // False if there was no choice to read. `part_name` is "message" or "delta".
  bool read_choice(const Value& body, std::string_view part_name) {
    if (const auto usage = read_usage(member(body, "usage"))) usage_ = usage;
    const Value choices = member(body, "choices");
    const Value choice = items_of(choices).empty() ? Value{} : choices.items().front();
    for (const Value& error : {member(body, "error"), member(choice, "error")}) {
      if (is_true(error)) failure_ = failure_of_error(error);
    }
    if (failure_ || !choice.is(Tag::Map)) return false;
    if (const auto reason = member_text(choice, "finish_reason"); !reason.empty()) finish_reason_ = reason;
    read_part(member(choice, part_name));
    return true;
  }

  void read_part(const Value& part) {
    const std::string text = text_of_content(member(part, "content"));
    text_ += text;
    if (events_ && reading_.on_text && !text.empty()) reading_.on_text(text);
    refusal_ += member_text(part, "refusal");
    reasoning_ += member_text(part, "reasoning_content");
    const Value details = member(part, "reasoning_details");
    reasoning_details_.insert(reasoning_details_.end(), items_of(details).begin(), items_of(details).end());
    const Value calls = member(part, "tool_calls");
    for (const Value& call : items_of(calls)) events_ ? calls_.add_delta(call) : calls_.add_whole(call);
  }

  std::string flaw() const {
    if (!refusal_.empty()) return "the model refused: " + excerpt(refusal_);
    if (finish_reason_.empty() || finish_reason_ == "stop" || finish_reason_ == "tool_calls") return {};
    if (finish_reason_ == "length") {
      return "the reply was cut off at the token limit; raise `max_tokens` or shorten the conversation";
    }
    if (finish_reason_ == "content_filter") return "the provider's content filter stopped the reply";
    return fmt::format("the reply ended with finish_reason `{}`", excerpt(finish_reason_));
  }

  std::string own_name(std::string name) const {
    if (reading_.tools == nullptr) return name;
    const auto& tools = reading_.tools->definitions;
    if (std::ranges::count(tools, name, &ToolDefinition::name) > 0) return name;
    const auto tool =
        std::ranges::find_if(tools, [&](const auto& one) { return wire_name(one.name) == name; });
    return tool == tools.end() ? name : tool->name;
  }

  Value take_state() {
    std::vector<CallList::Part>& parts = calls_.parts();
    const bool has_thoughts = !reasoning_.empty() && !parts.empty();
    const bool has_signatures =
        std::ranges::any_of(parts, [](const auto& part) { return !part.extra_content.is_null(); });
    if (!has_thoughts && !has_signatures && reasoning_details_.empty()) return {};
    Value members = make_map();
    if (has_thoughts) members.own_map().set("reasoning_content", reasoning_);
    if (!reasoning_details_.empty()) {
      members.own_map().set("reasoning_details", make_list(std::move(reasoning_details_)));
    }
    std::vector<Value> calls;
    calls.reserve(parts.size());
    for (const CallList::Part& part : parts) {
      calls.push_back(part.extra_content.is_null() ? Value{}
                                                   : make_map({{"extra_content", part.extra_content}}));
    }
    return make_map(
        {{"origin", reading_.origin}, {"message", members}, {"calls", make_list(std::move(calls))}});
  }

  Reply take_reply() {
    Reply reply{.usage = usage_, .flaw = flaw()};
    reply.message.text = std::move(text_);
    if (!reply.flaw.empty()) return reply;
    reply.message.state = take_state();
    for (auto& [call, extra_content] : calls_.parts()) {
      call.name = own_name(std::move(call.name));
      if (trim(call.arguments).empty()) call.arguments = "{}";
      reply.message.calls.push_back(std::move(call));
    }
    return reply;
  }

  ChatReading reading_;
  // Set once the body is known to be a stream. Until then its bytes gather in `whole_body_`.
  std::optional<SseParser> events_;
  std::string whole_body_;
  bool is_whole_body_ = false;
  bool is_done_ = false;

  std::optional<Failure> failure_;
  std::string finish_reason_;
  std::string text_;
  std::string refusal_;
  std::string reasoning_;
  std::vector<Value> reasoning_details_;
  CallList calls_;
  std::optional<Usage> usage_;
};

}  // namespace

std::unique_ptr<ReplyReader> make_chat_reader(ChatReading reading) {
  return std::make_unique<ChatReader>(std::move(reading));
}

}  // namespace nexa::providers
