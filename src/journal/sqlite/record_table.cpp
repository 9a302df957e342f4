#include "journal/sqlite/record_table.h"

#include <fmt/core.h>

#include "journal/rules.h"

namespace nexa::journal::sqlite {
namespace {

constexpr std::string_view record_prefix = "record ";
constexpr std::string_view expiry_prefix = "expiring ";

std::string index_key(std::string_view key) {
  return fmt::format("{}{}", record_prefix, key);
}

std::string expiry_key(std::string_view key) {
  return fmt::format("{}{}", expiry_prefix, key);
}

// The length keeps one id from being the start of another.
std::string owner_prefix(std::string_view run_id) {
  return fmt::format("owned {} {} ", run_id.size(), run_id);
}

}  // namespace

std::optional<Record> RecordTable::find(std::string_view key) {
  const std::optional<std::int64_t> number = keys_.find(index_key(key));
  return number ? std::optional(read(key, *number)) : std::nullopt;
}

std::vector<Record> RecordTable::list(const RecordRange& range) {
  const std::string prefix = index_key(range.prefix);
  const std::string after = range.after.empty() ? "" : index_key(range.after);
  const std::size_t limit = range.limit.value_or(KeyIndex::no_limit);
  std::vector<Record> records;
  for (const KeyIndex::Item& item : range.is_reversed ? keys_.backwards_with(prefix, limit, after)
                                                      : keys_.starting_with(prefix, limit, after)) {
    records.push_back(read(std::string_view{item.key}.substr(record_prefix.size()), item.number));
  }
  return records;
}

std::size_t RecordTable::count(std::string_view prefix) {
  return keys_.count(index_key(prefix));
}

void RecordTable::apply(const RecordEdits& edits) {
  check_keys(edits);
  for (const std::string& key : edits.erased) erase(key);
  for (const Record& record : edits.put) put(record);
}

void RecordTable::erase_those_of(std::string_view run_id) {
  const std::string prefix = owner_prefix(run_id);
  for (const KeyIndex::Item& item : keys_.starting_with(prefix)) erase(item.key.substr(prefix.size()));
}

void RecordTable::erase_expired(std::int64_t before_us) {
  for (const KeyIndex::Item& item : keys_.starting_with(expiry_prefix)) {
    if (item.number < before_us) erase(item.key.substr(expiry_prefix.size()));
  }
}

Record RecordTable::read(std::string_view key, std::int64_t number) {
  return bodies_.read(Bodies::Kind::Record, number, [key](Decoder body) {
    return Record{.key = std::string(key),
                  .value = std::string(body.text()),
                  .run_id = std::string(body.text()),
                  .expires_us = body.signed_number()};
  });
}

void RecordTable::put(const Record& record) {
  erase(record.key);
  const std::int64_t number = ++totals_.last_body;
  keys_.insert(index_key(record.key), number);
  bodies_.write(Bodies::Kind::Record, number,
                Encoder().text(record.value).text(record.run_id).number(record.expires_us));
  if (!record.run_id.empty()) keys_.insert(owner_prefix(record.run_id) + record.key, 0);
  if (record.expires_us != 0) keys_.insert(expiry_key(record.key), record.expires_us);
}

void RecordTable::erase(std::string_view key) {
  const std::optional<std::int64_t> number = keys_.find(index_key(key));
  if (!number) return;
  const Record record = read(key, *number);
  keys_.erase(index_key(key));
  bodies_.erase(Bodies::Kind::Record, *number);
  if (!record.run_id.empty()) keys_.erase(owner_prefix(record.run_id) + record.key);
  if (record.expires_us != 0) keys_.erase(expiry_key(key));
}

}  // namespace nexa::journal::sqlite
