#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "syntax/templates/template.h"
#include "value/objects.h"

namespace nexa::vm {

// A parsed template as a value. That of a literal is a constant of the compiled program.
class TemplateHandle final : public Handle {
 public:
  explicit TemplateHandle(templates::Template parsed) : parsed_{std::move(parsed)} {}

  const templates::Template& parsed() const { return parsed_; }
  std::string_view type_name() const override { return "template"; }
  std::string display() const override { return "<template>"; }

 private:
  templates::Template parsed_;
};

}  // namespace nexa::vm
