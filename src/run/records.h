#pragma once

#include <functional>

#include "journal/store.h"
#include "run/effect.h"

// Effects on what the store keeps beside journals: its records, and the runs that wait in its queues.
namespace nexa::run {

struct PlannedChange {
  journal::Change change;
  // What the program gets if the change is made.
  Value result;
};

// A write that happens exactly once, since a receipt with its result is stored in the same change. Its
// declaration sets `leaves_evidence`. `plan` is called only live, with the effect's key, and again whenever
// the change is refused. It may read the store, and raise an error.
vm::Routine<Value> change_store(Task& task, const Declaration& declaration, Value arguments,
                                std::function<PlannedChange(journal::Store&, const std::string& key)> plan);

// A read. `look` is called only live, and may raise an error.
vm::Routine<Value> read_store(Task& task, const Declaration& declaration, Value arguments,
                              std::function<Value(journal::Store&)> look);

}  // namespace nexa::run
