#include "data/results.h"

namespace nexa::data {
namespace {

constexpr std::size_t most_rows = 1'000'000;
constexpr std::size_t most_bytes = std::size_t{64} << 20;

}  // namespace

void RowList::add(const Row& row) {
  begin_row();
  json_ += '[';
  for (int column = 0; column < row.size(); ++column) {
    if (column > 0) json_ += ',';
    row.append_json(json_, column);
    check_size();
  }
  json_ += ']';
}

void RowList::add_first_column(const Row& row) {
  begin_row();
  row.append_json(json_, 0);
  check_size();
}

void RowList::begin_row() {
  if (count_ == most_rows) throw Failure{"the result has more than 1,000,000 rows; ask for fewer at a time"};
  if (count_++ > 0) json_ += ',';
}

void RowList::check_size() const {
  if (json_.size() > most_bytes) throw Failure{"the result is larger than 64 MiB; ask for less at a time"};
}

}  // namespace nexa::data
