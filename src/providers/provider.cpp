#include "providers/provider.h"

#include "support/text.h"

namespace nexa::providers {
namespace {

Value to_record(const Usage& usage) {
  Value record = make_map({{"input_tokens", usage.input_tokens}, {"output_tokens", usage.output_tokens}});
  if (usage.cache_read_tokens > 0) record.own_map().set("cache_read_tokens", usage.cache_read_tokens);
  if (usage.cache_write_tokens > 0) record.own_map().set("cache_write_tokens", usage.cache_write_tokens);
  return record;
}

Usage usage_from_record(const Value& record) {
  const auto count = [&](std::string_view name) {
    const Value number = member(record, name);
    return number.is(Tag::Int) ? number.as_int() : 0;
  };
  return {count("input_tokens"), count("output_tokens"), count("cache_read_tokens"),
          count("cache_write_tokens")};
}

}  // namespace

Value to_record(const Reply& reply) {
  const Message& message = reply.message;
  Value record = make_map();
  Map& fields = record.own_map();
  if (!message.text.empty()) fields.set("text", message.text);
  if (!message.calls.empty()) {
    std::vector<Value> calls;
    calls.reserve(message.calls.size());
    for (const ToolCall& call : message.calls) {
      calls.push_back(make_map({{"id", call.id}, {"name", call.name}, {"arguments", call.arguments}}));
    }
    fields.set("calls", make_list(std::move(calls)));
  }
  if (!message.state.is_null()) fields.set("state", message.state);
  if (!reply.flaw.empty()) fields.set("flaw", reply.flaw);
  if (reply.is_paused) fields.set("paused", true);
  if (reply.usage) fields.set("usage", to_record(*reply.usage));
  return record;
}

Reply reply_from_record(const Value& record) {
  Reply reply;
  reply.message.text = member_text(record, "text");
  const Value calls = member(record, "calls");
  for (const Value& call : items_of(calls)) {
    reply.message.calls.push_back({std::string{member_text(call, "id")},
                                   std::string{member_text(call, "name")},
                                   std::string{member_text(call, "arguments")}});
  }
  reply.message.state = member(record, "state");
  reply.flaw = member_text(record, "flaw");
  reply.is_paused = !member(record, "paused").is_null();
  if (const Value usage = member(record, "usage"); !usage.is_null()) reply.usage = usage_from_record(usage);
  return reply;
}

std::string_view host_of(std::string_view url) {
  if (const std::size_t scheme = url.find("://"); scheme != std::string_view::npos) {
    url.remove_prefix(scheme + 3);
  }
  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  return authority.substr(authority.rfind('@') + 1);
}

std::string join_url(std::string_view base_url, std::string_view path) {
  auto [base, query] = cut(base_url, "?");
  while (base.ends_with('/')) base.remove_suffix(1);
  std::string url{base};
  // People paste the whole URL from a vendor's example.
  if (!base.ends_with(path)) url += path;
  if (!query.empty()) url.append("?").append(query);
  return url;
}

}  // namespace nexa::providers
