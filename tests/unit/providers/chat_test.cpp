#include "providers/chat.h"

#include <gtest/gtest.h>

#include "providers/schemas.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::providers {
namespace {

// A reply's record, or "retry: ..." or "fail: ...".
std::string describe(const Answer& answer) {
  if (const auto* reply = std::get_if<Reply>(&answer)) return to_json(to_record(*reply));
  if (const auto* failure = std::get_if<Failure>(&answer))
    return (failure->is_passing ? "retry: " : "fail: ") + failure->message;
  return "adapted";
}

std::string event(std::string_view delta, std::string_view finish_reason = "null") {
  return fmt::format("data: {{\"choices\":[{{\"delta\":{},\"finish_reason\":{}}}]}}\n\n", delta,
                     finish_reason);
}

std::string call_events(std::initializer_list<std::string_view> deltas) {
  std::string events;
  for (const std::string_view delta : deltas) events += event(fmt::format(R"({{"tool_calls":[{}]}})", delta));
  return events + event("{}", R"("tool_calls")");
}

std::string body(std::string_view message, std::string_view finish_reason = "stop") {
  return fmt::format(R"({{"choices":[{{"message":{},"finish_reason":"{}"}}]}})", message, finish_reason);
}

// Nothing here connects: a provider only makes and reads bytes.
class Chat : public testing::Test {
 protected:
  void use(const std::string& base_url) {
    earlier = std::exchange(provider, make_chat_provider({base_url, "key", "m"}));
  }

  Provider::Call prepare() {
    request.messages = messages;
    return provider->prepare(request, [this](std::string_view text) { shown += text; });
  }

  std::string sent(std::string_view part) {
    return to_json(member(parse_json(prepare().request.body), part));
  }

  Answer answer(const io::HttpResponse& response) {
    return prepare().reader->finish(response, std::chrono::seconds{784111777});
  }
  std::string read(std::string text, int status = 200) {
    return describe(answer({status, {}, std::move(text)}));
  }

  Answer stream_in(const std::vector<std::string_view>& pieces) {
    const auto reader = prepare().reader;
    for (const std::string_view piece : pieces) {
      if (!reader->feed({.status = 200}, piece)) break;
    }
    return reader->finish({.status = 200}, {});
  }
  std::string stream(std::string_view text) { return describe(stream_in({text})); }

  // "name arguments" for each call.
  std::string streamed_calls(std::initializer_list<std::string_view> deltas) {
    const Answer reply = stream_in({call_events(deltas)});
    std::vector<std::string> calls;
    for (const ToolCall& call : std::get<Reply>(reply).message.calls)
      calls.push_back(call.name + " " + call.arguments);
    return join(calls, "; ");
  }

  std::optional<double> retry_after(io::Headers headers) {
    return std::get<Failure>(answer({429, std::move(headers)})).retry_after_seconds;
  }

  std::unique_ptr<Provider> provider = make_chat_provider({"http://127.0.0.1/v1/", "key", "m"});
  std::unique_ptr<Provider> earlier;
  std::vector<MessagePointer> messages{make_message(Role::User, "hi")};
  Request request;
  std::string shown;
};

TEST_F(Chat, SendsOnlyWhatTheProgramSet) {
  const io::HttpRequest http = prepare().request;
  EXPECT_EQ(http.url, "http://127.0.0.1/v1/chat/completions");
  EXPECT_EQ(io::find_header(http.headers, "authorization"), "Bearer key");
  EXPECT_EQ(http.body, R"({"model":"m","messages":[{"role":"user","content":"hi"}]})");
  request.stream = true;
  request.temperature = 0.2;
  EXPECT_EQ(sent("stream_options"), R"({"include_usage":true})");
  EXPECT_EQ(sent("temperature"), "0.2");
}

TEST_F(Chat, AzureGetsItsHeaderAndKeepsItsQuery) {
  use("https://x.openai.azure.com/openai/deployments/d?api-version=1");
  const io::HttpRequest http = prepare().request;
  EXPECT_EQ(http.url, "https://x.openai.azure.com/openai/deployments/d/chat/completions?api-version=1");
  EXPECT_EQ(io::find_header(http.headers, "api-key"), "key");
  EXPECT_FALSE(io::find_header(http.headers, "authorization"));
}

TEST_F(Chat, SwitchesTheCapFieldOnce) {
  request.max_tokens = 9;
  EXPECT_EQ(sent("max_tokens"), "9");
  EXPECT_EQ(read("Unsupported parameter: 'max_tokens'", 400), "adapted");
  EXPECT_EQ(sent("max_completion_tokens"), "9");
  EXPECT_EQ(read("max_completion_tokens is too large", 400),
            "fail: HTTP 400: max_completion_tokens is too large");
}

TEST_F(Chat, AnOddToolNameIsMappedAndComesBack) {
  const ToolList tools{{{"a.b", "", make_map()}, {"a/b", "", make_map()}}};
  request.tools = &tools;
  EXPECT_NE(wire_name("a.b"), wire_name("a/b"));
  EXPECT_EQ(wire_name(std::string(100, 'x')).size(), 64);
  EXPECT_EQ(sent("tools").find("a.b"), std::string::npos);
  const std::string delta = fmt::format(R"({{"function":{{"name":"{}"}}}})", wire_name("a/b"));
  EXPECT_EQ(streamed_calls({delta}), "a/b {}");
}

TEST_F(Chat, OnlyASchemaThatFitsIsSentAsStrict) {
  const auto strict = [](std::string_view property, std::string_view required) {
    const auto schema =
        fmt::format(R"({{"type":"object","properties":{{"a":{}}},"required":{}}})", property, required);
    return to_json(strict_form(parse_json(schema)).value_or(Value{}));
  };
  EXPECT_EQ(
      strict(R"({"anyOf":[{"type":"string"},{"type":"null"}]})", "[]"),
      R"({"type":"object","properties":{"a":{"anyOf":[{"type":"string"},{"type":"null"}]}},"required":["a"],"additionalProperties":false})");
  EXPECT_EQ(strict(R"({"type":"string"})", "[]"), "null");
  EXPECT_EQ(strict(R"({"type":"object"})", R"(["a"])"), "null");
  EXPECT_EQ(strict(R"({"type":"array"})", R"(["a"])"), "null");
  EXPECT_EQ(strict(R"({"type":"array","items":{"type":"string"},"uniqueItems":true})", R"(["a"])"), "null");
}

TEST_F(Chat, DeepSeekGetsItsSchemaInWords) {
  use("https://api.deepseek.com/v1");
  const OutputFormat format{"A_schema", parse_json(R"({"type":"object"})")};
  request.format = &format;
  EXPECT_EQ(sent("response_format"), R"({"type":"json_object"})");
  EXPECT_NE(sent("messages").find("JSON that fits this schema"), std::string::npos);
}

TEST_F(Chat, ReasoningStateIsEchoedOnlyToItsMaker) {
  const Answer reply =
      stream_in({event(R"({"reasoning_content":"hm","reasoning_details":[{"d":1}]})"),
                 call_events({R"({"index":0,"id":"a","function":{"name":"f"}})",
                              R"({"index":0,"extra_content":{"google":{"thought_signature":"s"}}})"})});
  const Value record = parse_json(describe(reply));
  messages = {std::make_shared<Message>(reply_from_record(record).message)};
  const std::string plain =
      R"([{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"})";
  EXPECT_EQ(
      sent("messages"),
      plain +
          R"(,"extra_content":{"google":{"thought_signature":"s"}}}],"reasoning_content":"hm","reasoning_details":[{"d":1}]}])");
  use("http://127.0.0.1:2/v1");
  EXPECT_EQ(sent("messages"), plain + "}]}]");
}

TEST_F(Chat, GeminiAndDeepSeekGetAStandInForTheStateOfAnotherModelsCalls) {
  messages = {std::make_shared<Message>(Message{.role = Role::Assistant, .calls = {{"a", "f", "{}"}}})};
  use("https://generativelanguage.googleapis.com/v1beta/openai");
  EXPECT_NE(sent("messages").find(R"("thought_signature":"skip_thought_signature_validator")"),
            std::string::npos);
  use("https://api.deepseek.com/v1");
  EXPECT_TRUE(sent("messages").ends_with(R"("reasoning_content":""}])"));
}

TEST_F(Chat, OpenRoutersPiecesOfAThoughtAreEchoedWhole) {
  const auto piece = [](std::string_view members) {
    return event(
        fmt::format(R"({{"reasoning":"x","reasoning_details":[{{"type":"reasoning.text",{}}}]}})", members));
  };
  const Answer answer =
      stream_in({piece(R"("text":"a","signature":null)"), piece(R"("text":"b")"), piece(R"("signature":"s")"),
                 piece(R"("text":"c")"), event("{}", R"("stop")")});
  EXPECT_EQ(
      to_json(member(member(std::get<Reply>(answer).message.state, "message"), "reasoning_details")),
      R"([{"type":"reasoning.text","text":"ab","signature":"s"},{"type":"reasoning.text","text":"c"}])");
  EXPECT_EQ(shown, "");
}

TEST_F(Chat, OpenRoutersErrorShowsItsCause) {
  EXPECT_EQ(
      read(R"({"error":{"message":"Provider returned error","code":400,"metadata":{"raw":"too long"}}})"),
      "fail: Provider returned error: too long");
}

TEST_F(Chat, DeepSeeksCacheHitsAreCounted) {
  EXPECT_EQ(
      read(
          R"({"choices":[{}],"usage":{"prompt_tokens":3,"completion_tokens":2,"prompt_cache_hit_tokens":1}})"),
      R"({"usage":{"input_tokens":3,"output_tokens":2,"cache_read_tokens":1}})");
}

TEST_F(Chat, AServerThatRefusesStreamOptionsIsAskedWithout) {
  request.stream = true;
  EXPECT_EQ(read(R"({"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]})", 422),
            "adapted");
  EXPECT_EQ(sent("stream_options"), "null");
}

TEST_F(Chat, InterleavedDeltasAreMergedByIndex) {
  EXPECT_EQ(streamed_calls({R"({"index":0,"id":"a","function":{"name":"f","arguments":"[1"}})",
                            R"({"index":1,"id":"b","function":{"name":"g","arguments":"[2"}})",
                            R"({"index":0,"function":{"arguments":"]"}})",
                            R"({"index":1,"function":{"arguments":"]"}})"}),
            "f [1]; g [2]");
}

TEST_F(Chat, DeltasWithoutAnIndexOrAllAtZeroAreKeptApart) {
  EXPECT_EQ(streamed_calls({R"({"id":"a","function":{"name":"f","arguments":"{"}})",
                            R"({"function":{"arguments":"}"}})", R"({"id":"b","function":{"name":"g"}})"}),
            "f {}; g {}");
  EXPECT_EQ(streamed_calls({R"({"index":0,"id":"a","function":{"name":"f"}})",
                            R"({"index":0,"id":"b","function":{"name":"f"}})"}),
            "f {}; f {}");
}

TEST_F(Chat, CallsWithEmptyOrEqualIdsAreAllKept) {
  EXPECT_EQ(streamed_calls({R"({"id":"","function":{"name":"f","arguments":"{}"}})",
                            R"({"id":"","function":{"name":"f","arguments":"{}"}})"}),
            "f {}; f {}");
  EXPECT_EQ(streamed_calls({R"({"function":{"name":"f"}})", R"({"function":{"name":"g"}})"}), "f {}; g {}");
  EXPECT_EQ(streamed_calls({R"({"index":0,"id":"a","function":{"name":"f"}})",
                            R"({"index":1,"id":"a","function":{"name":"f"}})"}),
            "f {}; f {}");
}

TEST_F(Chat, ARepeatedNameIsNotAppended) {
  EXPECT_EQ(streamed_calls({R"({"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}})",
                            R"({"index":0,"id":"a","function":{"name":"f","arguments":"{}"}})",
                            R"({"index":0,"id":"a","function":{"name":"f","arguments":"}"}})"}),
            R"(f {"x":{}})");
}

TEST_F(Chat, CallsRunWithNullContentOddArgumentsAndAPlainStop) {
  EXPECT_EQ(
      read(body(
          R"({"content":null,"tool_calls":[{"id":"a","function":{"name":"f","arguments":""}},{"id":"b","function":{"name":"f","arguments":{"x":1}}}]})")),
      R"({"calls":[{"id":"a","name":"f","arguments":"{}"},{"id":"b","name":"f","arguments":"{\"x\":1}"}]})");
}

TEST_F(Chat, ATruncatedFilteredOrRefusedReplyHasNoCalls) {
  const std::string message = R"({"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{\"x\":"}}]})";
  for (const std::string_view reason : {"length", "content_filter", "other"}) {
    const auto reply = std::get<Reply>(answer({200, {}, body(message, reason)}));
    EXPECT_FALSE(reply.flaw.empty());
    EXPECT_TRUE(reply.message.calls.empty());
  }
  EXPECT_EQ(read(body(R"({"refusal":"no"})")), R"({"flaw":"the model refused: no"})");
}

TEST_F(Chat, ContentPartsAreJoinedWithoutThinking) {
  EXPECT_EQ(
      read(
          "\n\n" +
          body(
              R"({"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"a"},{"type":"text","text":"b"}]})")),
      R"({"text":"ab"})");
}

TEST_F(Chat, AStreamIsFinishedByItsReasonOrItsDone) {
  const std::string part = event(R"({"content":"a"})");
  EXPECT_EQ(stream(part), "retry: the stream ended before the reply was finished");
  EXPECT_EQ(stream(part + "data: [DONE]\n\n"), R"({"text":"a"})");
  EXPECT_EQ(stream(part + event("{}", R"("stop")")), R"({"text":"a"})");
  EXPECT_EQ(stream(body(R"({"content":"whole"})")), R"({"text":"whole"})");
}

TEST_F(Chat, AnErrorInsideA200IsReported) {
  EXPECT_EQ(read(R"({"error":{"message":"no credit","code":402}})"), "fail: no credit");
  EXPECT_EQ(read(R"({"error":{"message":"busy","code":503}})"), "retry: busy");
  EXPECT_EQ(stream(event(R"({"content":"a"})") +
                   "data: {\"error\":{\"message\":\"oops\",\"type\":\"server_error\"}}\n\n"),
            "retry: oops");
  EXPECT_EQ(stream("event: error\ndata: gone\n\n"), "fail: gone");
  EXPECT_EQ(read("<html>Log in</html>"), "fail: the response is no reply of a model: <html>Log in</html>");
}

TEST_F(Chat, StatusAndCodeDecideARetry) {
  EXPECT_EQ(read("<h1>Bad\ngateway</h1>", 502), "retry: HTTP 502: <h1>Bad gateway</h1>");
  EXPECT_EQ(read(R"({"error":{"message":"pay","code":"insufficient_quota"}})", 429), "fail: HTTP 429: pay");
  EXPECT_EQ(read(R"([{"error":{"message":"rate limit, try again"}}])", 400),
            "fail: HTTP 400: rate limit, try again");
  EXPECT_EQ(describe(answer({500, {{"X-Should-Retry", "false"}}})), "fail: HTTP 500");
  EXPECT_EQ(describe(answer({400, {{"x-should-retry", "true"}}})), "retry: HTTP 400");
}

TEST_F(Chat, RetryAfterIsReadInEachForm) {
  EXPECT_EQ(retry_after({{"Retry-After", "1.5"}}), 1.5);
  EXPECT_EQ(retry_after({{"Retry-After", "9"}, {"retry-after-ms", "250"}}), 0.25);
  EXPECT_EQ(retry_after({{"Retry-After", "Sun, 06 Nov 1994 08:49:47 GMT"}}), 10);
  EXPECT_EQ(retry_after({{"Retry-After", "-1"}}), std::nullopt);
  EXPECT_EQ(retry_after({{"Retry-After", "soon"}}), std::nullopt);
}

}  // namespace
}  // namespace nexa::providers
