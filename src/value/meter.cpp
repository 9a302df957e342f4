#include "value/meter.h"

namespace nexa::meter {

void exhaust(Resource resource) {
  if (!is_on()) return;
  const auto on_exhausted = detail::left.on_exhausted;
  stop();
  on_exhausted(resource);
}

void count_allocation(std::size_t bytes) {
  detail::left.memory_bytes -= static_cast<std::int64_t>(bytes);
  if (detail::left.memory_bytes < 0) exhaust(Resource::Memory);
  // This is how copying, joining, repeating and slicing pay for their work.
  spend_on_bytes(bytes);
}

void count_release(std::size_t bytes) {
  detail::left.memory_bytes += static_cast<std::int64_t>(bytes);
}

}  // namespace nexa::meter
