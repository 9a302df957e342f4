#include "value/limits.h"

#include "value/error.h"
#include "value/meter.h"

namespace nexa::limits {

void refuse_string() {
  meter::exhaust(meter::Resource::Memory);
  raise(kinds::overflow, "the text would be too long: a string holds at most {} MiB", string_bytes >> 20);
}

void refuse_container() {
  meter::exhaust(meter::Resource::Memory);
  raise(kinds::overflow, "too many items: a list, tuple or map holds at most {}", container_items);
}

void refuse_integer() {
  meter::exhaust(meter::Resource::Memory);
  raise(kinds::overflow, "the integer would be too large: the limit is {} bits", integer_bits);
}

void refuse_nesting(std::string_view purpose) {
  raise(kinds::recursion, "the value is nested too deeply to {}: the limit is {} levels", purpose, nesting);
}

}  // namespace nexa::limits
