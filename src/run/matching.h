#pragma once

#include <cstdint>
#include <string>

#include "catalog/declaration.h"
#include "run/history.h"
#include "run/secrets.h"

// Whether the program does on replay what the journal says that it did.
namespace nexa::run {

// `asked` has its kind, id, name and location. Its arguments and class decide the fingerprint.
std::uint64_t fingerprint_of(const journal::Entry& asked, const Value& arguments, EffectClass effect_class,
                             const Secrets& secrets);

// Takes the history's next entry if it is the one asked for, and gives its number.
// Otherwise throws a Fault that shows both sides.
std::size_t take_matching(History& history, const journal::Entry& asked, const Value& arguments,
                          EffectClass effect_class, Secrets& secrets);

// `program_side` completes "the program now ...".
[[noreturn]] void throw_mismatch(const History& history, std::string_view program_side);

}  // namespace nexa::run
