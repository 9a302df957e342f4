#include <gtest/gtest.h>

#include <array>
#include <random>

#include "providers/script.h"
#include "providers/sse.h"
#include "value/json.h"

namespace nexa::providers {
namespace {

std::string events_in(const std::vector<std::string_view>& pieces) {
  std::string events;
  SseParser parser{
      [&](std::string_view type, std::string_view data) { events += fmt::format("<{}|{}>", type, data); }};
  for (const std::string_view piece : pieces) EXPECT_TRUE(parser.feed(piece));
  parser.finish();
  return events;
}

TEST(Sse, FollowsTheStandardAndDispatchesALastEvent) {
  EXPECT_EQ(events_in({"\xEF\xBB\xBF"
                       "data:a\rdata:  b\r\ndata\n\n: note\nevent: lost\n\nevent: e\nid: 1\ndata: \xff"}),
            "<|a\n b\n><e|\xEF\xBF\xBD>");
}

TEST(Sse, GivesTheSameEventsWhereverAStreamIsSplit) {
  constexpr std::array<std::string_view, 3> endings{"\n", "\r", "\r\n"};
  constexpr std::array<std::string_view, 4> texts{"é", "🙂: x", "{}", ""};
  std::mt19937 random{7};
  for (int round = 0; round < 40; ++round) {
    const std::string_view ending = endings.at(random() % endings.size());
    std::string stream = random() % 2 == 0 ? "\xEF\xBB\xBF" : "";
    std::string expected;
    for (int event = 0; event < 5; ++event) {
      const std::string_view first = texts.at(random() % texts.size());
      const std::string_view second = texts.at(random() % texts.size());
      stream += fmt::format("data: {1}{0}: ping{0}data:{2}{0}{0}", ending, first, second);
      expected += fmt::format("<|{}\n{}>", first, second);
    }
    const std::string_view view = stream;
    std::vector<std::string_view> bytes;
    for (std::size_t at = 0; at < view.size(); ++at) {
      ASSERT_EQ(events_in({view.substr(0, at), view.substr(at)}), expected);
      bytes.push_back(view.substr(at, 1));
    }
    ASSERT_EQ(events_in(bytes), expected);
  }
}

TEST(Sse, RefusesAnEventPastItsLimit) {
  SseParser parser{[](std::string_view, std::string_view) {}, 20};
  EXPECT_TRUE(parser.feed("data: 0123456789\n\ndata: 0123456789\n"));
  EXPECT_FALSE(parser.feed("data: 0123456789"));
}

// The user's and the model's messages in turn, where "" stands for a tool's result.
std::vector<MessagePointer> conversation(std::initializer_list<std::string> texts) {
  std::vector<MessagePointer> messages;
  for (const std::string& text : texts) {
    const Role asker = text.empty() ? Role::Tool : Role::User;
    messages.push_back(make_message(messages.size() % 2 == 0 ? asker : Role::Assistant, text));
  }
  return messages;
}

std::string answer_of(const Script& script, std::initializer_list<std::string> texts) {
  const auto messages = conversation(texts);
  const Request request{.agent = "Clerk", .messages = messages};
  const auto line = script.answer(request);
  if (!line) return script.describe_gap(request);
  const Message& reply = std::get<Reply>(line->answer).message;
  return reply.calls.empty() ? reply.text : reply.calls.front().name + reply.calls.front().arguments;
}

TEST(Script, AnswersByAgentWordsAndPosition) {
  const Script script{parse_json(R"({"conversations": [
    {"agent": "Other", "replies": ["wrong"]},
    {"when": "T-1", "replies": [{"call": "find", "arguments": {"id": 1}}, {"text": {"done": true}}]},
    {"when": "T-10", "replies": ["ten"]}]})")};
  EXPECT_EQ(answer_of(script, {"Ticket T-1."}), R"(find{"id":1})");
  EXPECT_EQ(answer_of(script, {"Ticket T-1.", "call", ""}), R"({"done": true})");
  EXPECT_EQ(answer_of(script, {"T-1", "done", "T-10"}), "ten");
  EXPECT_EQ(answer_of(script, {"T-2"}), R"(no conversation for agent `Clerk` and the message "T-2")");
  EXPECT_TRUE(answer_of(script, {"T-10", "call", ""}).starts_with("no reply 2 in conversation 3"));
}

TEST(Script, NamesTheKeyThatIsMisspelt) {
  try {
    const Script script{parse_json(R"({"conversations": [{"wehn": "x", "replies": []}]})")};
    FAIL();
  } catch (const Raised& raised) {
    EXPECT_NE(raised.error.as_error().message.find("wehn"), std::string::npos);
  }
}

TEST(Script, ARecordingReplaysEachConversation) {
  Script recording;
  const auto record = [&](std::initializer_list<std::string> texts, std::string text) {
    const auto messages = conversation(texts);
    recording.record({.agent = "Clerk", .messages = messages}, {.message = {.text = std::move(text)}});
  };
  record({"one"}, "sure?");
  record({"one", "sure?", "yes"}, "did one");
  record({"two", "sure?", "yes"}, "did two");
  const Script replay{parse_json(to_json(recording.to_document()))};
  EXPECT_EQ(answer_of(replay, {"one"}), "sure?");
  EXPECT_EQ(answer_of(replay, {"two", "sure?", "yes"}), "did two");
  EXPECT_EQ(answer_of(replay, {"one", "sure?", "yes"}), "did one");
}

}  // namespace
}  // namespace nexa::providers
