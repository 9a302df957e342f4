#pragma once

#include <vector>

#include "syntax/lexer.h"

namespace nexa {

// Links each opening bracket to its partner. False if they do not pair up, or nest too deeply.
bool pair_brackets(std::vector<Token>& tokens);

// Reports the brackets that do not pair up, and adds or drops closing ones until they do. Indentation tells
// where a missing one belongs. False if they nest too deeply.
bool repair_brackets(Tokens& file, SyntaxErrors& errors);

}  // namespace nexa
