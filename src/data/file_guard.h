#pragma once

#include <string>

#include "run/task.h"
#include "stdlib/files/guard.h"

namespace nexa::data {

// Says which SQLite files a program may use. Any thread may ask.
class FileGuard {
 public:
  explicit FileGuard(run::Task& task);

  struct Finding {
    // Absolute, with no symbolic link in it.
    std::string path;
    // Empty if the file may be changed. Otherwise it exists, and may be read.
    std::string write_refusal;
  };
  // Throws a Failure for the run store, and for a file that may not be made.
  Finding examine(const std::string& path) const;

 private:
  stdlib::PathGuard guard_;
};

}  // namespace nexa::data
