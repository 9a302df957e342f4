#pragma once

#include <string_view>

#include "lsp/analysis.h"

namespace nexa::lsp {

// What the tree has at one offset.
struct Site {
  // Null between declarations.
  const ast::Decl* declaration = nullptr;
  ast::ScopeId scope = ast::top_level_scope;
  // A name that has a binding, or null.
  const ast::Name* name = nullptr;
  // If a variable is annotated or assigned here, its type, as far as that is plain to see. Otherwise empty.
  std::string_view type;
};

Site find_site(const Analysis& analysis, std::uint32_t offset);

}  // namespace nexa::lsp
