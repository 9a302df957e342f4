#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "random.h"

namespace nexa::simulator {

enum class Kind : std::uint8_t {
  // Each books its own tag at the ledger, and gives the receipt.
  PlainWrite,
  KeyedWrite,       // `idempotent: true`, or in a tool with `effect: "idempotent"`.
  ReconciledWrite,  // In a tool that can look the booking up.
  // The same three, in tools that raise ToolOutcomeUnknown if the ledger's answer is vague.
  DoubtedWrite,
  DoubtedKeyedWrite,
  DoubtedReconciledWrite,

  Read,   // A GET, or a POST in a tool with `effect: "read"`.
  Sleep,  // Reads the clock before and after.
  Count,  // A busy loop that ends.
  Spin,   // One that only a stop ends.
  Throw,
  Question,
  Signal,

  // These have two children or more.
  Sequence,
  Coin,      // The clock chooses a child.
  Recover,   // The second runs if the first fails: `otherwise`, or `catch`.
  Defer,     // The second cleans up after the first.
  Errdefer,  // The same, if the first fails or is stopped.
  Parallel,  // `parallel`, or `parallel_map` with a limit.
  Race,
  Cancel,   // The first is spawned, and cancelled when the second has ended.
  Channel,  // Each is spawned, and sends its value.
  Agent,    // Each is a tool, which the model calls in turn or two at a time.
};

inline bool is_write(Kind kind) {
  return kind <= Kind::DoubtedReconciledWrite;
}

// One function of a generated program. It runs once at most, gives a string, and prints how it begins and
// ends.
struct Step {
  Kind kind = Kind::PlainWrite;
  std::vector<Step> children;
  // A sleep's length, or a timeout. 0 for none.
  int milliseconds = 0;
  // Chooses the second form, for the kinds that have two.
  bool is_variant = false;
  // It is a tool that needs approval.
  bool is_gated = false;

  // Filled in by its script.
  std::size_t number = 0;
  const Step* parent = nullptr;

  // Its name, in the source and to the world: `s12`.
  std::string tag() const { return "s" + std::to_string(number); }
};

// A program, as a tree from which both its source and its allowed results follow.
class Script {
 public:
  explicit Script(Step root) : root_{std::move(root)} { enlist(root_, nullptr); }
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;

  const Step& root() const { return root_; }
  // By number.
  const std::vector<const Step*>& steps() const { return steps_; }
  const Step& step(std::string_view tag) const { return *steps_.at(std::stoul(std::string{tag.substr(1)})); }
  bool has(Kind kind) const;
  // Whether it has a busy loop that only the run's own timeout would end.
  bool needs_timeout() const;
  std::string source() const;

 private:
  void enlist(Step& step, const Step* parent);

  Step root_;
  std::vector<const Step*> steps_;
};

Step generate_steps(Random& random);

}  // namespace nexa::simulator
