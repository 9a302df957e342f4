#include "run/quick_read.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <utility>

namespace nexa::run {
namespace {

constexpr io::Duration longest_wait = std::chrono::milliseconds{20};
// In a transaction, `db.execute` is a read too.
constexpr auto quick_names =
    std::to_array<std::string_view>({"db.query", "db.query_one", "db.execute", "kv.get", "kv.has", "kv.ttl"});

}  // namespace

QuickRead::QuickRead(Boundary& boundary, const Recorder& recorder, io::Loop& loop, io::Callback wake)
    : boundary_{boundary}, recorder_{recorder}, loop_{loop}, wake_{std::move(wake)} {}

bool QuickRead::start() {
  const bool is_one_read = committed_ != 0 && recorder_.entry_count() == committed_ + 1 &&
                           boundary_.has_unstarted() && !boundary_.has_unstarted_writes();
  if (!is_one_read || std::ranges::count(quick_names, boundary_.activity()) == 0) return false;

  waiting_ = recorder_.entry_count();
  if (!timer_) {
    timer_ = loop_.after(longest_wait, [this] {
      timer_.reset();
      waiting_ = 0;
      wake_();
    });
  }
  boundary_.start_reads();
  return true;
}

}  // namespace nexa::run
