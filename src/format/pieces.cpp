#include "format/pieces.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "format/roles.h"
#include "syntax/spellings.h"

namespace nexa::format {
namespace {

using enum TokenKind;
using Use = Role::Use;

// Unless they are called, a bracket after these starts an operand or a binder.
constexpr auto leading_words = std::to_array<std::string_view>(
    {"against",   "await",       "catch", "cors",       "defer", "each",  "ensures", "errdefer", "fork",
     "invariant", "let",         "match", "middleware", "pass",  "print", "raise",   "reflect",  "requires",
     "satisfies", "semantic_if", "throw", "to",         "until", "uses",  "verify"});
constexpr auto sequel_words =
    std::to_array<std::string_view>({"else", "finally", "catch", "catch_correction", "until"});

class Styler {
 public:
  explicit Styler(const ParsedFile& parsed)
      : parsed_(parsed), tokens_(parsed.lexed.tokens), roles_(find_roles(parsed)) {}

  std::vector<Piece> run() {
    std::vector<Piece> pieces;
    pieces.reserve(tokens_.size());
    for (std::size_t index = 0; kind(index) != End; ++index) {
      Piece piece{.span = tokens_[index].span, .owner = roles_[index].owner};
      if (index > 0) {
        piece.is_spaced = wants_space(index - 1, index) || would_merge(index - 1, index);
        piece.start = start_of(index);
      }
      if (tokens_[index].is_opener()) {
        const bool follows_callee = index > 0 && !piece.is_spaced && !tokens_[index - 1].is_opener();
        const bool is_group = kind(index) == LeftParen && !follows_callee;
        piece.bracket = is_group ? Piece::Bracket::OpensGroup : Piece::Bracket::Opens;
        open_.push_back(index);
      } else if (tokens_[index].is_closer()) {
        piece.bracket = Piece::Bracket::Closes;
        open_.pop_back();
      }
      pieces.push_back(piece);
    }
    return pieces;
  }

 private:
  TokenKind kind(std::size_t index) const { return tokens_[index].kind; }
  Use use(std::size_t index) const { return roles_[index].use; }
  std::string_view text(std::size_t index) const { return parsed_.text(tokens_[index].span); }
  bool was_spaced(std::size_t index) const {
    return tokens_[index - 1].span.end != tokens_[index].span.begin;
  }
  bool is_python_mark(std::size_t index) const {
    return kind(index) == Bang && index > 0 && text(index - 1) == "python" && !was_spaced(index);
  }

  // `sorted(words, key=len)` is as common as `key = len`.
  bool is_tight_naming(std::size_t index) const {
    if (kind(index) != Assign || open_.empty() || kind(open_.back()) != LeftParen) return false;
    return !was_spaced(index) && tokens_[index - 1].is_word() &&
           (kind(index - 2) == LeftParen || kind(index - 2) == Comma);
  }

  bool wants_space(std::size_t left, std::size_t right) const {
    switch (kind(right)) {
      case Comma:
      case Semicolon:
      case RightParen:
      case RightBracket:
      case Dot:
      case Question:
      case ColonColon: return false;
      case Colon: return use(right) == Use::Infix;
      case RightBrace: return use(right) != Use::Map;
      default: break;
    }
    switch (kind(left)) {
      case LeftParen:
      case LeftBracket:
      case Dot:
      case DotDot:
      case ColonColon: return false;
      case LeftBrace: return use(left) != Use::Map;
      case Colon: return open_.empty() || use(open_.back()) != Use::Slice;
      case At: return tokens_[right].is_string();
      case Bang: return is_python_mark(left);
      default: break;
    }
    if (use(left) == Use::Prefix) return kind(right) == Minus;
    if (use(left) == Use::AngleOpen || use(right) == Use::AngleOpen || use(right) == Use::AngleClose)
      return false;
    if (use(right) == Use::Suffix || use(right) == Use::Slice || is_python_mark(right)) return false;
    if (is_tight_naming(left) || is_tight_naming(right)) return false;
    if (kind(right) == DotDot) return kind(left) == Comma || was_spaced(right);
    const bool is_plain_name = kind(left) == Name && use(left) != Use::Infix;
    if (!is_plain_name || (kind(right) != LeftParen && kind(right) != LeftBracket)) return true;
    if (std::ranges::count(leading_words, text(left)) != 0) return true;
    // `enum Tree[T]` and the property `model ["a", "b"]` both look like this.
    return kind(right) == LeftBracket && was_spaced(right);
  }

  // As `?` and `?` would, or the colons of `items[a: :b]`.
  bool would_merge(std::size_t left, std::size_t right) const {
    if (kind(left) < Colon || kind(right) < Colon || !was_spaced(right)) return false;
    const Punctuator* longest = match_punctuator(std::string(text(left)).append(text(right)));
    return longest->text.size() > text(left).size();
  }

  bool is_operator(std::size_t index) const {
    if (use(index) != Use::Plain) return use(index) == Use::Infix;
    const TokenKind found = kind(index);
    return found >= Bar || found == In || found == Is || found == Arrow || found == FatArrow ||
           found == Colon;
  }

  Piece::Start start_of(std::size_t index) const {
    if (!tokens_[index].starts_line) return Piece::Start::Item;
    const bool continues = roles_[index].continues;
    if (kind(index - 1) == RightBrace && (continues || kind(index) == Else) &&
        std::ranges::count(sequel_words, text(index)) != 0)
      return Piece::Start::Sequel;
    if (continues || kind(index) == Dot || kind(index - 1) == Dot) return Piece::Start::Continuation;
    return is_operator(index) || is_operator(index - 1) ? Piece::Start::Operation : Piece::Start::Item;
  }

  const ParsedFile& parsed_;
  const std::vector<Token>& tokens_;
  std::vector<Role> roles_;
  // The brackets around the token at hand.
  std::vector<std::size_t> open_;
};

}  // namespace

std::vector<Piece> pieces_of(const ParsedFile& parsed) {
  return Styler(parsed).run();
}

}  // namespace nexa::format
