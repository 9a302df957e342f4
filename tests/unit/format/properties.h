#pragma once

#include <string>

#include "format/format.h"

namespace nexa::format {

// The promise that formatting this text breaks. Null if it keeps them all.
inline const char* find_broken_promise(const std::string& text) {
  const Outcome first = format_source("main.nx", text);
  if (first.kind == Outcome::Kind::HasSyntaxErrors) return nullptr;
  if (first.kind == Outcome::Kind::Unverified) return "formatting keeps the tokens, comments and tree";
  const Outcome second = format_source("main.nx", first.text);
  if (second.kind != Outcome::Kind::Formatted || second.text != first.text)
    return "formatting again changes nothing";
  return nullptr;
}

}  // namespace nexa::format
