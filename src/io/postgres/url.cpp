#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/postgres.h"
#include "io/postgres/library.h"

namespace nexa::io::postgres {
namespace {

constexpr std::size_t none = std::string_view::npos;

// Splits the URL as libpq does. Gives nothing if a part of a password may lie elsewhere, as it does when it
// holds an unescaped `@`, `/` or `&`.
std::optional<std::string> strip_password(std::string_view url) {
  if (!is_url(url) || url.find('\0') != none) return std::nullopt;
  std::string shown{url.substr(0, url.find("://") + 3)};
  std::string_view rest = url.substr(shown.size());

  if (const std::size_t end = rest.find_first_of("@/"); end != none && rest[end] == '@') {
    if (rest.find("password=") < end && rest.find('?') < end) return std::nullopt;
    shown.append(rest.substr(0, std::min(end, rest.find(':')))).append("@");
    rest.remove_prefix(end + 1);
  }
  const std::string_view place = rest.substr(0, rest.find('?'));
  if (place.find('@') != none) return std::nullopt;
  shown += place;
  rest.remove_prefix(place.size());

  for (char separator = '?'; rest.size() > 1;) {
    const std::string_view option = rest.substr(1, rest.find('&', 1) - 1);
    const std::size_t name_end = option.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
    if (name_end == none || option[name_end] != '=') return std::nullopt;
    if (!option.substr(0, name_end).ends_with("password") &&
        !option.substr(0, name_end).ends_with("secret")) {
      (shown += std::exchange(separator, '&')) += option;
    }
    rest.remove_prefix(option.size() + 1);
  }
  return shown;
}

}  // namespace

bool is_url(std::string_view text) {
  return text.starts_with("postgres://") || text.starts_with("postgresql://");
}

std::string without_password(std::string_view url) {
  return strip_password(url).value_or("postgres://...");
}

void check_url(const std::string& url) {
  PQconninfoOption* options = pq().conninfoParse(url.c_str(), nullptr);
  const bool is_parsed = options != nullptr;
  pq().conninfoFree(options);
  // libpq's own message would quote the password.
  if (!is_parsed || !strip_password(url)) {
    throw Error(Fate::NotSent,
                "the PostgreSQL URL is malformed or has an unknown option; write it as "
                "postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for `@`, %2F for `/` and %25 for `%` "
                "in the password");
  }
}

}  // namespace nexa::io::postgres
