#include "open/source/token_reader.h"

#include "open/base/canonical.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::open {
namespace {

constexpr int deepest_value = 100;
constexpr std::size_t longest_quoted_token = 40;

std::string describe(const Token& token) {
  if (token.kind == Token::Kind::End) return "the end of the file";
  if (token.is_string()) return "a string";
  return fmt::format("`{}`", token.text.substr(0, longest_quoted_token));
}

}  // namespace

TokenReader::TokenReader(const SourceFile& file, Findings& findings)
    : lexer_{file.text, file.base}, findings_{findings} {
  advance();
}

void TokenReader::advance() {
  for (token_ = lexer_.next(); token_.kind == Token::Kind::ForeignComment || token_.is(";");
       token_ = lexer_.next()) {
    findings_.add("syntax_error", token_.span, "{}",
                  token_.is(";") ? "an Open Program has no semicolons" : "a comment starts with `//`");
  }
}

Token TokenReader::ahead(int distance) const {
  Lexer lexer = lexer_;
  Token token = token_;
  for (; distance > 0; --distance) token = lexer.next();
  return token;
}

Token TokenReader::take() {
  const Token taken = token_;
  previous_ = taken.span;
  advance();
  return taken;
}

bool TokenReader::accept(std::string_view spelling) {
  if (!token_.is(spelling)) return false;
  take();
  return true;
}

void TokenReader::expect(std::string_view spelling) {
  if (!accept(spelling)) derail(fmt::format("`{}`", spelling));
}

tree::Word TokenReader::name(std::string_view what) {
  if (token_.kind != Token::Kind::Name) derail(what);
  const Token taken = take();
  return {std::string{taken.text}, taken.span};
}

tree::Word TokenReader::dotted_name(std::string_view what) {
  tree::Word word = name(what);
  while (accept(".")) word.text += "." + name("a name after the dot").text;
  word.span = since(word.span);
  return word;
}

std::optional<tree::Word> TokenReader::string() {
  if (!token_.is_string()) derail("a string in double quotes");
  const Token taken = take();
  const std::optional<Value> text = literal(taken);
  if (!text) return std::nullopt;
  return tree::Word{std::string{text->text()}, taken.span};
}

std::optional<tree::Word> TokenReader::json() {
  const Span first = token_.span;
  bool is_valid = true;
  const Value value = json_value(0, is_valid);
  if (!is_valid) return std::nullopt;
  return tree::Word{canonical_json(value), since(first)};
}

std::optional<Value> TokenReader::literal(const Token& token) {
  // How a file's lines end must not change the program.
  if (token.kind == Token::Kind::RawString)
    return Value{replace_all(token.text.substr(3, token.text.size() - 6), "\r\n", "\n")};
  if (std::optional<Value> value = try_parse_data(token.text)) return value;
  if (token.is_string()) {
    findings_.add(
        "invalid_literal", token.span,
        R"(this string is not JSON: write \\ for a backslash and \t for a tab, or use """raw text""")");
  } else {
    findings_.add("invalid_literal", token.span, "{} is not a JSON number", describe(token));
  }
  return std::nullopt;
}

Value TokenReader::json_value(int depth, bool& is_valid) {
  if (depth > deepest_value) derail(fmt::format("a value that nests at most {} deep", deepest_value));
  if (accept("[")) {
    Value list = make_list();
    while (!accept("]")) {
      if (!list.items().empty() && !accept(",")) derail("`,` or `]`");
      list.own_items().push_back(json_value(depth + 1, is_valid));
    }
    return list;
  }
  if (accept("{")) {
    Value map = make_map();
    while (!accept("}")) {
      if (!map.as_map().empty() && !accept(",")) derail("`,` or `}`");
      const std::optional<tree::Word> key = string();
      is_valid &= key.has_value();
      expect(":");
      map.own_map().set(key ? key->text : "", json_value(depth + 1, is_valid));
    }
    return map;
  }
  if (!token_.is_string() && token_.kind != Token::Kind::Number && !token_.is("true") &&
      !token_.is("false") && !token_.is("null")) {
    derail("a JSON value");
  }
  const std::optional<Value> value = literal(take());
  is_valid &= value.has_value();
  return value.value_or(Value{});
}

void TokenReader::report_unexpected(std::string_view expected) {
  if (std::exchange(last_complaint_, token_.span.begin) == token_.span.begin) return;
  if (token_.kind == Token::Kind::UnclosedString) {
    findings_.add("syntax_error", token_.span, "this string is never closed");
  } else {
    findings_.add("syntax_error", token_.span, "expected {}, but found {}", expected, describe(token_));
  }
}

void TokenReader::derail(std::string_view expected) {
  report_unexpected(expected);
  throw Derailed{};
}

}  // namespace nexa::open
