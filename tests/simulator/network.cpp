#include "network.h"

#include <algorithm>
#include <span>

#include "support/text.h"
#include "value/json.h"

namespace nexa::simulator {
namespace {

using io::HttpFailure;
using io::HttpResponse;
using io::HttpResult;
using journal::Entry;
using journal::EntryKind;
using namespace std::chrono_literals;

// Less than the `settle` of the generated tools.
constexpr io::Duration latest_landing = 900ms;

// What can go wrong with a write. From HungUp on, it may be booked all the same, at once or later.
enum class Mishap : std::uint8_t { None, Refused, Rejected, HungUp, BadGateway, Vague };

HttpResult answer_to_write(Mishap mishap, const std::string& receipt) {
  switch (mishap) {
    case Mishap::None: return HttpResponse{.status = 200, .body = receipt};
    case Mishap::Refused: return HttpFailure{.message = "refused"};
    case Mishap::Rejected: return HttpResponse{.status = 400};
    case Mishap::HungUp: return HttpFailure{.maybe_sent = true, .message = "hung up"};
    case Mishap::BadGateway: return HttpResponse{.status = 502};
    case Mishap::Vague: break;
  }
  return HttpResponse{.status = 202};
}

// The model calls the agent's tools in order, and then says what each gave.
std::string chat_message(const Step& agent, const std::vector<std::string_view>& results) {
  const std::string mark = reply_mark(agent, results.size());
  if (results.size() == agent.children.size()) {
    return fmt::format(R"("content":{})", to_json(mark + join(results, "")));
  }
  std::vector<std::string> calls;
  const std::size_t end = std::min(results.size() + (agent.is_variant ? 2 : 1), agent.children.size());
  for (std::size_t index = results.size(); index < end; ++index) {
    calls.push_back(fmt::format(R"({{"id":"{}{}","function":{{"name":"{}","arguments":"{{}}"}}}})", mark,
                                index, agent.children[index].tag()));
  }
  return fmt::format(R"("tool_calls":[{}])", join(calls, ","));
}

}  // namespace

std::string reply_mark(const Step& agent, std::size_t result_count) {
  return fmt::format("{}after{}_", agent.tag(), result_count);
}

io::Pending Network::send(io::HttpRequest request, Done done) {
  if (request.url.starts_with("http://ledger.test/book")) return write(request, std::move(done));
  HttpResult result = request.url.starts_with("http://model.test/") ? chat(request.body) : read(request.url);
  return loop_.after(latency(), [done = std::move(done), result = std::move(result)] { done(result); });
}

io::Duration Network::latency() {
  return random_.up_to(random_.pick({1ms, 20ms, 100ms}));
}

io::Pending Network::write(const io::HttpRequest& request, Done done) {
  const Step& step = script_.step(request.body);
  const std::string key{io::find_header(request.headers, "Idempotency-Key").value_or("")};
  check_write_may_begin(step, key);

  Mishap mishap = Mishap::None;
  if (random_.one_in(fault_rarity_)) {
    mishap = random_.pick({Mishap::Refused, Mishap::Rejected, Mishap::HungUp, Mishap::BadGateway});
  } else if (request.url.ends_with("vaguely") && random_.one_in(2)) {
    mishap = Mishap::Vague;
  }
  Facts& facts = witness_.facts(step);
  if (mishap == Mishap::Refused) facts.errors.insert("ConnectionError");
  if (mishap == Mishap::Rejected) facts.errors.insert("ValueError");
  // A write that plainly failed may be taken back by a retry, and is then a new one.
  if (mishap != Mishap::Refused && mishap != Mishap::Rejected) keys_.emplace(step.number, key);

  // The ledger books when the request lands, whatever has become of its sender.
  const bool lands = mishap == Mishap::None || (mishap >= Mishap::HungUp && random_.one_in(2));
  const io::Duration landing = random_.one_in(8) ? random_.up_to(latest_landing) : latency();
  const auto land = [this, &step, key, is_under_way = std::make_shared<bool>(lands)] {
    if (std::exchange(*is_under_way, false)) book(step, key);
  };
  facts.requests_in_flight += lands ? 1 : 0;
  loop_.schedule(landing, land);

  const io::Duration answering = latency() + (mishap == Mishap::None ? landing : 0us);
  return loop_.after(answering, [&facts, mishap, land, done = std::move(done)] {
    if (mishap == Mishap::None) land();  // If both are due, the loop may choose the answer first.
    done(answer_to_write(mishap, facts.receipt));
  });
}

void Network::check_write_may_begin(const Step& step, const std::string& key) {
  const std::string tag = step.tag();
  const std::string quoted = '"' + tag + '"';
  const auto synced = std::span{disk_.journal()}.first(disk_.synced_entry_count());
  const auto intents = std::ranges::count_if(synced, [&](const Entry& entry) {
    return entry.kind == EntryKind::Intent && entry.payload.find("\"data\":" + quoted) != std::string::npos;
  });
  witness_.expect(++writes_sent_[step.number] <= intents, Rule::SyncedFirst,
                  "{} was sent without an intent of its own on the disk", tag);

  for (const Step* outer = &step; outer != nullptr; outer = outer->parent) {
    witness_.expect(!outer->is_gated || witness_.facts(*outer).was_approved, Rule::ApprovedFirst,
                    "{} was sent although nobody approved {}", tag, outer->tag());
  }

  const bool is_keyed = step.kind == Kind::KeyedWrite || step.kind == Kind::DoubtedKeyedWrite;
  const auto earlier = keys_.find(step.number);
  witness_.expect((earlier == keys_.end() || earlier->second == key) && key.empty() != is_keyed,
                  Rule::BookedOnce, "{} was not sent under its one key", tag);
}

void Network::book(const Step& step, const std::string& key) {
  Facts& facts = witness_.facts(step);
  --facts.requests_in_flight;
  if (!key.empty() && !booked_keys_.insert(key).second) {
    witness_.expect(!facts.receipt.empty(), Rule::NoWriteLost, "{} has the key of another write", step.tag());
    return;
  }
  witness_.expect(facts.receipt.empty(), Rule::BookedOnce, "{} was booked twice", step.tag());
  facts.receipt = fmt::format("<receipt {}>", ++serial_);
  facts.values = {facts.receipt};
}

HttpResult Network::read(std::string_view url) {
  Facts& facts = witness_.facts(script_.step(url.substr(url.rfind('/') + 1)));
  const bool is_look_up = url.starts_with("http://ledger.test/find/");
  if (random_.one_in(fault_rarity_)) {
    if (!is_look_up) facts.errors.insert("ConnectionError");
    return HttpFailure{.maybe_sent = true, .message = "hung up"};
  }
  if (is_look_up) return HttpResponse{.status = 200, .body = facts.receipt};
  return HttpResponse{.status = 200,
                      .body = *facts.values.insert(fmt::format("<meter {}>", ++serial_)).first};
}

HttpResult Network::chat(std::string_view body) {
  ++model_request_count_;
  const Value messages = member(parse_json(body), "messages");
  const Step& agent = script_.step(member_text(messages.items().at(1), "content"));
  std::vector<std::string_view> results;
  for (const Value& message : messages.items()) {
    if (member_text(message, "role") != "tool") continue;
    const std::string_view content = member_text(message, "content");
    results.push_back(content.starts_with(R"({"error")") ? "-" : content);
  }

  const std::string mark = reply_mark(agent, results.size());
  const bool is_recorded = std::ranges::any_of(standing_entries(disk_.journal()), [&](const Entry* entry) {
    return entry->name == "model.request" && entry->payload.find(mark) != std::string::npos;
  });
  witness_.expect(!is_recorded, Rule::NoReplyAskedTwice, "the recorded reply {} was asked for again", mark);

  if (random_.one_in(fault_rarity_)) {
    witness_.facts(agent).errors.insert("ProviderError");
    if (random_.one_in(3)) return HttpFailure{.maybe_sent = true, .message = "hung up"};
    return HttpResponse{.status = random_.pick({429, 500, 503, 400})};
  }
  return HttpResponse{.status = 200,
                      .body = fmt::format(R"({{"choices":[{{"message":{{{}}},"finish_reason":"stop"}}],)"
                                          R"("usage":{{"prompt_tokens":70,"completion_tokens":30}}}})",
                                          chat_message(agent, results))};
}

}  // namespace nexa::simulator
