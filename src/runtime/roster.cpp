#include "runtime/roster.h"

#include "io/digest.h"
#include "support/duration.h"
#include "value/portable.h"

namespace nexa::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view roster_prefix = "job/worker/";
constexpr std::size_t key_bytes = 8;
constexpr io::Duration renewal_interval = 2s;
constexpr io::Duration longest_silence = 10s;

}  // namespace

RosterEntry::RosterEntry(journal::Store& store, io::Loop& loop, std::function<Value()> describe)
    : store_{store},
      loop_{loop},
      describe_{std::move(describe)},
      key_{std::string{roster_prefix} + io::random_hex(key_bytes)} {
  renew();
}

void RosterEntry::renew() {
  const io::Duration now = loop_.wall_time();
  Value description = describe_();
  description.own_map().set("last_seen_at", in_seconds(now));
  change({.put = {{.key = key_,
                   .value = to_portable(description),
                   .expires_us = (now + longest_silence).count()}}},
         [this] { timer_ = loop_.after(renewal_interval, [this] { renew(); }); });
}

void RosterEntry::withdraw(io::Callback done) {
  timer_.reset();
  change({.erased = {key_}}, [this, done = std::move(done)] { timer_ = loop_.defer(done); });
}

void RosterEntry::change(journal::RecordEdits edits, const io::Callback& done) {
  changing_.reset();
  try {
    changing_ =
        store_.change({.records = std::move(edits)}, [done](const journal::ChangeResult&) { done(); });
  } catch (const journal::StoreFailure&) {
    done();
  }
}

std::vector<Value> live_workers(journal::Store& store, std::int64_t now_us) {
  std::vector<Value> workers;
  for (const journal::Record& record : store.records({.prefix = std::string{roster_prefix}})) {
    if (record.expires_us > now_us) workers.push_back(from_portable(record.value));
  }
  return workers;
}

}  // namespace nexa::runtime
