#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "journal/sqlite/database.h"

namespace nexa::journal::sqlite {

// The table nexa_keys: an ordered map whose rows form a sealed list, so that a lost key is noticed.
// The list starts at the empty key, which is not for callers.
class KeyIndex {
 public:
  struct Item {
    std::string key;
    std::int64_t number = 0;
  };

  static constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

  explicit KeyIndex(Database& database) : database_(database) {}

  void initialise();

  std::optional<std::int64_t> find(std::string_view key);
  // Of the keys with that prefix, those beyond `after`, unless it is empty.
  std::vector<Item> starting_with(std::string_view prefix, std::size_t limit = no_limit,
                                  std::string_view after = {});
  // The same, from the last to the first.
  std::vector<Item> backwards_with(std::string_view prefix, std::size_t limit, std::string_view after);
  // Checks no seals.
  std::size_t count(std::string_view prefix);
  // False, with nothing changed, if the key is there.
  bool insert(std::string_view key, std::int64_t number);
  // False if the key is not there.
  bool erase(std::string_view key);

 private:
  struct Row {
    std::string key;
    std::int64_t number = 0;
    // Empty in the last row.
    std::string next_key;
  };

  Row at_or_before(std::string_view key);
  Row before(std::string_view key);
  Row read(Query query);
  void write(const Row& row);

  Database& database_;
};

}  // namespace nexa::journal::sqlite
