#include <cstddef>
#include <cstdint>
#include <string>

#include "../unit/format/properties.h"
#include "check/draft.h"
#include "fakes.h"
#include "support/invariant.h"
#include "support/unicode.h"

// Whatever the bytes, the lexer, parser, checker, renderer and formatter end, and keep their promises.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(bytes), size);
  // A draft goes through every pass that a program does, and is resolved even where a program is given up.
  const nexa::Files files{{"main.nx", text}};
  const nexa::Draft draft = nexa::check_draft("main.nx", nexa::FakeCatalog(), nexa::MemoryReader(files));
  nexa::invariant(!nexa::find_invalid_utf8(nexa::report_of(draft.program)), "diagnostics are UTF-8");
  const char* broken = nexa::format::find_broken_promise(text);
  nexa::invariant(broken == nullptr, broken);
  return 0;
}
