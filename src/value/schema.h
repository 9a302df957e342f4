#pragma once

#include <memory>
#include <string>
#include <vector>

#include "value/objects.h"

namespace nexa {

// A JSON Schema of draft 2020-12, ready to validate with.
class Schema {
 public:
  // Raises a ValueError for a malformed schema, a remote reference or a keyword that cannot be checked.
  explicit Schema(const Value& document);

  // What is wrong, each with its place, in words for a person or a model: `cents: expected an integer,
  // got the string "3"`. Empty if the value fits. Nothing is converted.
  std::vector<std::string> problems(const Value& value) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace nexa
