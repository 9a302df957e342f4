#include "serve/host.h"

#include "support/text.h"
#include "support/unicode.h"

namespace nexa::serve {

void log_line(const Host& host, std::string_view text) {
  host.log.write_error(replace_all(escape_controls(repair_utf8(std::string{text})), "\n", "\\n") + "\n");
}

}  // namespace nexa::serve
