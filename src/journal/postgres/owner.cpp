#include "journal/postgres/owner.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "io/digest.h"
#include "io/encoding.h"
#include "journal/postgres/format.h"

namespace nexa::journal::postgres {
namespace {

using io::postgres::Error;
using io::postgres::Fate;
using io::postgres::Format;

// Past either, the next step is synced, so that there is never much to keep or to send again.
constexpr std::size_t most_unsynced_bytes = 8 << 20;
constexpr std::size_t most_unsynced_steps = 1000;
constexpr io::Duration longest_reconnection_pause = std::chrono::seconds(1);
constexpr std::string_view deadlock_detected = "40P01";
// A statement that is cancelled may have reached its COMMIT.
constexpr std::string_view query_cancelled = "57014";

OwnerId new_id() {
  return static_cast<OwnerId>(io::hash64(io::random_hex(16)) >> 1) | 1;
}

Step renewal() {
  return {.procedure = "nexa_renew", .is_synced = true};
}

}  // namespace

Owner::Owner(std::string url, io::Duration lease) : url_(std::move(url)), lease_(lease), id_(new_id()) {}

Outcome Owner::take(const Step& step) {
  NumberedStep numbered{step, last_taken_, ++last_number_};
  const bool is_synced =
      step.is_synced || unsynced_bytes_ > most_unsynced_bytes || unsynced_.size() > most_unsynced_steps;
  Outcome outcome{.owner = id_};
  bool may_be_taken = false;
  while (true) {
    bool is_sending = false;
    try {
      last_attempt_ = time_since_boot();
      if (!connection_) attach();
      is_sending = true;
      outcome.answer = send(numbered, is_synced);
      note_taken(std::move(numbered), is_synced || !outcome.answer.empty());
      return outcome;
    } catch (const Error& error) {
      const std::string& state = error.sqlstate();
      if (error.fate() == Fate::Refused && is_sending && state == deadlock_detected) continue;
      const bool is_unsendable = error.fate() == Fate::NotSent && is_sending && connection_->is_open();
      if ((error.fate() != Fate::Refused && !is_unsendable) || state == query_cancelled) {
        may_be_taken |= is_sending && error.fate() != Fate::NotSent;
        disconnect();
        if (!is_hurried_ && outage_.wait()) continue;
      } else {
        outcome.is_untaken = !may_be_taken;
      }
      const bool is_dismissed = state == owner_is_gone || state == owner_is_out_of_step;
      outcome.failure = is_dismissed ? fmt::format("the lease is lost: {}", error.what())
                                     : describe_failure(url_, error.what());
      if (is_dismissed || !is_sending || !outcome.is_untaken) give_up_lease();
      return outcome;
    }
  }
}

void Owner::attach() {
  connection_ = connect(url_);
  const auto lease_us = is_registered_ ? std::nullopt : std::optional(lease_.count());
  connection_->execute("CALL nexa_attach($1, $2)", {integer(id_.load()), integer(lease_us)});
  if (!std::exchange(is_registered_, true)) return;

  for (const NumberedStep& numbered : unsynced_) send(numbered, false);
  // Word of these may have come while we were away.
  const Result runs = connection_->execute("SELECT id FROM nexa_runs WHERE owner = $1 AND last_message > 0",
                                           {integer(id_.load())}, Format::Binary);
  for (int row = 0; row < runs.rows(); ++row) news_.runs_with_messages.emplace_back(bytes_at(runs, row, 0));
}

std::string Owner::send(const NumberedStep& numbered, bool is_synced) {
  std::vector<Parameter> parameters{integer(id_.load()), integer(numbered.previous), integer(numbered.number),
                                    flag(is_synced)};
  parameters.insert(parameters.end(), numbered.step.arguments.begin(), numbered.step.arguments.end());
  std::string call = "CALL " + numbered.step.procedure + "(NULL";
  for (std::size_t place = 1; place <= parameters.size(); ++place) call += fmt::format(", ${}", place);
  return std::string(bytes_at(connection_->execute(call + ")", parameters, Format::Binary), 0, 0));
}

void Owner::note_taken(NumberedStep numbered, bool was_synced) {
  // The server counts the lease from a moment after this one.
  secure_until_ = last_attempt_ + (lease_ / 2);
  is_cut_off_ = false;
  outage_.end();
  last_taken_ = numbered.number;
  if (was_synced) {
    unsynced_.clear();
    unsynced_bytes_ = 0;
    return;
  }
  // A claim that found nothing might find something if it were sent again, and nobody would hear of it.
  if (!numbered.step.always_writes) numbered.step = renewal();
  for (const Parameter& argument : numbered.step.arguments) {
    unsynced_bytes_ += argument.value ? argument.value->size() : 0;
  }
  unsynced_.push_back(std::move(numbered));
}

void Owner::disconnect() {
  connection_.reset();
  hears_queues_ = false;
  is_cut_off_ = true;
}

void Owner::give_up_lease() {
  connection_.reset();
  hears_queues_ = false;
  secure_until_ = io::Duration::zero();
  id_ = new_id();
  is_registered_ = false;
  last_taken_ = 0;
  unsynced_.clear();
  unsynced_bytes_ = 0;
  news_.is_lease_lost = true;
}

io::Duration Owner::time_until_renewal() const {
  const io::Duration interval = connection_ ? lease_ / 4 : std::min(lease_ / 4, longest_reconnection_pause);
  return last_attempt_ + interval - time_since_boot();
}

News Owner::keep_up() {
  const bool has_ended = connection_ && !connection_->is_open();
  if (has_ended) disconnect();
  if ((has_ended || time_until_renewal() <= io::Duration::zero()) && !is_hurried_) take(renewal());

  if (connection_ && wants_queues_ && !hears_queues_) {
    try {
      connection_->execute_script("LISTEN nexa_queues");
      hears_queues_ = true;
      news_.have_queues_changed = true;
    } catch (const Error&) {
      disconnect();
    }
  }
  if (connection_) {
    for (const auto& [channel, payload] : connection_->take_notifications()) {
      if (channel == "nexa_queues") {
        news_.have_queues_changed = true;
      } else {
        news_.runs_with_messages.push_back(io::from_hex(payload));
      }
    }
  }
  return std::exchange(news_, {});
}

void Owner::wait(int descriptor) const {
  std::array<pollfd, 2> waited{{{.fd = descriptor, .events = POLLIN},
                                {.fd = connection_ ? connection_->descriptor() : -1, .events = POLLIN}}};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(time_until_renewal()).count();
  ::poll(waited.data(), waited.size(), static_cast<int>(std::max<std::int64_t>(milliseconds, 0)));
}

void Owner::leave() {
  if (is_registered_) take({.procedure = "nexa_leave"});
}

}  // namespace nexa::journal::postgres
