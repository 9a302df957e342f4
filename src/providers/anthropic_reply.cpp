#include "providers/anthropic_reply.h"

#include <unordered_map>

#include "value/json.h"

namespace nexa::providers {
namespace {

struct Block {
  // A map.
  Value content;
  // What the deltas have given of its `input`.
  std::string input_json;
};

class AnthropicReader final : public WireReader {
 public:
  using WireReader::WireReader;

 private:
  bool read_body(const Value& body) override {
    if (member(body, "content").is_null() && member_text(body, "stop_reason").empty()) return false;
    read_message(body);
    return true;
  }

  void read_chunk(std::string_view type, const Value& chunk) override {
    if (type == "message_start") {
      read_message(member(chunk, "message"));
    } else if (type == "content_block_start") {
      start_block(member(chunk, "index"), member(chunk, "content_block"));
    } else if (type == "content_block_delta") {
      read_delta(member(chunk, "index"), member(chunk, "delta"));
    } else if (type == "message_delta") {
      read_ending(member(chunk, "delta"));
      read_usage(member(chunk, "usage"));
    } else if (type == "message_stop") {
      has_stopped_ = true;
      close();
    }
  }

  bool has_ending() const override { return has_stopped_ || !stop_reason_.empty(); }

  void read_message(const Value& message) {
    const Value content = member(message, "content");
    if (content.is(Tag::String)) blocks_.push_back({make_map({{"type", "text"}, {"text", content}})});
    for (const Value& block : items_of(content)) {
      if (block.is(Tag::Map)) blocks_.push_back({block});
    }
    read_ending(message);
    read_usage(member(message, "usage"));
  }

  void read_ending(const Value& holder) {
    if (const auto reason = member_text(holder, "stop_reason"); !reason.empty()) stop_reason_ = reason;
  }

  // Counts are cumulative, and a later event may leave some out.
  void read_usage(const Value& usage) {
    const auto update = [&](std::optional<std::int64_t>& count, std::string_view name) {
      if (const auto latest = token_count(member(usage, name))) count = latest;
    };
    update(uncached_tokens_, "input_tokens");
    update(output_tokens_, "output_tokens");
    update(cache_read_tokens_, "cache_read_input_tokens");
    update(cache_write_tokens_, "cache_creation_input_tokens");
  }

  // A start always opens a block, even with an index that has been used.
  void start_block(const Value& index, const Value& content) {
    if (!content.is(Tag::Map)) return;
    if (index.is(Tag::Int)) places_[index.as_int()] = blocks_.size();
    blocks_.push_back({content});
    if (member_text(content, "type") == "text") show(member_text(content, "text"));
  }

  // The block with that index, or else the latest. Null if there is none.
  Block* find_block(const Value& index) {
    const auto place = index.is(Tag::Int) ? places_.find(index.as_int()) : places_.end();
    if (place != places_.end()) return &blocks_[place->second];
    return blocks_.empty() ? nullptr : &blocks_.back();
  }

  void read_delta(const Value& index, const Value& delta) {
    const std::string_view type = member_text(delta, "type");
    Block* block = find_block(index);
    if (type == "text_delta") {
      if (block == nullptr || member_text(block->content, "type") != "text") {
        start_block(index, make_map({{"type", "text"}}));
        block = &blocks_.back();
      }
      append_to_member(block->content, "text", member_text(delta, "text"));
      show(member_text(delta, "text"));
    }
    if (block == nullptr) return;
    if (type == "input_json_delta") {
      block->input_json += piece_of_arguments(member(delta, "partial_json"));
    } else if (type == "thinking_delta") {
      append_to_member(block->content, "thinking", member_text(delta, "thinking"));
    } else if (type == "signature_delta") {
      append_to_member(block->content, "signature", member_text(delta, "signature"));
    }
  }

  std::string flaw(std::string_view text) const {
    for (const std::string_view good : {"", "end_turn", "stop_sequence", "tool_use", "pause_turn"}) {
      if (stop_reason_ == good) return {};
    }
    if (stop_reason_ == "max_tokens" || stop_reason_ == "model_context_window_exceeded") {
      return std::string{cut_off_flaw};
    }
    return stop_reason_ == "refusal" ? refusal_flaw(text) : unknown_ending_flaw("stop_reason", stop_reason_);
  }

  std::optional<Usage> usage() const {
    if (!uncached_tokens_ || !output_tokens_) return std::nullopt;
    const std::int64_t read = cache_read_tokens_.value_or(0);
    const std::int64_t written = cache_write_tokens_.value_or(0);
    return Usage{*uncached_tokens_ + read + written, *output_tokens_, read, written};
  }

  Reply take_reply() override {
    Reply reply{.usage = usage()};
    Message& message = reply.message;
    std::vector<Value> contents;
    bool needs_echo = false;
    for (auto& [content, input_json] : blocks_) {
      const std::string type{member_text(content, "type")};
      if (type == "text") {
        message.text += member_text(content, "text");
      } else if (type == "tool_use") {
        message.calls.push_back(
            {std::string{member_text(content, "id")}, std::string{member_text(content, "name")},
             input_json.empty() ? text_of_arguments(member(content, "input")) : input_json});
      } else {
        needs_echo = true;
        if (auto input = try_parse_json(input_json)) content.own_map().set("input", std::move(*input));
      }
      contents.push_back(std::move(content));
    }
    if (needs_echo) message.state = make_map({{"blocks", make_list(std::move(contents))}});
    reply.flaw = flaw(message.text);
    reply.is_paused = stop_reason_ == "pause_turn";
    return reply;
  }

  std::vector<Block> blocks_;
  // For each index, the place in `blocks_` of the latest block that had it.
  std::unordered_map<std::int64_t, std::size_t> places_;
  std::string stop_reason_;
  bool has_stopped_ = false;
  std::optional<std::int64_t> uncached_tokens_;
  std::optional<std::int64_t> output_tokens_;
  std::optional<std::int64_t> cache_read_tokens_;
  std::optional<std::int64_t> cache_write_tokens_;
};

}  // namespace

std::unique_ptr<ReplyReader> make_anthropic_reader(Reading reading) {
  return std::make_unique<AnthropicReader>(std::move(reading));
}

}  // namespace nexa::providers
