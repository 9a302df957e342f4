#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "syntax/arena.h"
#include "syntax/ast.h"
#include "syntax/lexer.h"

namespace nexa {

// What the files of one program share while they are parsed.
struct ParseContext {
  Arena& arena;
  // `&&` binds differently before an agent, which any file may declare. See `outline`.
  std::unordered_set<std::string_view> agent_names;
  // The names in text that was skipped after an error. That text may have declared them.
  std::unordered_set<std::string_view> skipped_names;
  ast::NameId name_count = 0;
  ast::ScopeId scope_count = ast::top_level_scope + 1;
};

// What must be known of every file before the first is parsed. Adds the file's agents to the context, and
// gives its includes.
std::vector<ast::Text> outline(const Tokens& tokens, SyntaxErrors& errors, ParseContext& context);

// After an error it goes on with the next statement or item. The tokens must not be Refused.
ast::File parse(const Tokens& tokens, SyntaxErrors& errors, ParseContext& context);

}  // namespace nexa
