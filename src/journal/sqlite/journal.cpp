#include "journal/sqlite/journal.h"

#include <algorithm>

namespace nexa::journal::sqlite {
namespace {

constexpr std::int64_t rows_for_each_run = std::int64_t{1} << 32;
// Bounds the search. Any further names are spelled out each time.
constexpr std::size_t max_known_names = 127;
constexpr std::string_view description = "part of a run's journal";

}  // namespace

Journal::Journal(Database& database, RunNumber run)
    : database_(database),
      last_row_(((run + 1) * rows_for_each_run) - 1),
      position_{.row = run * rows_for_each_run, .chain = static_cast<std::uint64_t>(run)} {}

void Journal::create() {
  database_.run("INSERT INTO nexa_journal VALUES (?, ?)", position_.row, end_marker());
}

void Journal::read(const std::function<void(Entry&)>& visit) {
  Query rows =
      database_.query("SELECT place, entries FROM nexa_journal WHERE place BETWEEN ? AND ? ORDER BY place",
                      position_.row, last_row_);
  Entry entry;
  while (rows.next() && rows.integer(0) == position_.row) {
    const std::string_view sealed = rows.blob(1);
    Decoder decoder = database_.unseal(sealed, position_.chain, description);
    if (decoder.at_end()) {
      return;
    }
    while (!decoder.at_end()) {
      decode(decoder, entry);
      visit(entry);
    }
    position_.chain = Decoder::checksum_of(sealed);
    ++position_.row;
  }
  database_.throw_damaged(description);
}

void Journal::erase() {
  database_.run("DELETE FROM nexa_journal WHERE place BETWEEN ? AND ?", position_.row, last_row_);
}

void Journal::append(const std::vector<Entry>& entries) {
  if (entries.empty()) {
    return;
  }
  Encoder encoder;
  for (const Entry& entry : entries) {
    encode(entry, encoder);
  }
  const std::string sealed = encoder.seal(position_.chain);
  // Asking for our own end marker also stops a second writer, should somebody delete the lock file.
  if (database_.run("UPDATE nexa_journal SET entries = ? WHERE place = ? AND entries = ?", sealed,
                    position_.row, end_marker()) != 1) {
    database_.throw_damaged("the end of this run's journal");
  }
  position_.chain = Decoder::checksum_of(sealed);
  ++position_.row;
  create();
}

void Journal::rewind(const Position& earlier) {
  position_ = earlier;
  names_.resize(earlier.known_names);
}

std::string Journal::end_marker() const {
  return Encoder().seal(position_.chain);
}

void Journal::encode(const Entry& entry, Encoder& encoder) {
  encoder.number(static_cast<std::uint64_t>(entry.kind)).text(entry.effect_id);
  encode_name(entry.name, encoder);
  encoder.word(entry.fingerprint).text(entry.payload);
  encode_name(entry.location.file, encoder);
  encoder.number(entry.location.line).number(entry.location.column).number(entry.turn);
  encoder.difference(entry.wall_time_us, position_.wall_time_us);
  encoder.difference(entry.active_time_us, position_.active_time_us);
  position_.wall_time_us = entry.wall_time_us;
  position_.active_time_us = entry.active_time_us;
}

void Journal::decode(Decoder& decoder, Entry& entry) {
  entry.kind = static_cast<EntryKind>(decoder.number());
  entry.effect_id = decoder.text();
  entry.name = decode_name(decoder);
  entry.fingerprint = decoder.word();
  entry.payload = decoder.text();
  entry.location.file = decode_name(decoder);
  entry.location.line = decoder.number();
  entry.location.column = decoder.number();
  entry.turn = decoder.number();
  entry.wall_time_us = position_.wall_time_us = decoder.difference(position_.wall_time_us);
  entry.active_time_us = position_.active_time_us = decoder.difference(position_.active_time_us);
}

// A name is its index. The first unused index is followed by the name's text.
void Journal::encode_name(const std::string& name, Encoder& encoder) {
  const std::size_t index = std::ranges::find(names_, name) - names_.begin();
  encoder.number(index);
  if (index == names_.size()) {
    encoder.text(name);
    learn(name);
  }
}

std::string_view Journal::decode_name(Decoder& decoder) {
  if (const std::uint64_t index = decoder.number(); index < names_.size()) {
    return names_[index];
  }
  const std::string_view name = decoder.text();
  learn(name);
  return name;
}

void Journal::learn(std::string_view name) {
  if (names_.size() < max_known_names) {
    names_.emplace_back(name);
    position_.known_names = names_.size();
  }
}

}  // namespace nexa::journal::sqlite
