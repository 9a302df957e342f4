#include <array>
#include <boost/beast/core/detail/base64.hpp>

#include "io/digest.h"
#include "stdlib/namespaces.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/limits.h"

namespace nexa::stdlib {
namespace {

namespace base64 = boost::beast::detail::base64;

Value md5(vm::Arguments arguments) {
  return io::md5_hex(arguments[0].text());
}

Value sha256(vm::Arguments arguments) {
  return io::sha256_hex(arguments[0].text());
}

Value encode(vm::Arguments arguments) {
  const std::string_view text = arguments[0].text();
  limits::check_string(base64::encoded_size(text.size()));
  std::string digits(base64::encoded_size(text.size()), '\0');
  base64::encode(digits.data(), text.data(), text.size());
  return digits;
}

Value decode(vm::Arguments arguments) {
  std::string digits{arguments[0].text()};
  // Mail and the `base64` command wrap their lines.
  std::erase_if(digits, [](char digit) { return digit == '\n' || digit == '\r'; });
  std::string text(digits.size(), '\0');
  const auto [written, read] = base64::decode(text.data(), digits.data(), digits.size());
  const std::string_view padding = std::string_view{digits}.substr(read);
  if (digits.size() % 4 != 0 || !std::string_view{"=="}.starts_with(padding)) {
    raise(kinds::value, "{} is not padded Base64 in the standard alphabet", abbreviate(arguments[0]));
  }
  text.resize(written);
  if (find_invalid_utf8(text))
    raise(kinds::value, "{} does not decode to UTF-8 text", abbreviate(arguments[0]));
  return text;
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
