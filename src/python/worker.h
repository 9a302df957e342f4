#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "run/task.h"

namespace nexa::python {

// What a new worker does first, to stand in for those that ran a run's earlier blocks.
struct Setup {
  std::vector<std::string> imports;
  // Folders that were added to `sys.path`.
  std::vector<std::string> path;
  // It runs in the sandbox.
  bool is_confined = false;
};

struct Event {
  enum class Kind : std::uint8_t {
    Print,     // `text` is a JSON string.
    Question,  // `text` is portable JSON. The call waits for a reply.
    // Each of these is a call's last.
    Done,          // `text` is portable JSON.
    Died,          // `text` says how.
    NeverStarted,  // The same, but before any of the program's code could run.
  };

  Kind kind;
  std::string_view text;
};

// A CPython process, which serves any number of calls at once. It dies with this object, and with our
// process.
//
// Lines on its channel:
//   to it     `run`, `reply` or `abandon`, then `CALL TASK JSON`
//   from it   `ready`, `print`, `ask` or `done`, then `CALL JSON`
class Worker {
 public:
  // Raises an error if Python cannot be run.
  Worker(run::Task& task, io::Processes& processes, const Setup& setup);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // Different for every process, so that a handle knows whether its object is here.
  const std::string& name() const { return name_; }
  bool is_alive() const { return is_alive_; }

  // The numbers of objects that no handle needs any more. The next request takes them along.
  std::vector<Value>& released() { return released_; }

  // One request. Destroying it before its last event abandons it. Its listener must not destroy it.
  class Call {
   public:
    Call(std::shared_ptr<Worker> worker, std::string_view task_id, std::string_view request,
         std::function<void(Event)> listener);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    void reply(std::string_view json) { worker_->send("reply", number_, {}, json); }

   private:
    std::shared_ptr<Worker> worker_;
    std::uint64_t number_;
  };

 private:
  void send(std::string_view kind, std::uint64_t call, std::string_view task_id, std::string_view json);
  void receive(io::Stream from, std::string_view bytes);
  void dispatch(std::string_view line);
  void end(std::string_view how);

  io::Console& console_;
  std::string program_;
  std::string name_;
  bool is_ready_ = false;
  bool is_alive_ = true;
  std::string partial_line_;
  std::vector<Value> released_;
  std::uint64_t call_count_ = 0;
  std::map<std::uint64_t, std::function<void(Event)>> listeners_;
  std::unique_ptr<io::Process> process_;
};

}  // namespace nexa::python
