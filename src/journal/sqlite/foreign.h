#pragma once

#include <string>

namespace nexa::journal::sqlite {

// Whether the file is some other program's: no database at all, or one with tables but none of a store's.
// It changes nothing.
bool is_foreign_database(const std::string& path);

}  // namespace nexa::journal::sqlite
