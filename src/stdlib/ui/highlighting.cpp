#include "stdlib/ui/highlighting.h"

#include <algorithm>
#include <array>
#include <string>
#include <unordered_set>
#include <vector>

#include "support/text.h"
#include "syntax/token.h"

namespace nexa::stdlib::ui {
namespace {

struct Language {
  // Separated by spaces, as the keywords are.
  std::string_view names;
  std::string_view line_comment;
  bool has_block_comments = false;
  std::string_view quotes;
  std::string_view keywords;
  bool ignores_case = false;
};

constexpr auto languages = std::to_array<Language>({
    {"python py python3", "#", false, "\"'",
     "False None True and as assert async await break case class continue def del elif else except finally "
     "for "
     "from global if import in is lambda match nonlocal not or pass raise return try while with yield"},
    {"nexa nx", "//", true, "\"",
     "agent and assert await break catch continue defer else enum ensures false finally flow fn for if impl "
     "implements in include is job let match not null or protocol requires return server spawn struct test "
     "throw "
     "tool trait true try type uses while"},
    {"javascript js jsx typescript ts tsx", "//", true, "\"'`",
     "async await break case catch class const continue default delete do else enum export extends false "
     "finally "
     "for from function if import in instanceof interface let new null of return switch this throw true try "
     "type "
     "typeof undefined var void while yield"},
    {"c h cpp c++ java csharp cs kotlin", "//", true, "\"'",
     "auto bool boolean break case catch char class const continue default delete do double else enum "
     "extends "
     "false final float for if import int long namespace new null nullptr package private protected public "
     "return "
     "short sizeof static struct switch template this throw true try typedef unsigned using virtual void "
     "while"},
    {"go golang", "//", true, "\"'`",
     "break case chan const continue default defer else false for func go if import interface map nil "
     "package "
     "range return select struct switch true type var"},
    {"rust rs", "//", true, "\"",
     "as async await break const continue dyn else enum false fn for if impl in let loop match mod move mut "
     "pub "
     "ref return self Self static struct trait true type unsafe use where while"},
    {"sh bash shell zsh", "#", false, "\"'",
     "case do done elif else esac export fi for function if in local return then until while"},
    {"sql", "--", true, "\"'",
     "alter and as asc by case create delete desc distinct drop else end from group having in index inner "
     "insert "
     "into is join key left like limit not null on or order primary select set table then union update "
     "values "
     "when where with",
     true},
    {"json jsonl", "//", false, "\"", "false null true"},
    {"yaml yml toml", "#", false, "\"'", "false null true"},
});

struct Lexeme {
  std::size_t size = 1;
  Look look;
};

class Lexer {
 public:
  explicit Lexer(const Language& language) : language_{language} {
    for (const std::string_view keyword : split(language.keywords, " ")) keywords_.insert(keyword);
  }

  // The one that `code` starts with.
  Lexeme next(std::string_view code, bool follows_space) const {
    // In `$#` and `a.html#top`, a `#` begins no comment.
    if (code.starts_with(language_.line_comment) && (follows_space || code.front() != '#'))
      return {std::min(code.find('\n'), code.size()), {.dim = true}};
    if (language_.has_block_comments && code.starts_with("/*"))
      return {std::min(code.find("*/", 2), code.size() - 2) + 2, {.dim = true}};
    if (language_.quotes.find(code.front()) != code.npos)
      return {string_size(code), {.colour = Colour::Green}};
    return is_in_word(code.front()) ? word(code) : Lexeme{};
  }

 private:
  static bool is_in_word(char byte) { return is_word_byte(byte) || static_cast<unsigned char>(byte) >= 0x80; }

  static std::size_t string_size(std::string_view code) {
    const std::string_view quote = code.substr(0, code.starts_with(std::string(3, code.front())) ? 3 : 1);
    const bool spans_lines = quote.size() == 3 || quote == "`";
    for (std::size_t end = quote.size(); end < code.size(); end += code[end] == '\\' ? 2 : 1) {
      if (code.substr(end).starts_with(quote)) return end + quote.size();
      if (code[end] == '\n' && !spans_lines) return end;
    }
    return code.size();
  }

  Lexeme word(std::string_view code) const {
    const bool is_number = is_digit(code.front());
    const auto* end = std::ranges::find_if_not(
        code, [&](char byte) { return is_in_word(byte) || (is_number && byte == '.'); });
    const std::string_view text{code.begin(), end};
    if (is_number) return {text.size(), {.colour = Colour::Cyan}};
    if (keywords_.contains(language_.ignores_case ? to_lower(text) : std::string{text}))
      return {text.size(), {.colour = Colour::Magenta}};
    return {text.size(),
            {.colour = code.substr(text.size()).starts_with('(') ? Colour::Blue : Colour::Default}};
  }

  const Language& language_;
  std::unordered_set<std::string_view> keywords_;
};

}  // namespace

Lines highlight(std::string_view code, std::string_view language) {
  if (code.ends_with('\n')) code.remove_suffix(1);
  const std::string name = to_lower(trim(language));
  const auto* known = std::ranges::find_if(
      languages, [&](const Language& each) { return std::ranges::count(split(each.names, " "), name) > 0; });
  if (known == languages.end()) return to_lines(code);

  const Lexer lexer{*known};
  Lines lines(1);
  for (bool follows_space = true; !code.empty();) {
    const auto [size, look] = lexer.next(code, follows_space);
    append_text(lines, code.substr(0, size), look);
    follows_space = trim(code.substr(size - 1, 1)).empty();
    code.remove_prefix(size);
  }
  return lines;
}

}  // namespace nexa::stdlib::ui
