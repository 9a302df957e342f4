#include "stdlib/moment.h"

#include <array>
#include <ctime>

#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/limits.h"

namespace nexa::stdlib {
namespace {

using namespace std::chrono;

class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : text_{text}, rest_{trim(text)} {}

  Moment read() {
    Moment moment;
    const bool has_date = rest_.size() < 3 || rest_[2] != ':';
    if (has_date) moment.shown = date().time_since_epoch();
    if (!has_date || take("Tt ")) {
      moment.shown += time_of_day();
      moment.offset = offset();
    }
    require(rest_.empty());
    if (moment.offset == seconds::zero()) moment.zone_name = "UTC";
    return moment;
  }

 private:
  sys_days date() {
    const int year_number = number(4, 9999);
    const bool has_dashes = take("-");
    const auto month_number = static_cast<unsigned>(number(2, 12));
    require(take("-") == has_dashes);
    const year_month_day date{year{year_number}, month{month_number},
                              day{static_cast<unsigned>(number(2, 31))}};
    require(date.ok());
    return date;
  }

  microseconds time_of_day() {
    microseconds time = hours{number(2, 23)};
    if (!has_field()) return time;
    time += minutes{number(2, 59)};
    if (!has_field()) return time;
    time += seconds{number(2, 59)};
    if (!take(".,")) return time;
    require(is_at_digit());
    for (microseconds unit{100'000}; is_at_digit(); unit /= 10) time += unit * number(1, 9);
    return time;
  }

  std::optional<seconds> offset() {
    if (take("Zz")) return seconds::zero();
    const int sign = rest_.starts_with('-') ? -1 : 1;
    if (!take("+-")) return std::nullopt;
    const hours whole{number(2, 23)};
    return sign * (whole + minutes{has_field() ? number(2, 59) : 0});
  }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0; --digits) {
      require(is_at_digit());
      value = (value * 10) + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    require(value <= most);
    return value;
  }

  bool has_field() { return take(":") || is_at_digit(); }
  bool is_at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  bool take(std::string_view choices) {
    if (rest_.empty() || choices.find(rest_.front()) == choices.npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void require(bool condition) const {
    if (condition) return;
    raise(kinds::value, "{} is no ISO 8601 date or time, such as 2030-03-09T07:05:00", abbreviate(text_));
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Moment Moment::parse(std::string_view text) {
  return IsoReader{text}.read();
}

Moment Moment::local(microseconds since_1970) {
  const std::time_t whole_seconds = floor<seconds>(since_1970).count();
  std::tm fields{};
  ::localtime_r(&whole_seconds, &fields);
  const seconds offset{fields.tm_gmtoff};
  return {since_1970 + offset, offset, fields.tm_zone};
}

std::string Moment::format(std::string_view pattern) const {
  const seconds whole = floor<seconds>(shown);
  const std::time_t whole_seconds = whole.count();
  std::tm fields{};
  ::gmtime_r(&whole_seconds, &fields);
  fields.tm_gmtoff = offset.value_or(seconds::zero()).count();
  fields.tm_zone = zone_name.c_str();

  // One directive at a time: `strftime` lacks `%f`, and would take what is not known from this machine's
  // zone.
  std::string text;
  for (std::size_t start = 0; (start = pattern.find('%')) != pattern.npos;) {
    const std::size_t letter = pattern.find_first_not_of("-_^#EO0123456789", start + 1);
    if (letter == pattern.npos) break;
    const std::string directive{pattern.substr(start, letter + 1 - start)};
    const char kind = directive.back();
    text += pattern.substr(0, start);
    pattern.remove_prefix(letter + 1);
    if (kind == 'f') {
      text += fmt::format("{:06}", (shown - whole).count());
    } else if (kind == 's') {
      text += std::to_string(whole_seconds - fields.tm_gmtoff);
    } else if ((kind != 'z' || offset) && (kind != 'Z' || !zone_name.empty())) {
      std::array<char, 256> buffer{};
      text.append(buffer.data(), std::strftime(buffer.data(), buffer.size(), directive.c_str(), &fields));
    }
    limits::check_string(text.size());
  }
  return repair_utf8(text.append(pattern));
}

}  // namespace nexa::stdlib
