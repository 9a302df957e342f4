#include "providers/responses_reply.h"

#include <algorithm>

namespace nexa::providers {
namespace {

bool is_commentary(const Value& item) {
  return member_text(item, "phase") == "commentary";
}

class ResponsesReader final : public WireReader {
 public:
  using WireReader::WireReader;

 private:
  bool read_body(const Value& body) override {
    if (!member(body, "output").is(Tag::List) && member_text(body, "status").empty()) return false;
    read_ending(body, "completed");
    return true;
  }

  void read_chunk(std::string_view type, const Value& chunk) override {
    constexpr std::string_view prefix = "response.";
    if (!type.starts_with(prefix)) return;
    type.remove_prefix(prefix.size());
    if (type == "output_text.delta" && !is_in_commentary_) {
      shown_ += member_text(chunk, "delta");
      show(member_text(chunk, "delta"));
    } else if (type == "output_item.added") {
      is_in_commentary_ = is_commentary(member(chunk, "item"));
    } else if (type == "output_item.done") {
      items_.push_back(member(chunk, "item"));
    } else if (type == "completed" || type == "incomplete" || type == "failed") {
      read_ending(member(chunk, "response"), type);
      close();
    }
  }

  bool has_ending() const override { return !status_.empty(); }

  void read_ending(const Value& response, std::string_view usual_status) {
    status_ = member_text(response, "status");
    if (status_.empty()) status_ = usual_status;
    reason_ = member_text(member(response, "incomplete_details"), "reason");
    usage_ = read_openai_usage(member(response, "usage"), "input_tokens", "output_tokens");
    report(member(response, "error"));
    // Some servers give the items only one by one, and some only here.
    const Value output = member(response, "output");
    if (items_of(output).size() > items_.size()) items_ = output.items();
  }

  static void read_message(const Value& item, Reply& reply) {
    const Value content = member(item, "content");
    if (!is_commentary(item)) reply.message.text += text_of_content(content);
    for (const Value& part : items_of(content)) {
      if (member_text(part, "type") == "refusal") reply.flaw = refusal_flaw(member_text(part, "refusal"));
    }
  }

  std::string flaw() const {
    if (status_ == "completed") return {};
    if (status_ != "incomplete") return unknown_ending_flaw("status", status_);
    if (reason_.empty() || reason_ == "max_output_tokens") return std::string{cut_off_flaw};
    return reason_ == "content_filter" ? std::string{filtered_flaw} : unknown_ending_flaw("reason", reason_);
  }

  Reply take_reply() override {
    Reply reply{.usage = usage_, .flaw = flaw()};
    Message& message = reply.message;
    std::erase_if(items_, [](const Value& item) { return !item.is(Tag::Map); });
    for (const Value& item : items_) {
      const std::string_view type = member_text(item, "type");
      if (type == "message") read_message(item, reply);
      if (type != "function_call") continue;
      message.calls.push_back({std::string{member_text(item, "call_id")},
                               std::string{member_text(item, "name")},
                               text_of_arguments(member(item, "arguments"))});
      // Some servers call a response complete whose last call met the limit.
      if (member_text(item, "status") == "incomplete" && reply.flaw.empty()) reply.flaw = cut_off_flaw;
    }
    if (items_.empty()) {
      message.text = std::move(shown_);
      return reply;
    }
    reply.is_paused =
        message.text.empty() && message.calls.empty() && std::ranges::any_of(items_, is_commentary);
    message.state = make_map({{"items", make_list(std::move(items_))}});
    return reply;
  }

  std::vector<Value> items_;
  // All the text of the deltas.
  std::string shown_;
  bool is_in_commentary_ = false;
  // Empty until the response has ended.
  std::string status_;
  std::string reason_;
  std::optional<Usage> usage_;
};

}  // namespace

std::unique_ptr<ReplyReader> make_responses_reader(Reading reading) {
  return std::make_unique<ResponsesReader>(std::move(reading));
}

}  // namespace nexa::providers
