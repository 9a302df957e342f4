#pragma once

#include <cstddef>
#include <string>

#include "data/engine/connection.h"

namespace nexa::data {

// A JSON array of rows that grows up to the limits of a result, and then throws a Failure.
class RowList {
 public:
  // As an array of all its columns.
  void add(const Row& row);
  // As its first column alone.
  void add_first_column(const Row& row);
  bool is_empty() const { return count_ == 0; }
  std::string finish() && { return std::move(json_) + "]"; }

 private:
  void begin_row();
  void check_size() const;

  std::string json_ = "[";
  std::size_t count_ = 0;
};

}  // namespace nexa::data
