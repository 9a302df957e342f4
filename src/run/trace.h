#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "run/report.h"
#include "run/task.h"

// Spans, as OpenTelemetry has them. They are no effects: nothing in a run depends on them.
namespace nexa::run {

class Recorder;

using Attribute = std::pair<std::string, std::variant<std::string, std::int64_t, double>>;

struct EndedSpan {
  std::pair<std::uint64_t, std::uint64_t> trace_id;
  std::uint64_t id = 0;
  // 0 for a run's own span.
  std::uint64_t parent_id = 0;
  std::string name;
  // It stands for a request to another service.
  bool is_client = false;
  std::int64_t start_us = 0;
  std::int64_t end_us = 0;
  std::vector<Attribute> attributes;
  // Set if it failed. Empty unless content is wanted, since a message may quote a user.
  std::optional<std::string> failure;
};

class SpanSink {
 public:
  virtual ~SpanSink() = default;

  virtual void take(EndedSpan span) = 0;
  // Whether spans may hold messages, arguments and results.
  virtual bool wants_content() const = 0;
};

struct TraceSetup {
  SpanSink* sink = nullptr;
  std::string program_name;
  std::int64_t created_us = 0;
};

// One run's spans. Replay begins the same spans in the same order, so each has the same id in every stay. A
// span is sent only once a later entry is committed, or the run has ended: after that, replay passes over it.
class Trace {
 public:
  // Until this is called, nothing is traced.
  void begin(TraceSetup setup, std::string_view nonce, Boundary& boundary, const Recorder& recorder);
  bool is_on() const { return setup_.sink != nullptr; }

  void note_committed(std::size_t entry_count);
  void end(const Report& report, const World& world, const Secrets& secrets);

 private:
  friend class Span;

  std::uint64_t id_of(std::uint64_t number) const;

  TraceSetup setup_;
  Boundary* boundary_ = nullptr;
  const Recorder* recorder_ = nullptr;
  std::pair<std::uint64_t, std::uint64_t> id_;
  std::uint64_t span_count_ = 0;
  // Each with the number of entries that there were when it ended.
  std::deque<std::pair<std::size_t, EndedSpan>> unsent_;
};

// The parent of the spans that its task, or one started by it, begins meanwhile. One that is destroyed
// without `end` belongs to a run that has left this process, and goes on in the next stay.
class Span {
 public:
  static bool is_wanted(const Task& task) { return task.attachments().get<Trace>().is_on(); }

  // Only if it is wanted. `operation` is one of OpenTelemetry's GenAI operations.
  Span(Task& task, std::string_view operation, std::string_view subject);

  void mark_as_client() { span_.is_client = true; }
  void set(std::string_view key, std::string_view text);
  void set_number(std::string_view key, const Value& number);
  bool wants_content() const { return trace_.setup_.sink->wants_content(); }
  // As JSON, if content is wanted.
  void set_content(std::string_view key, const Value& content);
  void end(const vm::Completion& completion);

 private:
  std::int64_t now_us() const;

  Task& task_;
  Trace& trace_;
  EndedSpan span_;
};

}  // namespace nexa::run
