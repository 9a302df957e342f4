#pragma once

#include <functional>

#include "syntax/walk.h"

namespace nexa::ast {

// Gives the walker all the code and types of a declaration as it is written, though not in that order.
// `enter` is told the scope of the expressions and statements that come next. A function names its own.
void walk_declaration(
    const Decl& declaration, Walker& walker, const std::function<void(ScopeId)>& enter = [](ScopeId) {});

}  // namespace nexa::ast
