#include "clerk.h"

namespace nexa::simulator {
namespace {

using run::PendingItem;
using runtime::Operator;
using namespace std::chrono_literals;

// An unknown outcome is of a request, or of a whole tool call.
std::string_view tag_of(const PendingItem& item) {
  if (item.kind != "unknown") return item.name;
  return member_text(item.arguments, item.name == "http.post" ? "data" : "tag");
}

}  // namespace

Clerk::Clerk(VirtualLoop& loop, Random& random, const Script& script, Disk& disk, runtime::Runtime& runtime,
             Witness& witness)
    : loop_{loop}, random_{random}, script_{script}, disk_{disk}, runtime_{runtime}, witness_{witness} {
  for (const Step* step : script.steps()) {
    // These may come before anything waits for them.
    if (step->kind == Kind::Signal && random.one_in(3))
      loop.schedule(random.up_to(200ms), [this, step] { signal(*step); });
  }
}

void Clerk::look() {
  if (!disk_.has_run()) return;
  for (const PendingItem& item : runtime::current_report(runtime_, disk_.record()).pending) {
    if (item.kind == "timer") continue;
    const Step& step = script_.step(tag_of(item));
    if (in_hand_.emplace(item.id, step.number).second) answer_later(item, step);
  }
}

void Clerk::answer_later(const PendingItem& item, const Step& step) {
  loop_.schedule(random_.up_to(random_.pick({20ms, 300ms, 2000ms})), [this, item, &step] {
    // Nobody can say what became of a request that may still land.
    if (witness_.facts(step).requests_in_flight > 0) return answer_later(item, step);
    in_hand_.erase({item.id, step.number});
    if (item.kind == "signal") return signal(step);
    tell([&](Operator& desk) {
      const PendingItem named = desk.find_item(item.kind, item.id);
      item.kind == "approval" ? decide(desk, named, step) : resolve(desk, named, step);
    });
  });
}

void Clerk::decide(Operator& desk, const PendingItem& item, const Step& step) {
  if (random_.one_in(4)) {
    desk.deny(item, "no");
    witness_.facts(step).was_denied = true;
  } else {
    desk.approve(item, std::nullopt, {});
    witness_.facts(step).was_approved = true;
  }
}

void Clerk::resolve(Operator& desk, const PendingItem& item, const Step& step) {
  Facts& facts = witness_.facts(step);
  if (!facts.receipt.empty()) {
    const bool is_request = item.name == "http.post";
    desk.resolve_as_done(
        item, is_request ? make_map({{"status", 200}, {"body", facts.receipt}}) : facts.receipt, {});
  } else if (random_.one_in(3)) {
    desk.resolve_as_failed(item, "it is not in the ledger", {});
    facts.errors.insert("RuntimeError");
  } else {
    desk.resolve_as_never_happened(item, {});
  }
}

void Clerk::signal(const Step& step) {
  if (signalled_.contains(step.number)) return;
  const std::string data = fmt::format("<signal {}>", step.number);
  if (!tell([&](Operator& desk) { desk.signal(step.tag(), data); })) return;
  signalled_.insert(step.number);
  witness_.facts(step).values.insert(data);
}

bool Clerk::cancel() {
  return tell([](Operator& desk) { desk.cancel(); });
}

bool Clerk::tell(const std::function<void(Operator&)>& word) {
  if (!disk_.has_run()) return false;
  try {
    Operator desk{runtime_, disk_.record().origin.id};
    word(desk);
    return true;
  } catch (const runtime::Refusal&) {
    return false;
  }
}

}  // namespace nexa::simulator
