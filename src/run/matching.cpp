#include "run/matching.h"

#include <fmt/core.h>

#include "io/digest.h"
#include "run/payload.h"
#include "value/display.h"
#include "value/portable.h"

namespace nexa::run {
namespace {

using journal::Entry;
using journal::EntryKind;

constexpr std::size_t shown_argument_characters = 400;

std::string describe_effect(const Entry& entry, const Value& arguments, bool keyed) {
  const std::string_view effect_class = entry.kind != EntryKind::Intent ? ""
                                        : keyed                         ? "the keyed write "
                                                                        : "the write ";
  std::string text = fmt::format("{}{} {} as step {}", effect_class, entry.name,
                                 abbreviate(arguments, shown_argument_characters), entry.effect_id);
  if (entry.location.line != 0) {
    text += fmt::format(", at {}:{}:{}", entry.location.file, entry.location.line, entry.location.column);
  }
  return text;
}

std::string describe_recorded(const Entry& entry) {
  if (is_written_by_task(entry.kind)) {
    const Value payload = peek_payload(entry);
    return describe_effect(entry, member(payload, "arguments"), has_flag(payload, "keyed"));
  }
  if (is_outcome(entry.kind)) return fmt::format("the outcome of step {}, {}", entry.effect_id, entry.name);
  if (entry.kind == EntryKind::Expired) return fmt::format("the timeout of step {}", entry.effect_id);
  return entry.kind == EntryKind::Stopped ? "a stop" : "a suspension";
}

// Fingerprints differ, with nothing changed, if a text counts as a secret now and did not before, or the
// other way round. The arguments themselves then decide.
bool agrees_apart_from_secrets(const Entry& recorded, const Value& arguments, bool keyed, Secrets& secrets) {
  const Value payload = decode_payload(recorded, secrets);
  return has_flag(payload, "keyed") == keyed &&
         to_portable(member(payload, "arguments")) == to_portable(arguments);
}

}  // namespace

std::uint64_t fingerprint_of(const Entry& asked, const Value& arguments, EffectClass effect_class,
                             const Secrets& secrets) {
  const std::uint64_t seed = io::hash64(asked.name, effect_class == EffectClass::KeyedWrite ? 1 : 0);
  return io::hash64(encode_payload(arguments, secrets), seed);
}

std::size_t take_matching(History& history, const Entry& asked, const Value& arguments,
                          EffectClass effect_class, Secrets& secrets) {
  const Entry& recorded = history.next();
  const bool keyed = effect_class == EffectClass::KeyedWrite;
  const bool is_same_step =
      recorded.kind == asked.kind && recorded.effect_id == asked.effect_id && recorded.name == asked.name;
  if (!is_same_step || (recorded.fingerprint != asked.fingerprint &&
                        !agrees_apart_from_secrets(recorded, arguments, keyed, secrets))) {
    // Redacted before it is cut short, or a part of a secret could show.
    const Value shown = from_portable(encode_payload(arguments, secrets));
    throw_mismatch(history, "asks for " + describe_effect(asked, shown, keyed));
  }
  const std::size_t number = history.next_number();
  history.advance();
  return number;
}

void throw_mismatch(const History& history, std::string_view program_side) {
  throw Fault{
      fmt::format("the program and its journal part at entry {}\n"
                  "  the journal has {}\n"
                  "  the program now {}",
                  history.next_number(), describe_recorded(history.next()), program_side)};
}

}  // namespace nexa::run
