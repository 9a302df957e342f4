#pragma once

#include <memory>
#include <typeindex>
#include <unordered_map>

namespace nexa::run {

// What higher layers keep for the length of a run's stay in this process, such as the Python worker.
// Each kind is made at first use, and destroyed after the run's tasks.
class Attachments {
 public:
  template <class Kind>
  Kind& get() {
    std::shared_ptr<void>& part = parts_[typeid(Kind)];
    if (!part) part = std::make_shared<Kind>();
    return *static_cast<Kind*>(part.get());
  }

 private:
  std::unordered_map<std::type_index, std::shared_ptr<void>> parts_;
};

}  // namespace nexa::run
