#include <gtest/gtest.h>

#include <array>
#include <random>

#include "providers/anthropic.h"
#include "providers/chat.h"
#include "providers/responses.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::providers {
namespace {

using Pieces = std::vector<std::string>;

// Makes up a reply, and writes it as a valid stream with random line ends, comments and deltas.
class Author {
 public:
  explicit Author(unsigned seed) : random_{seed} {
    constexpr std::array line_ends{"\n", "\r\n", "\r"};
    line_end_ = line_ends.at(below(line_ends.size()));
    text = words();
    if (below(4) == 0) stream = "\xEF\xBB\xBF";
    for (std::size_t count = below(3); count > 0; --count) {
      calls.push_back({R"({"x":)", to_json(join(words(), "")), "}"});
    }
  }

  Pieces text;
  // The arguments of each call.
  std::vector<Pieces> calls;
  std::string stream;

  // `json` has `@` for each value in turn.
  void event(std::string_view type, std::string_view json, std::initializer_list<Value> values = {}) {
    std::string data;
    for (const Value& value : values) {
      const auto [before, after] = cut(json, "@");
      data.append(before).append(to_json(value, {.ascii_only = below(2) == 0}));
      json = after;
    }
    data += json;
    if (below(4) == 0) stream += ": keep-alive" + line_end_;
    if (!type.empty()) stream += fmt::format("event: {}{}", type, line_end_);
    if (data.starts_with('{') && below(4) == 0) data.insert(1, line_end_ + "data:");
    stream += fmt::format("data:{}{}{}{}", below(2) == 0 ? " " : "", data, line_end_, line_end_);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  Pieces words() {
    constexpr std::array choices{"a",  " ",  "né", "語",           "🙂",    "\n\n",
                                 "\r", "\"", "\\", "data: [DONE]", "\u2028"};
    Pieces pieces(1 + below(3));
    for (std::string& piece : pieces) piece = choices.at(below(choices.size()));
    return pieces;
  }

  std::mt19937 random_;
  std::string line_end_;
};

void write_chat(Author& author) {
  author.event("", R"({"choices":[{"delta":{"reasoning_details":[{"data":"sealed"}]}}]})");
  for (const std::string& piece : author.text)
    author.event("", R"({"choices":[{"delta":{"content":@}}]})", {piece});
  for (std::size_t index = 0; index < author.calls.size(); ++index) {
    constexpr std::string_view delta =
        R"({"choices":[{"delta":{"tool_calls":[{"index":@,"function":{@:@}}]}}]})";
    author.event("", delta, {index, "name", "f"});
    for (const std::string& piece : author.calls[index]) author.event("", delta, {index, "arguments", piece});
  }
  author.event("", R"({"choices":[{"delta":{},"finish_reason":"stop"}]})");
  author.event("", R"({"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":2}})");
  author.event("", "[DONE]");
}

void write_responses(Author& author) {
  constexpr std::string_view done = "response.output_item.done";
  author.event(done, R"({"item":{"type":"reasoning","encrypted_content":"sealed"}})");
  for (const std::string& piece : author.text)
    author.event("response.output_text.delta", R"({"delta":@})", {piece});
  author.event(done, R"({"item":{"type":"message","content":[{"type":"output_text","text":@}]}})",
               {join(author.text, "")});
  for (const Pieces& call : author.calls) {
    author.event(done, R"({"item":{"type":"function_call","name":"f","arguments":@}})", {join(call, "")});
  }
  author.event("response.completed", R"({"response":{"usage":{"input_tokens":3,"output_tokens":2}}})");
}

void write_anthropic(Author& author) {
  std::size_t index = 0;
  const auto block = [&](std::string_view kind, std::string_view delta, std::string_view field,
                         const Pieces& pieces) {
    author.event("content_block_start", R"({"index":@,"content_block":{"type":@,"name":"f"}})",
                 {index, kind});
    for (const std::string& piece : pieces) {
      author.event("content_block_delta", R"({"index":@,"delta":{"type":@,@:@}})",
                   {index, delta, field, piece});
    }
    author.event("content_block_stop", R"({"index":@})", {index++});
  };
  author.event("message_start", R"({"message":{"usage":{"input_tokens":3,"output_tokens":1}}})");
  block("thinking", "signature_delta", "signature", {"sealed"});
  block("text", "text_delta", "text", author.text);
  for (const Pieces& call : author.calls) block("tool_use", "input_json_delta", "partial_json", call);
  author.event("message_delta", R"({"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}})");
  author.event("message_stop", "{}");
}

struct Heard {
  Reply reply;
  std::string shown;

  std::string describe() const { return to_json(to_record(reply)) + shown; }
};

Heard hear(Provider& provider, const std::vector<std::string_view>& pieces) {
  Heard heard;
  const auto reader = provider.prepare({}, [&](std::string_view text) { heard.shown += text; }).reader;
  for (const std::string_view piece : pieces) EXPECT_TRUE(reader->feed({.status = 200}, piece));
  heard.reply = std::get<Reply>(reader->finish({.status = 200}, {}));
  return heard;
}

void expect_as_written(const Heard& heard, const Author& author) {
  const Message& message = heard.reply.message;
  EXPECT_EQ(message.text, join(author.text, ""));
  EXPECT_EQ(heard.shown, message.text);
  EXPECT_NE(to_json(message.state).find("sealed"), std::string::npos);
  EXPECT_EQ(to_json(member(to_record(heard.reply), "usage")), R"({"input_tokens":3,"output_tokens":2})");
  ASSERT_EQ(message.calls.size(), author.calls.size());
  for (std::size_t index = 0; index < message.calls.size(); ++index) {
    EXPECT_EQ(message.calls[index].name + message.calls[index].arguments,
              "f" + join(author.calls[index], ""));
  }
}

void split_at_every_byte(std::unique_ptr<Provider> (*make)(const Connection&), void (*write)(Author&)) {
  constexpr unsigned streams = 6;
  const auto provider = make({.base_url = "http://127.0.0.1/v1"});
  for (unsigned seed = 0; seed < streams; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Author author{seed};
    write(author);
    const std::string_view stream = author.stream;
    const Heard whole = hear(*provider, {stream});
    expect_as_written(whole, author);
    const std::string expected = whole.describe();
    std::vector<std::string_view> bytes;
    for (std::size_t at = 0; at < stream.size(); ++at) {
      ASSERT_EQ(hear(*provider, {stream.substr(0, at), stream.substr(at)}).describe(), expected)
          << "at " << at;
      bytes.push_back(stream.substr(at, 1));
    }
    EXPECT_EQ(hear(*provider, bytes).describe(), expected);
  }
}

TEST(SplitAtEveryByte, Chat) {
  split_at_every_byte(make_chat_provider, write_chat);
}

TEST(SplitAtEveryByte, Responses) {
  split_at_every_byte(make_responses_provider, write_responses);
}

TEST(SplitAtEveryByte, Anthropic) {
  split_at_every_byte(make_anthropic_provider, write_anthropic);
}

}  // namespace
}  // namespace nexa::providers
