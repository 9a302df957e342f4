#include "journal/sqlite/key_index.h"

#include <algorithm>
#include <utility>

#include "io/digest.h"

namespace nexa::journal::sqlite {
namespace {

constexpr std::string_view description = "an entry of its index";

// Above every UTF-8 key with that prefix.
std::string end_of(std::string_view prefix) {
  return std::string(prefix) + '\xFF';
}

}  // namespace

void KeyIndex::initialise() {
  write({});
}

std::optional<std::int64_t> KeyIndex::find(std::string_view key) {
  const Row row = at_or_before(key);
  return row.key == key ? std::optional(row.number) : std::nullopt;
}

std::vector<KeyIndex::Item> KeyIndex::starting_with(std::string_view prefix, std::size_t limit,
                                                    std::string_view after) {
  std::vector<Item> items;
  for (Row row = at_or_before(std::max(prefix, after)); items.size() < limit;
       row = at_or_before(row.next_key)) {
    if (row.key.starts_with(prefix) && row.key > after) {
      items.push_back({row.key, row.number});
    }
    if (!row.next_key.starts_with(prefix)) {
      break;
    }
  }
  return items;
}

std::vector<KeyIndex::Item> KeyIndex::backwards_with(std::string_view prefix, std::size_t limit,
                                                     std::string_view after) {
  const std::string end = end_of(prefix);
  const std::string_view bound = after.empty() ? end : std::min<std::string_view>(after, end);
  std::vector<Item> items;
  for (Row row = at_or_before(bound); items.size() < limit && row.key >= prefix; row = before(row.key)) {
    if (row.key != bound) {
      items.push_back({row.key, row.number});
    }
  }
  return items;
}

std::size_t KeyIndex::count(std::string_view prefix) {
  const std::string end = end_of(prefix);
  Query total = database_.query("SELECT count(*) FROM nexa_keys WHERE key >= ? AND key < ?", prefix, end);
  return total.next() ? static_cast<std::size_t>(total.integer(0)) : 0;
}

bool KeyIndex::insert(std::string_view key, std::int64_t number) {
  Row previous = at_or_before(key);
  if (previous.key == key) {
    return false;
  }
  write({std::string(key), number, std::exchange(previous.next_key, key)});
  write(previous);
  return true;
}

bool KeyIndex::erase(std::string_view key) {
  const Row row = at_or_before(key);
  if (row.key != key) {
    return false;
  }
  Row previous = before(key);
  previous.next_key = row.next_key;
  write(previous);
  database_.run("DELETE FROM nexa_keys WHERE key = ?", key);
  return true;
}

KeyIndex::Row KeyIndex::at_or_before(std::string_view key) {
  Row row =
      read(database_.query("SELECT key, link FROM nexa_keys WHERE key <= ? ORDER BY key DESC LIMIT 1", key));
  if (row.key > key || (!row.next_key.empty() && row.next_key <= key)) {
    database_.throw_damaged(description);
  }
  return row;
}

KeyIndex::Row KeyIndex::before(std::string_view key) {
  Row row =
      read(database_.query("SELECT key, link FROM nexa_keys WHERE key < ? ORDER BY key DESC LIMIT 1", key));
  if (row.next_key != key) {
    database_.throw_damaged(description);
  }
  return row;
}

KeyIndex::Row KeyIndex::read(Query query) {
  if (!query.next()) {
    database_.throw_damaged(description);
  }
  Decoder link = database_.unseal(query.blob(1), io::hash64(query.blob(0)), description);
  return {std::string(query.blob(0)), link.signed_number(), std::string(link.text())};
}

void KeyIndex::write(const Row& row) {
  database_.run("INSERT OR REPLACE INTO nexa_keys VALUES (?, ?)", row.key,
                Encoder().number(row.number).text(row.next_key).seal(io::hash64(row.key)));
}

}  // namespace nexa::journal::sqlite
