#include <array>
#include <utility>

#include "io/digest.h"
#include "io/encoding.h"
#include "stdlib/namespaces.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/limits.h"

namespace nexa::stdlib {
namespace {

Value md5(vm::Arguments arguments) {
  return io::md5_hex(arguments[0].text());
}

Value sha256(vm::Arguments arguments) {
  return io::sha256_hex(arguments[0].text());
}

Value encode(vm::Arguments arguments) {
  const std::string_view text = arguments[0].text();
  limits::check_string(io::base64_size(text.size()));
  return io::to_base64(text);
}

Value decode(vm::Arguments arguments) {
  std::string digits{arguments[0].text()};
  // Mail and the `base64` command wrap their lines.
  std::erase_if(digits, [](char digit) { return digit == '\n' || digit == '\r'; });
  const io::Base64Prefix read = io::read_base64(digits);
  const std::string_view padding = std::string_view{digits}.substr(read.digit_count);
  if (digits.size() % 4 != 0 || !std::string_view{"=="}.starts_with(padding)) {
    raise(kinds::value, "{} is not padded Base64 in the standard alphabet", abbreviate(arguments[0]));
  }
  if (find_invalid_utf8(read.bytes))
    raise(kinds::value, "{} does not decode to UTF-8 text", abbreviate(arguments[0]));
  return read.bytes;
}

constexpr std::array table{
    vm::Builtin{{.name = "std.hash.md5",
                 .parameters = "text: str",
                 .help = "The MD5 digest of the text, in hexadecimal.",
                 .aliases = "std.hash.hash_md5"},
                md5},
    vm::Builtin{{.name = "std.hash.sha256",
                 .parameters = "text: str",
                 .help = "The SHA-256 digest of the text, in hexadecimal.",
                 .aliases = "std.hash.hash_sha256"},
                sha256},
    vm::Builtin{{.name = "std.hash.base64_encode", .parameters = "text: str", .help = "The text in Base64."},
                encode},
    vm::Builtin{{.name = "std.hash.base64_decode",
                 .parameters = "text: str",
                 .help = "The text that Base64 stands for."},
                decode},
};

}  // namespace

vm::Builtins hash_builtins() {
  return table;
}

}  // namespace nexa::stdlib
