#include "vm/machine/metering.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace nexa::vm {
namespace {

// These take no longer for a larger argument, or pay as they go.
constexpr auto sizeless = std::to_array<std::string_view>(
    {"bool",         "dict.copy",  "dict.get",    "dict.pop",       "dict.setdefault",
     "dict.update",  "isinstance", "len",         "list.append",    "list.copy",
     "list.extend",  "list.index", "list.insert", "list.pop",       "list.remove",
     "str.endswith", "str.find",   "str.index",   "str.startswith", "type"});
static_assert(std::ranges::is_sorted(sizeless));

std::size_t units_to_read(const Value& value) {
  if (value.is(Tag::Place)) return units_to_read(*value.as_place());
  if (value.is(Tag::String)) return value.text().size() / meter::bytes_per_unit;
  if (value.is_sequence()) return value.as_list().size();
  return value.is(Tag::Map) ? value.as_map().size() : 0;
}

}  // namespace

void pay_for_arguments(const Builtin& builtin, std::span<const Value> arguments) {
  std::size_t units = 0;
  for (const Value& argument : arguments) units += units_to_read(argument);
  const bool is_free = units == 0 || std::ranges::binary_search(sizeless, builtin.declaration.name);
  meter::spend(1 + (is_free ? 0 : units));
}

}  // namespace nexa::vm
