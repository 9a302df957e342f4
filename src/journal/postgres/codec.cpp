#include "journal/postgres/codec.h"

#include <utility>

#include "io/digest.h"
#include "journal/sqlite/encoding.h"
#include "support/text.h"

namespace nexa::journal::postgres {
namespace {

using sqlite::Decoder;
using sqlite::Encoder;

// So that no blob can pass for one of another kind. The numbers are stored.
enum class Kind : std::uint8_t { Origin = 1, Summary, Message, Value, Journal, SourceList };

std::uint64_t seed(Kind kind, std::string_view key) {
  return io::hash64(key, static_cast<std::uint64_t>(kind));
}

Decoder unseal(std::string_view sealed, std::uint64_t seed, const char* part) {
  const std::optional<Decoder> decoder = Decoder::unseal(sealed, seed);
  if (!decoder) throw Damage(part);
  return *decoder;
}

std::string_view source_body(std::string_view digest, const Sources& sources) {
  const auto found = sources.find(digest);
  if (found == sources.end() || io::sha256_hex(found->second.body) != digest) throw Damage("a run's source");
  return found->second.body;
}

}  // namespace

std::int64_t name_hash(std::string_view name) {
  return static_cast<std::int64_t>(io::hash64(name));
}

std::string seal_origin(const RunOrigin& origin) {
  Encoder encoder;
  encoder.text(origin.nonce).text(origin.program_path).text(origin.working_folder).text(origin.invocation);
  encoder.number(origin.created_us).text(origin.queue).number(static_cast<std::uint64_t>(origin.priority));
  return encoder.seal(seed(Kind::Origin, origin.id));
}

RunOrigin open_origin(std::string_view run_id, std::string_view sealed) {
  Decoder decoder = unseal(sealed, seed(Kind::Origin, run_id), "a run's origin");
  RunOrigin origin{.id = std::string(run_id)};
  origin.nonce = decoder.text();
  origin.program_path = decoder.text();
  origin.working_folder = decoder.text();
  origin.invocation = decoder.text();
  origin.created_us = decoder.signed_number();
  origin.queue = decoder.text();
  origin.priority = static_cast<Priority>(decoder.number());
  return origin;
}

std::string seal_summary(std::string_view run_id, const RunSummary& summary) {
  Encoder encoder;
  encoder.text(name_of(summary.status)).number(summary.began_write ? 1 : 0).text(summary.detail);
  encoder.number(summary.updated_us).number(summary.last_message_seen).number(summary.due_us ? 1 : 0);
  if (summary.due_us) encoder.number(*summary.due_us);
  return encoder.seal(seed(Kind::Summary, run_id));
}

RunSummary open_summary(std::string_view run_id, std::string_view sealed) {
  constexpr const char* part = "a run's summary";
  Decoder decoder = unseal(sealed, seed(Kind::Summary, run_id), part);
  const std::optional<Status> status = parse_status(decoder.text());
  if (!status) throw Damage(part);
  RunSummary summary{.status = *status};
  summary.began_write = decoder.number() != 0;
  summary.detail = decoder.text();
  summary.updated_us = decoder.signed_number();
  summary.last_message_seen = decoder.signed_number();
  if (decoder.number() != 0) summary.due_us = decoder.signed_number();
  return summary;
}

std::string seal_message(std::string_view run_id, const Message& message) {
  return Encoder().text(message.once_key).text(message.body).seal(seed(Kind::Message, run_id));
}

Message open_message(std::string_view run_id, std::int64_t number, std::string_view sealed) {
  Decoder decoder = unseal(sealed, seed(Kind::Message, run_id), "a message to a run");
  Message message{.number = number};
  message.once_key = decoder.text();
  message.body = decoder.text();
  return message;
}

std::string seal_value(std::string_view key, std::string_view value) {
  return Encoder().text(value).seal(seed(Kind::Value, key));
}

std::string open_value(std::string_view key, std::string_view sealed) {
  return std::string(unseal(sealed, seed(Kind::Value, key), "a record").text());
}

JournalEnd JournalEnd::of_new(std::string_view run_id) {
  return {.length = 0, .seal = static_cast<std::int64_t>(seed(Kind::Journal, run_id))};
}

std::string JournalEnd::seal_row(const std::vector<Entry>& entries) {
  Encoder encoder;
  for (const Entry& entry : entries) {
    encoder.number(static_cast<std::uint64_t>(entry.kind)).text(entry.effect_id).text(entry.name);
    encoder.word(entry.fingerprint).text(entry.payload);
    encoder.text(entry.location.file).number(entry.location.line).number(entry.location.column);
    encoder.number(entry.turn).number(entry.wall_time_us).number(entry.active_time_us);
  }
  std::string sealed = encoder.seal(seal);
  *this = {length + 1, static_cast<std::int64_t>(Decoder::checksum_of(sealed))};
  return sealed;
}

void JournalEnd::open_row(std::string_view sealed, std::vector<Entry>& entries) {
  for (Decoder decoder = unseal(sealed, seal, "part of a run's journal"); !decoder.at_end();) {
    Entry& entry = entries.emplace_back();
    entry.kind = static_cast<EntryKind>(decoder.number());
    entry.effect_id = decoder.text();
    entry.name = decoder.text();
    entry.fingerprint = decoder.word();
    entry.payload = decoder.text();
    entry.location.file = decoder.text();
    entry.location.line = decoder.number();
    entry.location.column = decoder.number();
    entry.turn = decoder.number();
    entry.wall_time_us = decoder.signed_number();
    entry.active_time_us = decoder.signed_number();
  }
  *this = {length + 1, static_cast<std::int64_t>(Decoder::checksum_of(sealed))};
}

std::string add_sources(const std::vector<StoredFile>& files, Sources& sources) {
  Encoder encoder;
  std::vector<std::string> digests;
  for (const StoredFile& file : files) {
    const std::string& digest = digests.emplace_back(io::sha256_hex(file.text));
    sources.try_emplace(digest, Source{.body = file.text});
    encoder.text(file.path).text(digest);
  }
  std::string list = encoder.seal(seed(Kind::SourceList, ""));
  std::string digest = io::sha256_hex(list);
  sources.try_emplace(digest, Source{.parts = join(digests, ","), .body = std::move(list)});
  return digest;
}

std::vector<StoredFile> open_sources(std::string_view digest, const Sources& sources) {
  std::vector<StoredFile> files;
  Decoder decoder = unseal(source_body(digest, sources), seed(Kind::SourceList, ""), "a run's source");
  while (!decoder.at_end()) {
    StoredFile& file = files.emplace_back();
    file.path = decoder.text();
    file.text = source_body(decoder.text(), sources);
  }
  return files;
}

}  // namespace nexa::journal::postgres
