#include "value/csv.h"

#include <array>

#include "stdlib/namespaces.h"
#include "value/display.h"
#include "value/json.h"

namespace nexa::stdlib {
namespace {

Value parse(vm::Arguments arguments) {
  if (arguments[1].is_null()) return parse_csv(arguments[0].text());
  const std::string_view delimiter = arguments[1].text();
  if (delimiter.size() != 1 || delimiter.find_first_of("\"\r\n") == 0) {
    raise(kinds::value, "the delimiter must be one ASCII character other than a quote or line break, not {}",
          abbreviate(arguments[1]));
  }
  return parse_csv(arguments[0].text(), delimiter.front());
}

Value stringify(vm::Arguments arguments) {
  return to_csv(arguments[0].is(Tag::String) ? parse_json(arguments[0].text()) : arguments[0]);
}

constexpr std::array table{
    vm::Builtin{{.name = "std.csv.parse",
                 .parameters = "text: str, delimiter: str|null = null",
                 .help = "Reads CSV into a map of strings for each row, keyed by the header.",
                 .aliases = "std.csv.csv_parse"},
                parse},
    vm::Builtin{{.name = "std.csv.stringify",
                 .parameters = "rows: list|tuple|str",
                 .help = "Writes maps or lists as CSV, keeping text that looks like a formula as text.",
                 .aliases = "std.csv.csv_stringify"},
                stringify},
};

}  // namespace

vm::Builtins csv_builtins() {
  return table;
}

}  // namespace nexa::stdlib
