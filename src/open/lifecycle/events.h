#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "open/base/shelf.h"

namespace nexa::open {

// Adds to the events that are filed under a program's or an activity's id. If another process adds one
// meanwhile, the edits are refused, and must be planned again.
class EventWriter {
 public:
  EventWriter(const Shelf& shelf, Shelf::Edits& edits, std::string_view stream);

  void add(std::string_view kind, std::string_view object_id, std::string_view detail = {});

 private:
  Shelf::Edits& edits_;
  std::string counter_;
  std::int64_t last_cursor_ = 0;
};

// Each is `{cursor, event: {kind, object_id, detail}}`, oldest first.
std::vector<Value> read_events(const Shelf& shelf, std::string_view stream, std::int64_t after_cursor);

}  // namespace nexa::open
