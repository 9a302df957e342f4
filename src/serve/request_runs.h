#pragma once

#include <memory>
#include <string>

#include "runtime/worker.h"
#include "serve/host.h"
#include "serve/reply.h"
#include "serve/request_form.h"

namespace nexa::serve {

// Starts the runs that answer requests, and turns their endings into responses. A run belongs to the worker,
// so it goes on whatever becomes of its client.
class RequestRuns {
 public:
  // All of these outlive it, and it outlives the worker's runs.
  RequestRuns(const Host& host, std::shared_ptr<const runtime::Program> program, runtime::Worker& worker,
              io::Console& console, ServingCounters& counters, const HttpLimits& limits);

  void start(RequestCall call, std::shared_ptr<Reply> reply);
  // For a request with an Idempotency-Key, whose `id` may name a run already. It waits for that run's
  // response for as long as the activity lasts.
  [[nodiscard]] io::Pending start_once(RequestCall call, std::shared_ptr<Reply> reply);

  // Logs why, and answers 500.
  void fail(const Value& request, Reply& reply, std::string_view reason) const;
  // From now on a repeat does not wait.
  void stop() { is_stopping_ = true; }
  bool has_repeats() const { return repeat_count_ > 0; }

 private:
  class Repeat;

  // Runs outlast their clients, so the limit on connections does not bound them.
  bool has_room_for(const RequestCall& call) const;
  // False if the run is at work somewhere, so that there is nothing to say yet.
  bool try_once(const RequestCall& call, const std::shared_ptr<Reply>& reply);
  void attend(std::unique_ptr<runtime::Execution> execution, RequestCall call, std::shared_ptr<Reply> reply,
              bool is_replay = false);
  void answer_again(const journal::RunRecord& record, const RequestCall& call,
                    const std::shared_ptr<Reply>& reply);
  void answer(const run::Report& report, const std::string& run_id, Reply& reply) const;
  void log_ending(const Value& request, const std::string& run_id, const run::Ending& ending) const;
  void send_failure(Reply& reply, int status, std::string_view details) const;

  const Host& host_;
  std::shared_ptr<const runtime::Program> program_;
  runtime::Worker& worker_;
  io::Console& console_;
  ServingCounters& counters_;
  HttpLimits limits_;
  // Of the runs that are at work.
  std::size_t run_count_ = 0;
  std::size_t body_bytes_ = 0;
  bool shows_details_;
  bool is_stopping_ = false;
  std::size_t repeat_count_ = 0;
};

// In one sentence, for a run that has not completed.
std::string describe_failure(const run::Report& report);

}  // namespace nexa::serve
