#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "python/object.h"
#include "run/task.h"

namespace nexa::python {

// A value as the journal sees it.
struct Survey {
  // Portable JSON that is the same live and on replay.
  std::string text;
  // The Python objects in it.
  std::vector<Value> objects;
};

// What a run keeps of its dealings with Python. Replay builds all of it again, except the worker.
class Session {
 public:
  // Confined tasks have a session and a worker apart from the others, and no object passes between the two.
  static Session& of(run::Task& task);

  explicit Session(bool is_confined) : setup_{.is_confined = is_confined} {}

  // Starts one if none is alive.
  const std::shared_ptr<Worker>& worker(run::Task& task);
  void remember_imports(const Value& statements, const Value& folders);
  std::uint64_t next_origin_number() { return ++origin_count_; }

  // Every value on its way to Python passes through here first, on replay too: that is when its functions and
  // agents get the keys by which Python calls them.
  Survey survey(const Value& value);
  // Nothing, in place of a PermissionError, if it holds an object of the other session.
  std::optional<Survey> try_survey(const Value& value);
  // For the worker.
  std::string encode(const Value& value);
  // Puts handles in the place of what stands for them in the worker's plain data.
  Value revive(Value data) const;
  // The function or agent with that key.
  Value lent(std::string_view key) const;

  // The object that cannot be had again, if there is one among these or what their definitions read.
  const ForeignObject* find_lost(const std::vector<Value>& objects);
  // The variables that the code reads before it binds them. It blocks while a Python process looks.
  const Value& names_read(run::Task& task, const std::string& code);

 private:
  const std::string& key_of(const Value& handle);
  Value encode_handle(const Value& handle);

  std::shared_ptr<Worker> worker_;
  Setup setup_;
  std::uint64_t origin_count_ = 0;
  // A key is the display and a count of its like, so a new declaration changes no other's key.
  std::map<std::string, std::vector<Value>, std::less<>> lent_;
  std::unordered_map<const Object*, std::string> keys_;
  std::map<std::string, Value> names_read_;
};

}  // namespace nexa::python
