#include "journal/sqlite/tables.h"

#include <fmt/core.h>

#include <unordered_set>

#include "io/digest.h"
#include "journal/rules.h"

namespace nexa::journal::sqlite {
namespace {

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
      .seal(run);
}

}  // namespace

Shelf shelf_of(Status status) {
  switch (status) {
    case Status::Completed: return Shelf::Completed;
    case Status::Failed: return Shelf::Failed;
    case Status::BudgetExhausted: return Shelf::BudgetExhausted;
    case Status::TimedOut: return Shelf::TimedOut;
    case Status::Cancelled: return Shelf::Cancelled;
    default: return Shelf::Unfinished;
  }
}

std::int64_t Tables::place_of(Record kind, std::int64_t number) {
  return (number * 4) + static_cast<std::int64_t>(kind);
}

void Tables::write_record(Record kind, std::int64_t number, Encoder& body) {
  const std::int64_t place = place_of(kind, number);
  database_.run("INSERT OR REPLACE INTO nexa_records VALUES (?, ?)", place, body.seal(place));
}

template <class Decode>
auto Tables::read_record(Record kind, std::int64_t number, const Decode& decode) {
  constexpr std::array descriptions = {"a run's origin", "a run's list of sources", "a source file",
                                       "a message to a run"};
  const std::int64_t place = place_of(kind, number);
  Query query = database_.query("SELECT body FROM nexa_records WHERE place = ?", place);
  return decode(database_.unseal(query.next() ? query.blob(0) : "", place,
                                 descriptions.at(static_cast<std::size_t>(kind))));
}

void Tables::erase_record(Record kind, std::int64_t number) {
  database_.run("DELETE FROM nexa_records WHERE place = ?", place_of(kind, number));
}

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

void Tables::visit_runs(std::optional<Shelf> shelf,
                        const std::function<bool(RunNumber, RunSummary&)>& visit) {
  constexpr std::string_view description = "part of its list of runs";
  Query rows =
      shelf ? database_.query("SELECT number, summary FROM nexa_runs WHERE shelf = ? ORDER BY number DESC",
                              static_cast<std::int64_t>(*shelf))
            : database_.query("SELECT number, summary FROM nexa_runs ORDER BY number DESC");
  Totals unseen = totals_;
  for (RunNumber previous = totals_.last_run + 1; rows.next(); previous = rows.integer(0)) {
    const RunNumber run = rows.integer(0);
    RunSummary summary = decode_summary(run, rows.blob(1));
    if (run >= previous) {
      database_.throw_damaged(description);
    }
    --unseen.shelf_sizes.at(static_cast<std::size_t>(shelf_of(summary.status)));
    if (!visit(run, summary)) {
      return;
    }
  }
  for (std::size_t index = 0; index < unseen.shelf_sizes.size(); ++index) {
    if ((!shelf || *shelf == static_cast<Shelf>(index)) && unseen.shelf_sizes.at(index) != 0) {
      database_.throw_damaged(description);
    }
  }
}

RunNumber Tables::add_run(const RunOrigin& origin) {
  const RunNumber run = ++totals_.last_run;
  if (!keys_.insert(run_key(origin.id), run)) {
    throw_id_taken(origin.id);
  }
  Encoder body;
  body.text(origin.id).text(origin.nonce).text(origin.program_path).text(origin.working_folder);
  write_record(Record::Origin, run, body.text(origin.invocation).number(origin.created_us));
  database_.run("INSERT INTO nexa_runs VALUES (?, ?, ?)", run, static_cast<std::int64_t>(Shelf::Unfinished),
                encode_summary(run, {.updated_us = origin.created_us}));
  ++size_of(Shelf::Unfinished);
  return run;
}

void Tables::erase_run(RunNumber run) {
  for (const KeyIndex::Item& item : keys_.starting_with(inbox_prefix(run))) {
    erase_message(run, item.number);
  }
  for (const KeyIndex::Item& item : keys_.starting_with(once_prefix(run))) {
    keys_.erase(item.key);
  }
  keys_.erase(run_key(origin(run).id));
  --size_of(shelf_of(summary(run).status));
  database_.run("DELETE FROM nexa_runs WHERE number = ?", run);
  erase_record(Record::Origin, run);
  erase_record(Record::Sources, run);
}

RunOrigin Tables::origin(RunNumber run) {
  return read_record(Record::Origin, run, [](Decoder body) {
    return RunOrigin{.id = std::string(body.text()),
                     .nonce = std::string(body.text()),
                     .program_path = std::string(body.text()),
                     .working_folder = std::string(body.text()),
                     .invocation = std::string(body.text()),
                     .created_us = body.signed_number()};
  });
}

RunSummary Tables::summary(RunNumber run) {
  Query query = database_.query("SELECT summary FROM nexa_runs WHERE number = ?", run);
  return decode_summary(run, query.next() ? query.blob(0) : "");
}

void Tables::set_summary(RunNumber run, const RunSummary& summary) {
  const Shelf old_shelf = shelf_of(this->summary(run).status);
  database_.run("UPDATE nexa_runs SET summary = ? WHERE number = ?", encode_summary(run, summary), run);
  // Setting the shelf rewrites a page of the index even if the value is the same.
  if (const Shelf shelf = shelf_of(summary.status); shelf != old_shelf) {
    database_.run("UPDATE nexa_runs SET shelf = ? WHERE number = ?", static_cast<std::int64_t>(shelf), run);
    --size_of(old_shelf);
    ++size_of(shelf);
  }
}

RunSummary Tables::decode_summary(RunNumber run, std::string_view sealed) const {
  constexpr std::string_view description = "a run's summary";
  Decoder body = database_.unseal(sealed, run, description);
  const std::optional<Status> status = parse_status(body.text());
  if (!status) {
    database_.throw_damaged(description);
  }
  return {.status = *status,
          .began_write = body.number() != 0,
          .detail = std::string(body.text()),
          .updated_us = body.signed_number()};
}

std::uint64_t& Tables::size_of(Shelf shelf) {
  return totals_.shelf_sizes.at(static_cast<std::size_t>(shelf));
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
  write_record(Record::Sources, run, body);
}

void Tables::erase_unused_texts() {
  std::unordered_set<std::int64_t> used;
  visit_runs(std::nullopt, [&](RunNumber run, const RunSummary&) {
    for (const Source& source : source_list(run)) {
      used.insert(source.text_number);
    }
    return true;
  });
  for (const KeyIndex::Item& item : keys_.starting_with(text_prefix)) {
    if (!used.contains(item.number)) {
      keys_.erase(item.key);
      erase_record(Record::Text, item.number);
    }
  }
}

std::vector<Tables::Source> Tables::source_list(RunNumber run) {
  return read_record(Record::Sources, run, [](Decoder body) {
    std::vector<Source> sources;
    while (!body.at_end()) {
      sources.push_back({std::string(body.text()), body.signed_number()});
    }
    return sources;
  });
}

std::string Tables::text(std::int64_t number) {
  return read_record(Record::Text, number, [](Decoder body) { return std::string(body.text()); });
}

std::int64_t Tables::add_text(const std::string& content) {
  const std::string key = fmt::format("{}{}", text_prefix, io::sha256_hex(content));
  if (const std::optional<std::int64_t> known = keys_.find(key)) {
    // Reading checks it: a run must not start if it could not be resumed.
    text(*known);
    return *known;
  }
  const std::int64_t number = ++totals_.last_record;
  keys_.insert(key, number);
  write_record(Record::Text, number, Encoder().text(content));
  return number;
}

std::vector<Message> Tables::inbox(RunNumber run) {
  std::vector<Message> messages;
  for (const KeyIndex::Item& item : keys_.starting_with(inbox_prefix(run))) {
    messages.push_back(read_record(Record::Message, item.number, [&item](Decoder body) {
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
  const std::int64_t number = ++totals_.last_record;
  keys_.insert(inbox_key(run, number), number);
  write_record(Record::Message, number, Encoder().text(message.once_key).text(message.body));
  return true;
}

void Tables::erase_message(RunNumber run, std::int64_t number) {
  if (keys_.erase(inbox_key(run, number))) {
    erase_record(Record::Message, number);
  }
}

}  // namespace nexa::journal::sqlite
