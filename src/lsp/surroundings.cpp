#include "lsp/surroundings.h"

#include <algorithm>
#include <vector>

#include "syntax/lexer.h"

namespace nexa::lsp {
namespace {

using Rules = std::span<const check::OptionRule>;

bool is_in_hole(std::string_view string_so_far) {
  const std::size_t opener = string_so_far.rfind("#{");
  if (opener == std::string_view::npos) return false;
  const std::string_view code = string_so_far.substr(opener);
  return code.find('\n') == std::string_view::npos &&
         std::ranges::count(code, '{') > std::ranges::count(code, '}');
}

class Reader {
 public:
  Reader(const Cursor& cursor, const Word& word) : cursor_(cursor), word_(word) {
    Diagnostics unheard;
    SyntaxErrors errors(cursor.file, unheard);
    lexed_ = tokenize(errors);
    // Without what comes later, and without the closing brackets that were only guessed.
    std::erase_if(lexed_.tokens, [&](const Token& token) {
      return token.span.begin >= word.span.begin || token.kind == TokenKind::End ||
             (token.span.size() == 0 && token.span.end >= last_end());
    });
  }

  Surroundings run() const {
    if (is_prose()) return {.is_prose = true};
    const std::vector<Token>& tokens = lexed_.tokens;
    if (tokens.size() < 2 || word_.is_member || tokens.back().span.end > word_.span.begin) return {};
    const Rules rules = rules_here();
    const Token& last = tokens.back();
    if (last.kind == TokenKind::Colon || last.kind == TokenKind::Assign) {
      const auto rule = std::ranges::find(rules, text(tokens.size() - 2), &check::OptionRule::name);
      if (rule == rules.end()) return {};
      return {.choices = rule->value == check::OptionRule::Value::Flag ? "true false" : rule->choices};
    }
    const bool starts_line = text({last.span.end, word_.span.begin}).find('\n') != std::string_view::npos;
    const bool starts_item = last.kind == TokenKind::LeftBrace || last.kind == TokenKind::Comma ||
                             last.kind == TokenKind::Semicolon ||
                             (starts_line && last.kind < TokenKind::Comma);
    return {.properties = starts_item ? rules : Rules()};
  }

 private:
  std::string_view text(Span span) const { return cursor_.analysis.sources().text(span); }
  std::string_view text(std::size_t index) const {
    return index < lexed_.tokens.size() ? text(lexed_.tokens[index].span) : "";
  }

  // Of the last text before the word.
  std::uint32_t last_end() const {
    const std::string_view before = text({cursor_.file.base, word_.span.begin});
    return cursor_.file.base + static_cast<std::uint32_t>(before.find_last_not_of(" \t\r\n") + 1);
  }

  bool is_prose() const {
    const std::uint32_t offset = cursor_.offset;
    const bool is_comment = std::ranges::any_of(lexed_.comments, [&](Span comment) {
      return comment.begin < offset &&
             (offset < comment.end || (offset == comment.end && !text(comment).ends_with("*/")));
    });
    if (is_comment || lexed_.tokens.empty()) return is_comment;
    const Token& last = lexed_.tokens.back();
    const bool is_unclosed = last.kind == TokenKind::Error && offset <= last.span.end;
    if (!is_unclosed && !(last.is_string() && offset < last.span.end)) return false;
    return last.kind == TokenKind::VerbatimString || !is_in_hole(text({last.span.begin, offset}));
  }

  Rules rules_here() const {
    const std::vector<Token>& tokens = lexed_.tokens;
    std::vector<std::size_t> open;
    // Of the declaration that the outermost bracket is in.
    std::string_view keyword;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (tokens[index].is_opener()) {
        open.push_back(index);
      } else if (tokens[index].is_closer()) {
        open.pop_back();
        if (open.empty() && tokens[index].kind == TokenKind::RightBrace) keyword = {};
      } else if (open.empty() && index > 0 && tokens[index].kind == TokenKind::Name &&
                 !tokens[index].starts_line) {
        const std::string_view before = text(index - 1);
        if (before == "agent" || before == "tool" || before == "job") keyword = before;
      }
    }
    if (open.empty()) return {};
    const std::size_t opener = open.back();
    if (text(opener) == "(" && text(opener - 1) == "tool" && text(opener - 2) == "@")
      return check::tool_option_rules();
    if (text(opener) != "{") return {};
    if (open.size() == 2 && keyword == "agent" && text(opener - 1) == "context")
      return check::context_property_rules();
    if (open.size() > 1 || keyword.empty()) return {};
    if (keyword == "agent") return check::agent_property_rules();
    return keyword == "tool" ? check::tool_property_rules() : check::job_setting_rules();
  }

  const Cursor& cursor_;
  const Word& word_;
  Tokens lexed_;
};

}  // namespace

Surroundings surroundings_of(const Cursor& cursor, const Word& word) {
  return Reader(cursor, word).run();
}

}  // namespace nexa::lsp
