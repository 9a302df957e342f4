#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "data/engine/connection.h"

namespace nexa::data {

// What one call does to a database. It runs on a connection's thread, perhaps more than once.
struct Operation {
  // Gives the result in the format of value/portable.h.
  std::function<std::string(Connection&)> run;
  // Set if it works on a table of our own, which is made when a write first misses it.
  void (*create_table)(Connection&) = nullptr;
  // For a read of such a table: its result while there is none.
  std::string result_without_table;
  // It begins, ends or steers a transaction itself, so no savepoint goes around it.
  bool is_steering = false;
};
using SharedOperation = std::shared_ptr<const Operation>;

inline SharedOperation share(Operation operation) {
  return std::make_shared<const Operation>(std::move(operation));
}

struct Reply {
  enum class Kind : std::uint8_t {
    Done,
    Failed,
    // The write may have been committed or not.
    Unclear,
    // For this and all below, it is certain that nothing was done.
    Missed,
    // `_nexa_effects` cannot be made or written.
    CannotMark,
    NeedsNoTransaction,
  };

  Kind kind = Kind::Done;
  // The result, or the message.
  std::string text;
  const ErrorKind* error = &kinds::database;
};

// Makes a reply of what `work` gives or throws.
template <class Work>
Reply reply_of(const Work& work) noexcept {
  try {
    return work();
  } catch (const Failure& failure) {
    return {Reply::Kind::Failed, failure.what(), failure.kind};
  } catch (const std::exception& failure) {
    return {Reply::Kind::Failed, failure.what()};
  }
}

}  // namespace nexa::data
