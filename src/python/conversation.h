#pragma once

#include <functional>
#include <string_view>

#include "python/session.h"
#include "run/effect.h"

namespace nexa::python {

struct Request {
  const Declaration* declaration = nullptr;
  // What the journal keeps of it.
  Value recorded;
  // The Python objects that it is given.
  std::vector<Value> objects;
  // Gives the map for the worker. It is called only live, before anything is recorded, and throws a Fault if
  // the request needs an object that is gone.
  std::function<Value()> compose;
};

struct Reply {
  // The worker's map, with handles in their places; or, if `is_from_operator`, what `nexa resolve` was given.
  Value value;
  bool is_from_operator = false;
};

// Has the worker carry out a request, as one effect. On the way it shows the code's prints, and answers its
// calls back into the program.
vm::Routine<Reply> converse(run::Task& task, Request request);

// A variable or argument for the journal: the value if it is short, and otherwise its type and digest.
Value summarize(run::Task& task, const Value& value, const Survey& survey);

[[noreturn]] void throw_lost(run::Task& task, const ForeignObject& object);

}  // namespace nexa::python
