#pragma once

#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa::vm {

class Instance;

// The value of a `job` declaration's name. A higher layer gives it its methods.
class DeclaredJob final : public Handle {
 public:
  std::string_view type_name() const override { return "job"; }
  std::string display() const override { return "<job " + name + ">"; }

  std::string name;
  std::string queue;
  // A function of no arguments that gives the settings as a map. It may read globals.
  Value settings;
  // Each is a function, or null.
  Value perform;
  Value on_failure;
};

// Null if the program declares none of that name.
const DeclaredJob* find_job(const Instance& instance, std::string_view name);

}  // namespace nexa::vm
