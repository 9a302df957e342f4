#pragma once

#include <string>

#include "catalog/error_kinds.h"

namespace nexa::stdlib {

// An error on its way to the program from another thread, where no Value may be made.
struct Refusal {
  const ErrorKind* kind = nullptr;
  std::string message;
};

}  // namespace nexa::stdlib
