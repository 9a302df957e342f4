#pragma once

#include <dlfcn.h>

#include <string>

namespace nexa::io {

// For a library that would slow every start if it were linked. It is never closed, so its functions outlive
// this.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file_name)
      : handle_{noted(::dlopen(file_name, RTLD_LAZY | RTLD_LOCAL))} {}

  // Null once there is a failure.
  template <typename Function>
  Function* find(const char* name) {
    return failure_.empty() ? reinterpret_cast<Function*>(noted(::dlsym(handle_, name))) : nullptr;
  }

  // Why the library, or a function that was asked for, is missing. Empty if all is there.
  const std::string& failure() const { return failure_; }

 private:
  void* noted(void* found) {
    if (found == nullptr) failure_ = ::dlerror();
    return found;
  }

  std::string failure_;
  void* handle_;
};

}  // namespace nexa::io
