#include "intent/phrases.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "syntax/token.h"
#include "value/error.h"

namespace nexa::intent {
namespace {

using enum Step::Kind;

constexpr int deepest_term = 10;
constexpr std::size_t most_steps = 1000;
constexpr std::size_t longest_phrase_bytes = std::size_t{1} << 20U;

constexpr auto built_in_phrases = std::to_array<std::pair<std::string_view, Step::Kind>>({
    {"a user asks {x}", Ask},
    {"agent run with input {x}", Ask},
    {"output contains {x}", Contains},
    {"the agent responds with {x}", Contains},
    {"the agent says {x}", Contains},
    {"the pipeline produces {x}", Contains},
    {"pipeline output contains {x}", Contains},
    {"response contains {x}", Contains},
    {"they see {x}", Contains},
    {"output equals {x}", Equals},
    {"the agent output equals {x}", Equals},
    {"output matches {x}", Matches},
    {"the response is valid", FitsOwnProtocol},
    {"protocol check passes", FitsOwnProtocol},
    {"the response follows {x}", FitsProtocol},
    {"structured output", IsMap},
    {"no errors", Lacks},
    {"no warnings", Lacks},
    {"clean output", Lacks},
    {"status {x}", HttpStatus},
    {"returns status {x}", HttpStatus},
    {"returns {x}", HttpStatus},
});

// The `name` of a `{name}` that the text starts with, or empty.
std::string_view placeholder_at(std::string_view text) {
  if (!text.starts_with('{')) return {};
  const auto* end = std::find_if_not(text.begin() + 1, text.end(), is_word_byte);
  return end != text.end() && *end == '}' ? std::string_view{text.begin() + 1, end} : std::string_view{};
}

std::string to_regex(std::string_view term, std::vector<std::string>& names) {
  std::string regex = "\\A";
  while (!term.empty()) {
    const char next = term.front();
    if (const std::string_view name = placeholder_at(term); !name.empty()) {
      names.emplace_back(name);
      // Text in quotes is taken whole, even if it holds the words that follow it in the term.
      regex += R"(("[^"]*"|.+?))";
      term.remove_prefix(name.size() + 2);
    } else if (next == ' ') {
      regex += "\\s+";
      term.remove_prefix(std::min(term.find_first_not_of(' '), term.size()));
    } else {
      if (static_cast<unsigned char>(next) < 0x80 && !is_word_byte(next)) regex += '\\';
      regex += next;
      term.remove_prefix(1);
    }
  }
  return regex + "\\z";
}

std::string_view unquoted(std::string_view text) {
  static constexpr auto quotes = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}});
  for (const auto& [opening, closing] : quotes) {
    if (text.size() >= opening.size() + closing.size() && text.starts_with(opening) &&
        text.ends_with(closing))
      return text.substr(opening.size(), text.size() - opening.size() - closing.size());
  }
  return text;
}

std::string filled_in(std::string_view phrase, const Pattern::Captures& captures) {
  std::string filled;
  while (!phrase.empty()) {
    const auto capture = captures.find(placeholder_at(phrase));
    const bool is_capture = capture != captures.end();
    filled += is_capture ? std::string_view{capture->second} : phrase.substr(0, 1);
    phrase.remove_prefix(is_capture ? capture->first.size() + 2 : 1);
    if (filled.size() > longest_phrase_bytes) raise(kinds::value, "a term expands to over 1 MiB of text");
  }
  return filled;
}

// Others, such as `returns a polite answer`, are for the judge.
bool takes(Step::Kind kind, std::string_view operand) {
  if (kind == HttpStatus)
    return Regex{R"(\A[1-5](\d\d|xx)\z)", {.ignore_case = true}}.find(operand).has_value();
  return kind != FitsProtocol || std::ranges::all_of(operand, is_word_byte);
}

}  // namespace

Pattern::Pattern(std::string_view term) : regex_{to_regex(term, names_), {.ignore_case = true}} {}

std::optional<Pattern::Captures> Pattern::match(std::string_view phrase) const {
  const std::optional<Regex::Groups> groups = regex_.find(phrase);
  if (!groups) return std::nullopt;
  Captures captures;
  for (std::size_t index = 0; index < names_.size(); ++index)
    captures.emplace(names_[index], unquoted(groups->at(index + 1).value_or("")));
  return captures;
}

Glossary::Glossary(const std::vector<Term>& terms) {
  for (const Term& term : terms) terms_.emplace_back(Pattern{term.pattern}, term.phrases);
  for (const auto& [term, kind] : built_in_phrases) built_in_.emplace_back(Pattern{term}, kind);
}

std::vector<Step> Glossary::expand(std::string_view phrase) const {
  std::vector<Step> steps;
  expand(phrase, 0, steps);
  return steps;
}

void Glossary::expand(std::string_view phrase, int depth, std::vector<Step>& steps) const {
  if (steps.size() >= most_steps) raise(kinds::value, "it expands to over {} phrases", most_steps);
  for (const auto& [pattern, meaning] : terms_) {
    const std::optional<Pattern::Captures> captures = pattern.match(phrase);
    if (!captures) continue;
    if (depth == deepest_term)
      raise(kinds::value, "terms nest more than {} deep at `{}`", deepest_term, phrase);
    for (const std::string& part : meaning) expand(filled_in(part, *captures), depth + 1, steps);
    return;
  }
  for (const auto& [pattern, kind] : built_in_) {
    std::optional<Pattern::Captures> captures = pattern.match(phrase);
    if (!captures || !takes(kind, (*captures)["x"])) continue;
    if (kind != Lacks) return steps.push_back({kind, (*captures)["x"]});
    const std::string words = to_lower(phrase);
    if (!words.ends_with("warnings")) steps.push_back({Lacks, "error"});
    if (!words.ends_with("errors")) steps.push_back({Lacks, "warning"});
    return;
  }
  steps.push_back({Judged, std::string{phrase}});
}

}  // namespace nexa::intent
