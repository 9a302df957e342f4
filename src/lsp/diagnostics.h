#pragma once

#include <map>
#include <string>
#include <vector>

#include "lsp/workspace.h"

namespace nexa::lsp {

// By URI: those of each open document, even if it has none, and of the files that they include.
std::map<std::string, std::vector<Value>> collect_diagnostics(Workspace& workspace);

}  // namespace nexa::lsp
