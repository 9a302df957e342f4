#pragma once

#include <string>

namespace nexa::journal::postgres {

// The SQL that creates the store's functions and procedures.
std::string procedures();

}  // namespace nexa::journal::postgres
