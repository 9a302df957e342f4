#include <cstddef>
#include <cstdint>

#include "fakes.h"
#include "support/invariant.h"
#include "support/unicode.h"

// Whatever the bytes, the lexer, parser, checker and renderer end, and what they print is UTF-8.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string report = nexa::report_of(nexa::check_text({reinterpret_cast<const char*>(bytes), size}));
  nexa::invariant(!nexa::find_invalid_utf8(report), "diagnostics are UTF-8");
  return 0;
}
