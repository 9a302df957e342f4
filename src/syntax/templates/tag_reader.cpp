#include "syntax/templates/tag_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"
#include "support/unicode.h"
#include "syntax/token.h"

namespace nexa::templates {
namespace {

// Word processors put it where a space was typed.
constexpr std::string_view no_break_space = "\xC2\xA0";

// In the order of LoopFact, after None.
constexpr auto loop_facts =
    std::to_array<std::string_view>({"@index", "@index1", "@first", "@last", "@length", "@even", "@odd"});

bool is_path_byte(char byte) {
  return is_word_byte(byte) || byte == '.' || byte == '-' || byte == '$' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

bool ends_word(char byte) {
  return std::string_view{"{}()|,\"'=!<>"}.find(byte) != std::string_view::npos;
}

}  // namespace

TagReader::TagReader(std::string_view text, Range opener)
    : text_{text}, opener_{opener}, offset_{opener.end} {
  skip_space();
}

std::size_t TagReader::space_at(std::size_t offset) const {
  const std::string_view text = text_.substr(offset);
  if (text.starts_with(no_break_space)) return no_break_space.size();
  return text.starts_with(' ') || text.starts_with('\t') || text.starts_with('\n') || text.starts_with('\r')
             ? 1
             : 0;
}

void TagReader::skip_space() {
  while (const std::size_t size = space_at(offset_)) offset_ += size;
}

bool TagReader::take(std::string_view symbol) {
  if (!rest().starts_with(symbol)) return false;
  offset_ += symbol.size();
  skip_space();
  return true;
}

bool TagReader::is_at_word() const {
  return offset_ < text_.size() && space_at(offset_) == 0 && !ends_word(text_[offset_]);
}

std::string_view TagReader::word(std::string_view expected) {
  if (!is_at_word()) fail_expecting(expected);
  const std::size_t begin = offset_;
  while (is_at_word()) ++offset_;
  word_range_ = {begin, offset_};
  skip_space();
  return text_.substr(begin, word_range_.end - begin);
}

Path TagReader::path() {
  const std::string_view text = word("a path such as `user.name`");
  const std::vector<std::string_view> parts = split(text, ".");
  Path path{.parts = {parts.begin(), parts.end()},
            .root = {word_range_.begin, word_range_.begin + parts.front().size()}};
  if (text.starts_with('@')) {
    const auto* found = std::ranges::find(loop_facts, text);
    if (found == loop_facts.end()) {
      throw Mistake{Code::UnknownName, word_range_,
                    fmt::format("a loop has no `{}`, only `{}`", text, join(loop_facts, "`, `"))};
    }
    path.fact = static_cast<LoopFact>(found - loop_facts.begin() + 1);
  } else if (!std::ranges::all_of(text, is_path_byte) || std::ranges::count(parts, "") > 0) {
    throw Mistake{Code::InvalidToken, word_range_,
                  fmt::format("`{}` is no path; write one as in `order.items.0`", text)};
  }
  return path;
}

Comparison TagReader::comparison() {
  if (take("==")) return Comparison::Equal;
  if (take("!=")) return Comparison::NotEqual;
  if (take("<=")) return Comparison::LessEqual;
  if (take(">=")) return Comparison::GreaterEqual;
  if (take("<")) return Comparison::Less;
  return take(">") ? Comparison::Greater : Comparison::None;
}

std::string TagReader::quoted() {
  const std::size_t begin = offset_;
  const char quote = text_[offset_++];
  std::string text;
  for (; offset_ < text_.size() && text_[offset_] != quote; ++offset_) {
    constexpr std::string_view letters = "nt\\\"'";
    constexpr std::string_view meanings = "\n\t\\\"'";
    const bool has_escape = text_[offset_] == '\\' && offset_ + 1 < text_.size();
    const std::size_t escape = has_escape ? letters.find(text_[offset_ + 1]) : letters.npos;
    text += escape == letters.npos ? text_[offset_] : meanings[escape];
    if (escape != letters.npos) ++offset_;
  }
  if (!take({&quote, 1}))
    throw Mistake{Code::UnclosedDelimiter, {begin, begin + 1}, "this quote is never closed"};
  return text;
}

Literal TagReader::literal() {
  if (rest().starts_with('"') || rest().starts_with('\'')) return {quoted(), true};
  const std::string_view text = word("a number, quoted text or a word");
  // Taken for part of a word, they would make a comparison fail in silence.
  if (text.starts_with("“") || text.starts_with("‘") || text.starts_with("„"))
    throw Mistake{Code::InvalidToken, word_range_, "these are curly quotes; type straight ones"};
  return {std::string{text}};
}

FilterCall TagReader::filter() {
  const std::string_view name = word("a filter");
  Range range = word_range_;
  FilterCall call{.callee = find_filter(name)};
  if (call.callee == nullptr) throw Mistake{Code::UnknownName, range, describe_unknown_filter(name)};
  if (take("(")) {
    while (!rest().starts_with(')')) {
      if (!call.arguments.empty() && !take(",")) fail_expecting("`,` or `)`");
      call.arguments.push_back(literal());
    }
    range.end = offset_ + 1;
    take(")");
  }
  if (std::optional<std::string> problem = check_arguments(call))
    throw Mistake{Code::WrongArguments, range, std::move(*problem)};
  return call;
}

std::vector<FilterCall> TagReader::filters() {
  std::vector<FilterCall> calls;
  while (take("|")) calls.push_back(filter());
  return calls;
}

Range TagReader::close() {
  const std::string_view closer = std::string_view{"}}}"}.substr(0, opener_.end - opener_.begin);
  if (!rest().starts_with(closer)) fail_expecting(fmt::format("`{}`", closer));
  return {opener_.begin, offset_ + closer.size()};
}

void TagReader::fail_expecting(std::string_view expected) const {
  if (rest().find("}}") == std::string_view::npos) {
    throw Mistake{Code::UnclosedDelimiter, opener_,
                  fmt::format(R"(`{}` is never closed; a literal brace is `\{{`)",
                              trim(cut(text_.substr(opener_.begin, offset_ - opener_.begin), "\n").first))};
  }
  std::size_t end = offset_;
  next_code_point(text_, end);
  throw Mistake{Code::UnexpectedToken,
                {offset_, end},
                fmt::format("expected {} after `{}`, but found `{}`", expected,
                            trim(text_.substr(opener_.begin, offset_ - opener_.begin)),
                            text_.substr(offset_, end - offset_))};
}

}  // namespace nexa::templates
