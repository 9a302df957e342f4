#pragma once

#include "lsp/workspace.h"

// The result of each request, as the protocol spells it.
namespace nexa::lsp {

// completion.cpp
Value complete(const Cursor& cursor);

// hover.cpp
Value hover(const Cursor& cursor);

// navigation.cpp
Value find_definition(const Workspace& workspace, const Cursor& cursor);
Value list_symbols(const Analysis& analysis, const SourceFile& file);

}  // namespace nexa::lsp
