#include "python/object.h"

#include "value/operators.h"

namespace nexa::python {

ForeignObject::ForeignObject(const Value& description, const std::shared_ptr<Worker>& worker,
                             bool is_confined)
    : class_name_{member_text(description, "type")},
      number_{member(description, "number").is(Tag::Int) ? member(description, "number").as_int() : 0},
      is_true_{nexa::is_true(member(description, "true"))},
      is_confined_{is_confined} {
  if (worker && worker->name() == member_text(description, "worker")) worker_ = worker;
}

ForeignObject::~ForeignObject() {
  if (const std::shared_ptr worker = worker_.lock()) worker->released().emplace_back(number_);
}

bool ForeignObject::is_held() const {
  const std::shared_ptr worker = worker_.lock();
  return worker && worker->is_alive();
}

std::string ForeignObject::describe() const {
  return name.empty() ? fmt::format("a Python {}", class_name_)
                      : fmt::format("`{}` (a Python {})", name, class_name_);
}

}  // namespace nexa::python
