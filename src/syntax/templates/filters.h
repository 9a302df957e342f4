#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// X(name, Filter, parameters, help). A parameter is a letter: `t` for text, `n` for a whole number from 0 up
// and `i` for any whole number. A capital one must be given.
#define NEXA_TEMPLATE_FILTERS(X)                                                                  \
  X(upper, Upper, "", "in capitals")                                                              \
  X(uppercase, Upper, "", "in capitals")                                                          \
  X(lower, Lower, "", "in small letters")                                                         \
  X(lowercase, Lower, "", "in small letters")                                                     \
  X(capitalize, Capitalize, "", "with a capital first, and then small letters")                   \
  X(trim, Trim, "", "without white space at either end")                                          \
  X(replace, Replace, "TT", "with one text in the place of another")                              \
  X(strip_tags, StripTags, "", "without HTML tags")                                               \
  X(truncate, Truncate, "n", "cut to so many characters (100) and `...`")                         \
  X(indent, Indent, "n", "with so many spaces (2) before each line")                              \
  X(length, Length, "", "as its number of items or characters")                                   \
  X(word_count, WordCount, "", "as its number of words")                                          \
  X(line_count, LineCount, "", "as its number of lines")                                          \
  X(first, First, "", "as its first item or character")                                           \
  X(last, Last, "", "as its last item or character")                                              \
  X(reverse, Reverse, "", "backwards")                                                            \
  X(slice, Slice, "Ii", "from a start to an end")                                                 \
  X(sort, Sort, "", "sorted")                                                                     \
  X(unique, Unique, "", "without repeated items")                                                 \
  X(join, Join, "t", "as its items with a separator (`,`) between them")                          \
  X(number, Number, "n", "with so many decimals (2)")                                             \
  X(abs, Abs, "", "without its sign")                                                             \
  X(ceil, Ceil, "", "rounded up")                                                                 \
  X(floor, Floor, "", "rounded down")                                                             \
  X(default, Default, "t", "or else the argument, if it is null, an empty text or an empty list") \
  X(json, Json, "", "as one line of JSON")                                                        \
  X(url_encode, UrlEncode, "", "percent-encoded, apart from `/`")                                 \
  X(escape, Escape, "", "escaped for HTML")                                                       \
  X(raw, Raw, "", "unchanged")                                                                    \
  X(safe, Raw, "", "unchanged")                                                                   \
  X(date, Date, "t", "(Unix seconds) as local time, in a `strftime` format (`%Y-%m-%d`)")

namespace nexa::templates {

// clang-format off
enum class Filter : std::uint8_t {
  Upper, Lower, Capitalize, Trim, Replace, StripTags, Truncate, Indent, Length, WordCount, LineCount,
  First, Last, Reverse, Slice, Sort, Unique, Join, Number, Abs, Ceil, Floor,
  Default, Json, UrlEncode, Escape, Raw, Date,
};
// clang-format on

struct FilterName {
  std::string_view name;
  Filter filter{};
  std::string_view parameters;
};

// A number, quoted text or a bare word.
struct Literal {
  std::string text;
  bool is_quoted = false;

  std::optional<std::int64_t> as_integer() const;
  std::optional<double> as_number() const;
};

struct FilterCall {
  const FilterName* callee = nullptr;
  std::vector<Literal> arguments;
};

// Null if there is none.
const FilterName* find_filter(std::string_view name);
// Says that there is no such filter, and which one may have been meant.
std::string describe_unknown_filter(std::string_view name);
// What is wrong with the arguments, if anything is.
std::optional<std::string> check_arguments(const FilterCall& call);

}  // namespace nexa::templates
