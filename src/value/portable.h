#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "value/objects.h"

// Values as text that leaves the process: into the journal, and to and from the Python worker.
//
// It is JSON. What JSON can say is written as it is; the rest is an object with one key that starts with `$`:
//
//   {"$tuple": [...]}   {"$ok": v}   {"$err": v}   {"$some": v}   {"$none": null}   {"$float": "nan"}
//   {"$map": [[key, value], ...]}    for a map with a key that is no string or that starts with `$`
//   {"$error": {"kind", "message", "also_matches", "value"}}
//   {"$handle": v}                   where `v` is what the caller's HandleCodec gives
//
// A struct is written as a map and an enum value as its display, so they do not come back as they were.
// Stored journals hold this format: extend it, but never change it.
namespace nexa {

// Both may be empty. A function or handle is then written as its `as_data`, or else its display.
struct HandleCodec {
  std::function<Value(const Value& handle)> encode;
  std::function<Value(const Value& encoded)> decode;
};

std::string to_portable(const Value& value, const HandleCodec& handles = {});
// Raises a JSONDecodeError for text that `to_portable` cannot have written.
Value from_portable(std::string_view text, const HandleCodec& handles = {});

}  // namespace nexa
