#pragma once

#include "catalog/declaration.h"

namespace nexa::lsp {

// Speaks the Language Server Protocol on two descriptors until it is told to exit or its input ends. Gives
// whether it had been shut down by then. It runs no program and writes no file.
bool serve(int input, int output, const Catalog& catalog);

}  // namespace nexa::lsp
