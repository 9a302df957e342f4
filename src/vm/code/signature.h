#pragma once

#include <cstddef>
#include <vector>

#include "vm/builtin.h"
#include "vm/code/bytecode.h"
#include "vm/function.h"

// Matching the arguments of a call to parameters. `named` is null or a map. A bad call raises a TypeError.
namespace nexa::vm {

inline constexpr std::size_t max_builtin_parameters = 16;

// A builtin's parameters, in the form that is quickest to bind.
class Signature {
 public:
  explicit Signature(const Builtin& builtin);

  const Builtin& builtin() const { return builtin_; }
  std::string_view name() const { return builtin_.declaration.name; }
  std::size_t size() const { return size_; }
  // Whether Python's function of the same name takes over when an argument is a Python object.
  bool has_python_twin() const { return has_python_twin_; }

  // Turns the `count` positional arguments in `slots` into one value for each parameter. There must be room
  // for `size()` of them.
  void bind(Value* slots, std::size_t count, const Value& named) const;

  // The same for the common call. Changes nothing and gives false if the call needs more thought.
  bool try_bind(Value* slots, std::size_t count) const {
    if (count < quick_count_ || count > positional_count_) return false;
    for (std::size_t index = 0; index < count; ++index) {
      if (!is_among(slots[index], slots_[index].quick_tags)) return false;
    }
    for (std::size_t index = count; index < size_; ++index) slots[index] = slots_[index].default_value;
    return true;
  }

 private:
  struct Slot {
    TagSet accepted_tags = all_tags;
    // Leaves out handles where they may be Python objects.
    TagSet quick_tags = all_tags;
    // Unset if there is none.
    Value default_value;
    Parameter parameter;
  };

  void bind_named(Value* slots, const Map& named) const;
  void complete(Value& argument, const Slot& slot) const;

  const Builtin& builtin_;
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
  // The parameters before `*rest` or `**named`.
  std::size_t positional_count_ = 0;
  // So many arguments leave no required parameter out.
  std::size_t quick_count_ = 0;
  bool has_python_twin_ = false;
};

// Leaves one argument for each parameter: unset where the default is to be taken.
void bind_arguments(const FunctionInfo& function, std::vector<Value>& arguments, const Value& named);

}  // namespace nexa::vm
