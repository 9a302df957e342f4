#pragma once

#include <map>

#include "disk.h"
#include "io/http.h"
#include "witness.h"

namespace nexa::simulator {

// Two services, neither of which dies with the run:
//
//   POST ledger.test/book           books the tag in the body; once for each Idempotency-Key, if there is one
//   POST ledger.test/book-vaguely   the same, but it may answer 202 whether or not it has booked
//        ledger.test/find/TAG       the receipt, or nothing
//        ledger.test/meter/TAG      a new reading every time
//   POST model.test/chat/completions
class Network final : public io::HttpClient {
 public:
  using Done = std::function<void(io::HttpResult)>;

  // One request in `fault_rarity` goes wrong, or none for 0.
  Network(VirtualLoop& loop, Random& random, const Script& script, const Disk& disk, Witness& witness,
          int fault_rarity)
      : loop_{loop},
        random_{random},
        script_{script},
        disk_{disk},
        witness_{witness},
        fault_rarity_{fault_rarity} {}

  io::Pending send(io::HttpRequest request, Done done) override;

  int model_request_count() const { return model_request_count_; }

 private:
  io::Pending write(const io::HttpRequest& request, Done done);
  void check_write_may_begin(const Step& step, const std::string& key);
  void book(const Step& step, const std::string& key);
  io::HttpResult read(std::string_view url);
  io::HttpResult chat(std::string_view body);
  io::Duration latency();

  VirtualLoop& loop_;
  Random& random_;
  const Script& script_;
  const Disk& disk_;
  Witness& witness_;
  int fault_rarity_;

  // By step.
  std::map<std::size_t, std::ptrdiff_t> writes_sent_;
  std::map<std::size_t, std::string> keys_;
  std::set<std::string> booked_keys_;
  int serial_ = 0;
  int model_request_count_ = 0;
};

// How the model's reply begins when it has seen that many tool results.
std::string reply_mark(const Step& agent, std::size_t result_count);

}  // namespace nexa::simulator
