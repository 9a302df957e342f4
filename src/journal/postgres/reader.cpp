#include "journal/postgres/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "journal/postgres/format.h"
#include "journal/postgres/procedures.h"
#include "journal/rules.h"

namespace nexa::journal::postgres {
namespace {

using io::postgres::Error;
using io::postgres::Fate;

constexpr std::size_t runs_erased_at_once = 1000;
constexpr std::string_view undefined_table = "42P01";

const char* const is_owned =
    "coalesce(owner = ANY(ARRAY(SELECT o.id FROM nexa_owners o WHERE nexa_is_present(o))), false)";

std::string run_columns() {
  return fmt::format(
      "id, origin, summary, {}, owner IS NOT NULL, last_message > 0, journal_length, journal_seal, number",
      is_owned);
}

Parameter ids_of(std::span<const std::string> ids) {
  Bytes column;
  for (const std::string& id : ids) column.add_bytes(id);
  return column.parameter();
}

// As the column `status` spells them.
template <class Predicate>
Parameter statuses(const Predicate& is_wanted) {
  Texts names;
  for (int number = 0; number <= static_cast<int>(Status::Cancelled); ++number) {
    if (const auto status = static_cast<Status>(number); is_wanted(status)) names.add_bytes(name_of(status));
  }
  return names.parameter();
}

// Comes after every key or id with that prefix, since none is this long.
std::string end_of(std::string_view prefix) {
  return std::string(prefix) + std::string(longest_record_key + 1, '\xFF');
}

}  // namespace

Parameter queue_hashes(const std::vector<std::string>& queues) {
  Integers hashes;
  for (const std::string& queue : std::set(queues.begin(), queues.end()))
    hashes.add_integer(name_hash(queue));
  return hashes.parameter();
}

Reader::Reader(std::string url) : url_(std::move(url)) {
  try {
    connection_ = connect(url_);
    check_format();
  } catch (const Error& error) {
    throw StoreFailure(describe_failure(url_, error.what()));
  }
}

void Reader::check_format() {
  const auto read_format = [this] {
    return connection_->execute("SELECT format FROM nexa_store", {}, io::postgres::Format::Binary);
  };
  Result format;
  try {
    format = read_format();
  } catch (const Error& missing) {
    if (missing.sqlstate() != undefined_table) throw;
    // One message, so one transaction that never waits for us. Of several first users, all but one do
    // nothing.
    connection_->execute_script(fmt::format(
        "SELECT pg_advisory_xact_lock(hashtext('nexa_store'), 0); DO $create$ BEGIN IF NOT EXISTS "
        "(SELECT FROM pg_tables WHERE tablename = 'nexa_store' AND schemaname = current_schema()) THEN "
        "{} {} INSERT INTO nexa_store VALUES ({}); END IF; END $create$",
        tables, procedures(), format_version));
    format = read_format();
  }
  if (format.rows() != 1)
    throw StoreFailure(describe_failure(url_, "it is damaged: its format is not stated"));
  if (const std::int64_t version = integer_at(format, 0, 0); version != format_version) {
    throw StoreFailure(describe_failure(
        url_, fmt::format("it has format {}, which takes a later release of Nexa", version)));
  }
}

Result Reader::query(const std::string& sql, const std::vector<Parameter>& parameters) {
  while (true) {
    try {
      if (!connection_) connection_ = connect(url_);
      Result result = connection_->execute(sql, parameters, io::postgres::Format::Binary);
      outage_.end();
      return result;
    } catch (const Error& error) {
      if (error.fate() != Fate::Refused) connection_.reset();
      if (error.fate() == Fate::Refused || !outage_.wait()) {
        throw StoreFailure(describe_failure(url_, error.what()));
      }
    }
  }
}

template <class Decode>
auto Reader::decoded(const Decode& decode) const {
  try {
    return decode();
  } catch (const Damage& damage) {
    throw StoreFailure(
        describe_failure(url_, fmt::format("it is damaged: {} is missing or altered", damage.what())));
  }
}

std::vector<RunRow> Reader::select_runs(const std::string& sql, const std::vector<Parameter>& parameters) {
  const auto look = [&] {
    const Result result = query(sql, parameters);
    std::vector<RunRow> rows;
    rows.reserve(result.rows());
    for (int row = 0; row < result.rows(); ++row) {
      const std::string_view id = bytes_at(result, row, 0);
      RunRow& run = rows.emplace_back();
      try {
        run.record = decoded([&] {
          return RunRecord{open_origin(id, bytes_at(result, row, 1)),
                           open_summary(id, bytes_at(result, row, 2))};
        });
      } catch (const StoreFailure& failure) {
        throw DamagedRun(failure, id);
      }
      run.is_owned = flag_at(result, row, 3);
      run.is_orphan = flag_at(result, row, 4) && !run.is_owned;
      run.has_had_message = flag_at(result, row, 5);
      run.journal = {integer_at(result, row, 6), integer_at(result, row, 7)};
      Status& status = run.record.summary.status;
      if (depends_on_owner(status)) status = status_of_live_run(run.is_owned);
    }
    return rows;
  };
  std::vector<RunRow> rows = look();
  // Its owner may have finished it, and left, between our reading the run and asking for the lock.
  return std::ranges::any_of(rows, &RunRow::is_orphan) ? look() : rows;
}

std::vector<RunRow> Reader::runs(const std::vector<std::string>& ids) {
  return select_runs(fmt::format("SELECT {} FROM unnest($1::bytea[]) WITH ORDINALITY w(wanted, place) "
                                 "JOIN nexa_runs ON id = ANY(ARRAY[wanted]) ORDER BY place",
                                 run_columns()),
                     {ids_of(ids)});
}

std::vector<RunRow> Reader::runs(const RunFilter& filter) {
  const bool asks_for_owner = filter.status && depends_on_owner(*filter.status);
  const auto is_wanted = [&](Status status) {
    if (filter.only_unfinished && is_finished(status)) return false;
    return asks_for_owner ? status == Status::Running : filter.status.value_or(status) == status;
  };
  std::vector<Parameter> parameters{statuses(is_wanted), row_limit(filter.limit)};
  std::string conditions = filter.only_begun_to_write ? " AND began_write" : "";
  if (asks_for_owner) conditions += fmt::format(" AND {} = {}", is_owned, filter.status == Status::Running);
  if (!filter.program_path.empty()) {
    parameters.push_back(integer(name_hash(filter.program_path)));
    conditions += fmt::format(" AND program = ${}", parameters.size());
  }
  if (!filter.older_than.empty()) {
    parameters.push_back(bytes(filter.older_than));
    conditions +=
        fmt::format(" AND number < (SELECT number FROM nexa_runs WHERE id = ${})", parameters.size());
  }
  // The newest of each status, and then the newest of those.
  return select_runs(
      fmt::format("SELECT r.* FROM unnest($1::text[]) wanted, LATERAL (SELECT {} FROM nexa_runs "
                  "WHERE status = wanted {} ORDER BY number DESC LIMIT $2) r "
                  "ORDER BY number DESC LIMIT $2",
                  run_columns(), conditions),
      parameters);
}

std::vector<std::string> Reader::ids_starting_with(std::string_view prefix, std::size_t limit) {
  const Result result = query("SELECT id FROM nexa_runs WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3",
                              {bytes(prefix), bytes(end_of(prefix)), row_limit(limit)});
  std::vector<std::string> ids;
  ids.reserve(result.rows());
  for (int row = 0; row < result.rows(); ++row) ids.emplace_back(bytes_at(result, row, 0));
  return ids;
}

std::map<Status, std::size_t> Reader::count_by_status() {
  const Result result = query("SELECT status, count(*) FROM nexa_runs GROUP BY status");
  std::map<Status, std::size_t> counts;
  for (int row = 0; row < result.rows(); ++row) {
    if (const auto status = parse_status(bytes_at(result, row, 0)))
      counts[*status] = integer_at(result, row, 1);
  }
  return counts;
}

std::optional<std::int64_t> Reader::next_due(const std::vector<std::string>& queues, std::int64_t now_us) {
  const Result result = query(
      "SELECT min(due_us) FROM unnest($1::bigint[]) q, generate_series(0, 3) level, LATERAL ("
      "SELECT due_us FROM nexa_runs WHERE owner IS NULL AND queue = q AND priority = level AND due_us > $2 "
      "ORDER BY due_us LIMIT 1) r",
      {queue_hashes(queues), integer(now_us)});
  return result.value(0, 0) ? std::optional(integer_at(result, 0, 0)) : std::nullopt;
}

std::vector<Entry> Reader::entries(std::string_view run_id) {
  const Result result = query(
      "SELECT journal_length, journal_seal, entries FROM nexa_runs LEFT JOIN nexa_journal ON run = $1 "
      "WHERE id = $1 ORDER BY place",
      {bytes(run_id)});
  if (result.rows() == 0) throw_no_such_run(run_id);
  return decoded([&] {
    std::vector<Entry> entries;
    JournalEnd end = JournalEnd::of_new(run_id);
    for (int row = 0; row < result.rows() && result.value(row, 2); ++row) {
      end.open_row(bytes_at(result, row, 2), entries);
    }
    const JournalEnd stated{integer_at(result, 0, 0), integer_at(result, 0, 1)};
    if (end != stated) throw Damage("the end of a run's journal");
    return entries;
  });
}

std::vector<StoredFile> Reader::sources(std::string_view run_id) {
  const Result result = query(
      "SELECT sources, part.digest, part.body FROM nexa_runs LEFT JOIN nexa_sources list ON list.digest = "
      "sources "
      "LEFT JOIN nexa_sources part ON part.digest = ANY(list.parts || list.digest) WHERE id = $1",
      {bytes(run_id)});
  if (result.rows() == 0) throw_no_such_run(run_id);
  Sources found;
  for (int row = 0; row < result.rows(); ++row) {
    found[std::string(bytes_at(result, row, 1))].body = bytes_at(result, row, 2);
  }
  return decoded([&] { return open_sources(bytes_at(result, 0, 0), found); });
}

std::vector<Message> Reader::inbox(std::string_view run_id) {
  const Result result = query(
      "SELECT m.number, body FROM nexa_runs LEFT JOIN nexa_messages m ON run = $1 WHERE id = $1 ORDER BY 1",
      {bytes(run_id)});
  if (result.rows() == 0) throw_no_such_run(run_id);
  return decoded([&] {
    std::vector<Message> messages;
    for (int row = 0; row < result.rows() && result.value(row, 0); ++row) {
      messages.push_back(open_message(run_id, integer_at(result, row, 0), bytes_at(result, row, 1)));
    }
    return messages;
  });
}

std::vector<Record> Reader::select_records(const std::string& rest,
                                           const std::vector<Parameter>& parameters) {
  const Result result = query("SELECT key, value, run, expires_us FROM nexa_records " + rest, parameters);
  return decoded([&] {
    std::vector<Record> records;
    records.reserve(result.rows());
    for (int row = 0; row < result.rows(); ++row) {
      const std::string_view key = bytes_at(result, row, 0);
      records.push_back({std::string(key), open_value(key, bytes_at(result, row, 1)),
                         std::string(bytes_at(result, row, 2)), integer_at(result, row, 3)});
    }
    return records;
  });
}

std::optional<Record> Reader::record(std::string_view key) {
  std::vector<Record> found = select_records("WHERE key = $1", {bytes(key)});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Record> Reader::records(const RecordRange& range) {
  std::string first = range.prefix;
  std::string end = end_of(range.prefix);
  if (!range.after.empty() && range.is_reversed) end = std::min(end, range.after);
  if (!range.after.empty() && !range.is_reversed) first = std::max(first, range.after + '\0');
  return select_records(
      fmt::format("WHERE key >= $1 AND key < $2 ORDER BY key {} LIMIT $3", range.is_reversed ? "DESC" : ""),
      {bytes(first), bytes(end), row_limit(range.limit)});
}

std::size_t Reader::count_records(std::string_view prefix) {
  const Result result = query("SELECT count(*) FROM nexa_records WHERE key >= $1 AND key < $2",
                              {bytes(prefix), bytes(end_of(prefix))});
  return integer_at(result, 0, 0);
}

std::size_t Reader::erase(const std::vector<std::string>& run_ids, std::int64_t before_us) {
  std::size_t count = 0;
  for (std::span rest = run_ids; !rest.empty();) {
    const std::span some = rest.first(std::min(rest.size(), runs_erased_at_once));
    rest = rest.subspan(some.size());
    count += integer_at(
        query("CALL nexa_erase(NULL, $1, $2, $3)", {ids_of(some), statuses(is_finished), integer(before_us)}),
        0, 0);
  }
  return count;
}

std::size_t Reader::prune(std::int64_t before_us) {
  std::size_t count = 0;
  for (std::vector<std::string> ids{""}; !ids.empty();) {
    const Result result = query("SELECT id FROM nexa_runs WHERE id > $1 ORDER BY id LIMIT $2",
                                {bytes(ids.back()), row_limit(runs_erased_at_once)});
    ids.clear();
    for (int row = 0; row < result.rows(); ++row) ids.emplace_back(bytes_at(result, row, 0));
    count += erase(ids, before_us);
  }
  query("CALL nexa_sweep($1)", {integer(before_us)});
  return count;
}

}  // namespace nexa::journal::postgres
