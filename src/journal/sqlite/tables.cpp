#include "journal/sqlite/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "io/digest.h"
#include "journal/rules.h"
#include "journal/sqlite/queues.h"

namespace nexa::journal::sqlite {
namespace {

using Kind = Bodies::Kind;

constexpr std::string_view run_prefix = "run ";
constexpr std::string_view text_prefix = "text ";

std::string run_key(std::string_view id) {
  return fmt::format("{}{}", run_prefix, id);
}

std::string once_prefix(RunNumber run) {
  return fmt::format("once {} ", run);
}

std::string inbox_prefix(RunNumber run) {
  return fmt::format("inbox {} ", run);
}

// Padded, so that keys sort as their numbers do.
std::string inbox_key(RunNumber run, std::int64_t number) {
  return fmt::format("{}{:019}", inbox_prefix(run), number);
}

std::string encode_summary(RunNumber run, const RunSummary& summary) {
  return Encoder()
      .text(name_of(summary.status))
      .number(summary.began_write ? 1 : 0)
      .text(summary.detail)
      .number(summary.updated_us)
      .number(summary.due_us ? *summary.due_us + 1 : 0)
      .number(summary.last_message_seen)
      .seal(run);
}

std::int64_t shelf_of(Status status) {
  return std::ranges::find(shelves, depends_on_owner(status) ? Status::Running : status) - shelves.begin();
}

bool covers(const RunFilter& filter, Status shelf) {
  return filter.status ? shelf_of(*filter.status) == shelf_of(shelf)
                       : !(filter.only_unfinished && is_finished(shelf));
}

}  // namespace

std::optional<RunNumber> Tables::find_run(std::string_view id) {
  return keys_.find(run_key(id));
}

RunNumber Tables::run_of(std::string_view id) {
  const std::optional<RunNumber> run = find_run(id);
  if (!run) {
    throw_no_such_run(id);
  }
  return *run;
}

std::vector<std::string> Tables::ids_starting_with(std::string_view prefix, std::size_t limit) {
  std::vector<std::string> ids;
  for (const KeyIndex::Item& item : keys_.starting_with(run_key(prefix), limit)) {
    ids.push_back(item.key.substr(run_prefix.size()));
  }
  return ids;
}

Query Tables::select_runs(const RunFilter& filter, RunNumber below) {
  if (filter.status) {
    return database_.query(
        "SELECT number, summary FROM nexa_runs WHERE shelf = ? AND number < ? ORDER BY number DESC",
        shelf_of(*filter.status), below);
  }
  if (filter.only_unfinished) {
    // SQLite merges these as it goes, where `shelf < 4` would sort them all first.
    return database_.query(R"(SELECT number, summary FROM nexa_runs WHERE shelf = 0 AND number < ?1
                    UNION ALL SELECT number, summary FROM nexa_runs WHERE shelf = 1 AND number < ?1
                    UNION ALL SELECT number, summary FROM nexa_runs WHERE shelf = 2 AND number < ?1
                    UNION ALL SELECT number, summary FROM nexa_runs WHERE shelf = 3 AND number < ?1
                    ORDER BY number DESC)",
                           below);
  }
  return database_.query("SELECT number, summary FROM nexa_runs WHERE number < ? ORDER BY number DESC",
                         below);
}

void Tables::visit_runs(const RunFilter& filter, const std::function<bool(RunNumber, RunSummary&)>& visit) {
  constexpr std::string_view description = "part of its list of runs";
  const bool is_from_newest = filter.older_than.empty();
  RunNumber previous = is_from_newest ? totals_.last_run + 1 : find_run(filter.older_than).value_or(0);
  auto unseen = totals_.shelf_sizes;
  for (Query rows = select_runs(filter, previous); rows.next(); previous = rows.integer(0)) {
    const RunNumber run = rows.integer(0);
    RunSummary summary = decode_summary(run, rows.blob(1));
    if (run >= previous) {
      database_.throw_damaged(description);
    }
    --unseen.at(shelf_of(summary.status));
    if ((summary.began_write || !filter.only_begun_to_write) && !visit(run, summary)) {
      return;
    }
  }
  for (const Status shelf : shelves) {
    if (is_from_newest && covers(filter, shelf) && unseen.at(shelf_of(shelf)) != 0) {
      database_.throw_damaged(description);
    }
  }
}

RunNumber Tables::add_run(const NewRun& added) {
  const auto& [origin, sources, summary] = added;
  const RunNumber run = ++totals_.last_run;
  if (!keys_.insert(run_key(origin.id), run)) {
    throw_id_taken(origin.id);
  }
  Encoder body;
  body.text(origin.id).text(origin.nonce).text(origin.program_path).text(origin.working_folder);
  body.text(origin.invocation).number(origin.created_us).text(origin.queue);
  bodies_.write(Kind::Origin, run, body.number(static_cast<std::uint64_t>(origin.priority)));
  set_sources(run, *sources);

  const std::optional<std::int64_t> due = origin.queue.empty() ? std::nullopt : due_time(summary, false);
  database_.run("INSERT INTO nexa_runs VALUES (?, ?, ?, ?, ?, ?)", run, shelf_of(summary.status),
                queue_number(origin.queue), static_cast<std::int64_t>(origin.priority), due,
                encode_summary(run, summary));
  ++totals_.shelf_sizes.at(shelf_of(summary.status));
  return run;
}

void Tables::erase_run(RunNumber run) {
  for (const KeyIndex::Item& item : keys_.starting_with(inbox_prefix(run))) {
    erase_message(run, item.number);
  }
  for (const KeyIndex::Item& item : keys_.starting_with(once_prefix(run))) {
    keys_.erase(item.key);
  }
  const std::string id = origin(run).id;
  records_.erase_those_of(id);
  keys_.erase(run_key(id));
  --totals_.shelf_sizes.at(shelf_of(summary(run).status));
  database_.run("DELETE FROM nexa_runs WHERE number = ?", run);
  bodies_.erase(Kind::Origin, run);
  bodies_.erase(Kind::Sources, run);
}

RunOrigin Tables::origin(RunNumber run) {
  return bodies_.read(Kind::Origin, run, [](Decoder body) {
    return RunOrigin{.id = std::string(body.text()),
                     .nonce = std::string(body.text()),
                     .program_path = std::string(body.text()),
                     .working_folder = std::string(body.text()),
                     .invocation = std::string(body.text()),
                     .created_us = body.signed_number(),
                     .queue = std::string(body.text()),
                     .priority = static_cast<Priority>(body.number())};
  });
}

RunSummary Tables::summary(RunNumber run) {
  Query query = database_.query("SELECT summary FROM nexa_runs WHERE number = ?", run);
  return decode_summary(run, query.next() ? query.blob(0) : "");
}

void Tables::set_summary(RunNumber run, const RunSummary& summary) {
  place(run, summary);
  database_.run("UPDATE nexa_runs SET summary = ? WHERE number = ?", encode_summary(run, summary), run);
}

// Setting an indexed column rewrites a page of the index even if the value is the same.
void Tables::place(RunNumber run, const RunSummary& summary) {
  std::int64_t old_shelf = 0;
  std::optional<std::int64_t> old_due;
  bool is_queued = false;
  {
    Query row = database_.query("SELECT summary, queue, due FROM nexa_runs WHERE number = ?", run);
    old_shelf = shelf_of(decode_summary(run, row.next() ? row.blob(0) : "").status);
    is_queued = row.integer(1) != 0;
    old_due = row.optional_integer(2);
  }
  if (const std::int64_t shelf = shelf_of(summary.status); shelf != old_shelf) {
    database_.run("UPDATE nexa_runs SET shelf = ? WHERE number = ?", shelf, run);
    --totals_.shelf_sizes.at(old_shelf);
    ++totals_.shelf_sizes.at(shelf);
  }
  if (!is_queued) return;
  const bool has_unseen_message =
      !is_finished(summary.status) && summary.last_message_seen < totals_.last_message &&
      !keys_.starting_with(inbox_prefix(run), 1, inbox_key(run, summary.last_message_seen)).empty();
  if (const std::optional<std::int64_t> due = due_time(summary, has_unseen_message); due != old_due) {
    database_.run("UPDATE nexa_runs SET due = ? WHERE number = ?", due, run);
  }
}

RunSummary Tables::decode_summary(RunNumber run, std::string_view sealed) const {
  constexpr std::string_view description = "a run's summary";
  Decoder body = database_.unseal(sealed, run, description);
  const std::optional<Status> status = parse_status(body.text());
  if (!status) {
    database_.throw_damaged(description);
  }
  RunSummary summary{.status = *status,
                     .began_write = body.number() != 0,
                     .detail = std::string(body.text()),
                     .updated_us = body.signed_number()};
  if (const std::int64_t due = body.signed_number(); due != 0) summary.due_us = due - 1;
  summary.last_message_seen = body.signed_number();
  return summary;
}

std::vector<StoredFile> Tables::sources(RunNumber run) {
  std::vector<StoredFile> files;
  for (Source& source : source_list(run)) {
    files.push_back({std::move(source.path), text(source.text_number)});
  }
  return files;
}

void Tables::set_sources(RunNumber run, const std::vector<StoredFile>& sources) {
  Encoder body;
  for (const StoredFile& file : sources) {
    body.text(file.path).number(add_text(file.text));
  }
  bodies_.write(Kind::Sources, run, body);
}

void Tables::erase_unused_texts() {
  std::unordered_set<std::int64_t> used;
  visit_runs({}, [&](RunNumber run, const RunSummary&) {
    for (const Source& source : source_list(run)) {
      used.insert(source.text_number);
    }
    return true;
  });
  for (const KeyIndex::Item& item : keys_.starting_with(text_prefix)) {
    if (!used.contains(item.number)) {
      keys_.erase(item.key);
      bodies_.erase(Kind::Text, item.number);
    }
  }
}

std::vector<Tables::Source> Tables::source_list(RunNumber run) {
  return bodies_.read(Kind::Sources, run, [](Decoder body) {
    std::vector<Source> sources;
    while (!body.at_end()) {
      sources.push_back({std::string(body.text()), body.signed_number()});
    }
    return sources;
  });
}

std::string Tables::text(std::int64_t number) {
  return bodies_.read(Kind::Text, number, [](Decoder body) { return std::string(body.text()); });
}

std::int64_t Tables::add_text(const std::string& content) {
  const std::string key = fmt::format("{}{}", text_prefix, io::sha256_hex(content));
  if (const std::optional<std::int64_t> known = keys_.find(key)) {
    // Reading checks it: a run must not start if it could not be resumed.
    text(*known);
    return *known;
  }
  const std::int64_t number = ++totals_.last_body;
  keys_.insert(key, number);
  bodies_.write(Kind::Text, number, Encoder().text(content));
  return number;
}

std::vector<Message> Tables::inbox(RunNumber run) {
  std::vector<Message> messages;
  for (const KeyIndex::Item& item : keys_.starting_with(inbox_prefix(run))) {
    messages.push_back(bodies_.read(Kind::Message, item.number, [&item](Decoder body) {
      body.number();  // The run.
      return Message{
          .number = item.number, .once_key = std::string(body.text()), .body = std::string(body.text())};
    }));
  }
  return messages;
}

bool Tables::add_message(RunNumber run, const Message& message) {
  if (!message.once_key.empty() && !keys_.insert(once_prefix(run) + message.once_key, 0)) {
    return false;
  }
  const std::int64_t number = ++totals_.last_message;
  keys_.insert(inbox_key(run, number), number);
  bodies_.write(Kind::Message, number, Encoder().number(run).text(message.once_key).text(message.body));
  place(run, summary(run));
  return true;
}

void Tables::erase_message(RunNumber run, std::int64_t number) {
  if (keys_.erase(inbox_key(run, number))) {
    bodies_.erase(Kind::Message, number);
  }
}

std::vector<RunNumber> Tables::recipients_after(std::int64_t message) {
  std::vector<RunNumber> runs;
  while (++message <= totals_.last_message) {
    if (bodies_.has(Kind::Message, message)) {
      runs.push_back(bodies_.read(Kind::Message, message, [](Decoder body) { return body.signed_number(); }));
    }
  }
  return runs;
}

}  // namespace nexa::journal::sqlite
