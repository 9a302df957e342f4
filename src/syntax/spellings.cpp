#include "syntax/spellings.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nexa {
namespace {

using enum TokenKind;

constexpr auto reserved_words = std::to_array<std::pair<std::string_view, TokenKind>>({
    {"if", If},
    {"in", In},
    {"is", Is},
    {"or", Or},
    {"for", For},
    {"and", And},
    {"not", Not},
    {"try", Try},
    {"true", True},
    {"null", Null},
    {"else", Else},
    {"false", False},
    {"while", While},
    {"break", Break},
    {"return", Return},
    {"assert", Assert},
    {"finally", Finally},
    {"continue", Continue},
});

constexpr std::string_view straight_quotes = "strings take straight quotes: \"text\"";
constexpr std::string_view no_bit_operators = "Nexa has no bit operators; for logic, write `and` or `or`";

// Each comes before any that is a prefix of it, and the most frequent come early.
constexpr auto punctuators = std::to_array<Punctuator>({
    {"(", LeftParen},
    {")", RightParen},
    {",", Comma},
    {"{", LeftBrace},
    {"}", RightBrace},
    {"[", LeftBracket},
    {"]", RightBracket},
    {";", Semicolon},
    {"..", DotDot},
    {".", Dot},
    {"===", Equal, "write `==`, which never converts its operands"},
    {"==", Equal},
    {"=>", FatArrow},
    {"=", Assign},
    {"::", ColonColon},
    {":=", Assign, "write `=`"},
    {":", Colon},
    {"++", Error, "write `+= 1`"},
    {"+=", PlusAssign},
    {"+", Plus},
    {"->", Arrow},
    {"-=", MinusAssign},
    {"-", Minus},
    {"**", Star, "for a power, write `pow(base, exponent)`"},
    {"*=", StarAssign},
    {"*", Star},
    {"/=", SlashAssign},
    {"/", Slash},
    {"%=", PercentAssign},
    {"%", Percent},
    {"<<", Star, no_bit_operators},
    {"<=", LessEqual},
    {"<", Less},
    {">>", Send},
    {">=", GreaterEqual},
    {">", Greater},
    {"!==", NotEqual, "write `!=`, which never converts its operands"},
    {"!=", NotEqual},
    {"!", Bang},
    {"|>>", FanOut},
    {"|>", Pipe},
    {"||", BarBar},
    {"|", Bar},
    {"&>>", Merge},
    {"&&", AmpAmp},
    {"&", And, no_bit_operators},
    {"??", Coalesce},
    {"?", Question},
    {"@", At},
    {"^", Star, "for a power, write `pow(base, exponent)`"},
    {"`", Error, "write a string in quotes, with `#{value}` to insert a value"},
    {"\\", Error, "an expression goes on in the next line if either line has the operator"},
    {"\u201C", Error, straight_quotes},
    {"\u201D", Error, straight_quotes},
    {"\u2018", Error, straight_quotes},
    {"\u2019", Error, straight_quotes},
});

constexpr auto foreign_words = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"def", "declare a function with `fn`"},
    {"func", "declare a function with `fn`"},
    {"function", "declare a function with `fn`"},
    {"lambda", "write a lambda as `fn(x) => x + 1`"},
    {"var", "write `name = value` or `let name = value`"},
    {"const", "write `name = value` or `let name = value`"},
    {"elif", "write `else if`"},
    {"elsif", "write `else if`"},
    {"elseif", "write `else if`"},
    {"except", "write `catch (e: Kind) { ... }`"},
    {"switch", "write `match value { pattern => result }`"},
    {"class", "declare a `struct`, and its methods in an `impl` block"},
    {"import", "`std` needs no import; to load a file, write `include \"file.nx\"`"},
    {"async", "any function may wait, so leave `async` out"},
    {"new", "leave `new` out"},
    {"nil", "write `null`"},
    {"none", "write `null`"},
    {"NULL", "write `null`"},
    {"undefined", "write `null`"},
    {"this", "in a method, write `self`"},
    {"console", "write `print(...)`"},
    {"sleep", "write `time.sleep(seconds)`"},
    {"fetch", "write `std.http.get(url)`"},
    {"requests", "write `std.http.get(url)` or `std.http.post(url, data)`"},
    {"JSON", "write `json.loads(text)` or `json.dumps(value)`"},
    {"println", "write `print(...)`"},
    {"pass", "an empty block needs no statement; to send to an actor, write `pass value to actor`"},
    {"open", "read a file with `std.fs.read(path)`, and write one with `std.fs.write(path, content)`"},
});

}  // namespace

TokenKind word_kind(std::string_view word) {
  for (const auto& [text, kind] : reserved_words) {
    if (text.front() == word.front() && text == word) return kind;
  }
  return Name;
}

const Punctuator* match_punctuator(std::string_view text) {
  for (const Punctuator& punctuator : punctuators) {
    if (punctuator.text.front() == text.front() && text.starts_with(punctuator.text)) return &punctuator;
  }
  return nullptr;
}

std::string_view advice_for_word(std::string_view word) {
  const auto* found = std::ranges::find(foreign_words, word, [](const auto& entry) { return entry.first; });
  return found == foreign_words.end() ? std::string_view() : found->second;
}

}  // namespace nexa
