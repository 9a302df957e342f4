#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lsp/site.h"

// From the words at the cursor to what they name. The checker's binding decides; for a word that has none,
// such as one in a statement that is not yet whole, the name is looked up as the checker would.
namespace nexa::lsp {

// The word at the cursor, which may be empty.
struct Word {
  Span span;
  std::string_view text;
  // It follows `.` or `::`.
  bool is_member = false;
  // What stands before that, if it is only names and dots: `std.fs`. For a string, `"`.
  std::string_view receiver;
};
Word word_at(const Cursor& cursor);

struct BuiltinMethod {
  const Declaration* declaration = nullptr;
};
// Of builtins, such as `std.fs`.
struct Namespace {};
using Meaning = std::variant<const Variable*, const Symbol*, const Declaration*, BuiltinMethod,
                             const ErrorKind*, Namespace>;

struct Candidate {
  std::string_view name;
  Meaning meaning;
};

// Innermost first.
std::vector<const Variable*> visible_variables(const Analysis& analysis, const Site& site);
// What may follow the word's receiver: all fields and methods, if its type is not plain to see.
std::vector<Candidate> members_after(const Cursor& cursor, const Site& site, const Word& word);
// Several for a method of a value whose type is unknown.
std::vector<Meaning> meanings_of(const Cursor& cursor, const Word& word);

// As `std.fs.read(path: str)`, or for a method without its `self`.
std::string signature_of(const Declaration& builtin, bool is_method);

}  // namespace nexa::lsp
