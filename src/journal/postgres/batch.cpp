#include "journal/postgres/batch.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "io/digest.h"
#include "journal/rules.h"

namespace nexa::journal::postgres {
namespace {

// A batch is closed once it has reached either.
constexpr std::size_t most_writes = 1000;
constexpr std::size_t most_bytes = 8 << 20;
// Keys share this many advisory locks, since the server has room for only a few thousand. Part of the format.
constexpr std::uint64_t key_locks = 512;

std::optional<std::string_view> unless_empty(std::string_view value) {
  return value.empty() ? std::nullopt : std::optional(value);
}

}  // namespace

RunWrite RunWrite::of_new(NewRun run, bool is_mine) {
  RunWrite write{.id = run.origin.id, .is_mine = is_mine, .seal = JournalEnd::of_new(run.origin.id).seal};
  write.origin = std::move(run.origin);
  write.summary = std::move(run.summary);
  write.sources = std::move(run.sources);
  return write;
}

bool Batch::add(const Write& write) {
  const auto is_here = [this](const RunWrite& run) { return ids_.contains(run.id); };
  if (writes_ == most_writes || bytes_ >= most_bytes || std::ranges::any_of(write.runs, is_here))
    return false;
  ++writes_;
  is_synced_ |= write.is_synced;

  for (const auto& [key, value] : write.expected) add_edit("expect", key, value);
  for (const RunWrite& run : write.runs) {
    if (write.is_change) add_edit("expect no run", run.id);
    add_run(run, write.is_change ? std::optional(changes_) : std::nullopt);
  }
  for (const std::string& key : write.records.erased) add_edit("erase", key);
  for (const Record& record : write.records.put) add_edit("put", record.key, record.value, record);
  if (write.is_change) {
    add_edit("answer", "");
    ++changes_;
  }
  if (write.released) released_.add_bytes(*write.released);
  return true;
}

void Batch::add_edit(const char* verb, std::string_view key, const std::optional<std::string>& value,
                     const Record& record) {
  if (!key.empty()) locks_.insert(static_cast<std::int64_t>(io::hash64(key) % key_locks));
  bytes_ += key.size() + (value ? value->size() : 0);
  edit_verbs_.add_bytes(verb);
  edit_keys_.add_bytes(key);
  edit_values_.add_bytes(value ? std::optional(seal_value(key, *value)) : std::nullopt);
  edit_runs_.add_bytes(unless_empty(record.run_id));
  edit_expiries_.add_integer(record.expires_us != 0 ? std::optional(record.expires_us) : std::nullopt);
}

void Batch::add_run(const RunWrite& run, std::optional<std::int64_t> change) {
  ids_.insert(run.id);
  bytes_ += run.entries.size();
  run_ids_.add_bytes(run.id);
  run_changes_.add_integer(change);
  run_are_mine_.add_flag(run.is_mine);
  run_places_.add_integer(run.place);
  run_entries_.add_bytes(unless_empty(run.entries));
  run_seals_.add_integer(run.seal);
  add_origin(run.origin);
  add_summary(run);

  if (run.sources && run.sources.get() != last_files_) {
    if (last_files_ == nullptr || *last_files_ != *run.sources)
      last_digest_ = add_sources(*run.sources, sources_);
    last_files_ = run.sources.get();
  }
  run_sources_.add_bytes(run.sources ? unless_empty(last_digest_) : std::nullopt);

  for (const std::int64_t number : run.messages_taken) {
    taken_runs_.add_bytes(run.id);
    taken_numbers_.add_integer(number);
  }
}

void Batch::add_origin(const std::optional<RunOrigin>& origin) {
  if (!origin) {
    for (Column* column :
         std::initializer_list<Column*>{&run_origins_, &run_programs_, &run_queues_, &run_priorities_}) {
      column->add_null();
    }
    return;
  }
  bytes_ += origin->invocation.size();
  run_origins_.add_bytes(seal_origin(*origin));
  run_programs_.add_integer(name_hash(origin->program_path));
  run_queues_.add_integer(origin->queue.empty() ? std::nullopt : std::optional(name_hash(origin->queue)));
  run_priorities_.add_integer(static_cast<std::int64_t>(origin->priority));
}

void Batch::add_summary(const RunWrite& run) {
  if (!run.summary) {
    for (Column* column :
         std::initializer_list<Column*>{&run_summaries_, &run_statuses_, &run_began_writes_, &run_updates_,
                                        &run_dues_alone_, &run_dues_with_message_, &run_messages_seen_}) {
      column->add_null();
    }
    return;
  }
  const RunSummary& summary = *run.summary;
  bytes_ += summary.detail.size();
  run_summaries_.add_bytes(seal_summary(run.id, summary));
  // Which of the two it is depends on its owner alone.
  run_statuses_.add_bytes(name_of(depends_on_owner(summary.status) ? Status::Running : summary.status));
  run_began_writes_.add_flag(summary.began_write);
  run_updates_.add_integer(summary.updated_us);
  run_dues_alone_.add_integer(due_time(summary, false));
  run_dues_with_message_.add_integer(due_time(summary, true));
  run_messages_seen_.add_integer(summary.last_message_seen);
}

Step Batch::step() const {
  Integers locks;
  for (const std::int64_t lock : locks_) locks.add_integer(lock);
  Texts digests;
  Texts parts;
  Bytes bodies;
  for (const auto& [digest, source] : sources_) {
    digests.add_bytes(digest);
    parts.add_bytes(source.parts);
    bodies.add_bytes(source.body);
  }

  Step step{.procedure = "nexa_write", .is_synced = is_synced_, .always_writes = true};
  // clang-format off
  for (const Column* column : std::initializer_list<const Column*>{
      &locks,
      &edit_verbs_, &edit_keys_, &edit_values_, &edit_runs_, &edit_expiries_,
      &digests, &parts, &bodies,
      &run_ids_, &run_changes_, &run_origins_, &run_programs_, &run_queues_,
      &run_priorities_, &run_are_mine_, &run_sources_,
      &run_summaries_, &run_statuses_, &run_began_writes_, &run_updates_,
      &run_dues_alone_, &run_dues_with_message_, &run_messages_seen_,
      &run_places_, &run_entries_, &run_seals_,
      &taken_runs_, &taken_numbers_,
      &released_}) {
    step.arguments.push_back(column->parameter());
  }
  // clang-format on
  return step;
}

}  // namespace nexa::journal::postgres
