#pragma once

#include <string>
#include <string_view>
#include <vector>

// The values that string tokens spell.
namespace nexa {

// What stands between the quotes of a string token.
std::string_view string_content(std::string_view token);

// Also reads CRLF as LF. Half of a surrogate pair becomes U+FFFD.
std::string decode_escapes(std::string_view content);

// For each byte of what a string spells, and for its end: where in the content that comes from.
std::vector<std::size_t> source_offsets(std::string_view content, bool has_escapes);

// Takes away the indentation that all lines share, then leading white space.
std::string dedent(std::string_view code);

// The distinct words that could be names of Python variables. Those in strings count, for f-strings.
std::vector<std::string_view> python_words(std::string_view code);

}  // namespace nexa
