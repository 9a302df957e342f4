#include "script.h"

#include <algorithm>

namespace nexa::simulator {
namespace {

// Where a step stands.
struct Place {
  int levels_left = 0;
  // Something will stop a busy loop here.
  bool can_spin = false;
};

Kind pick_between(Random& random, Kind first, Kind last) {
  return static_cast<Kind>(random.between(static_cast<int>(first), static_cast<int>(last)));
}

Kind pick_kind(Random& random, Place place, bool is_root) {
  if (is_root || (place.levels_left > 0 && random.one_in(2))) {
    return random.one_in(6) ? Kind::Agent : pick_between(random, Kind::Sequence, Kind::Agent);
  }
  if (random.one_in(2)) return pick_between(random, Kind::PlainWrite, Kind::DoubtedReconciledWrite);
  const Kind kind = pick_between(random, Kind::Read, Kind::Signal);
  return kind == Kind::Spin && !place.can_spin ? Kind::Read : kind;
}

int pick_milliseconds(Random& random, Kind kind) {
  // Sleeps of a second or more are pending items, and only waits that long let a run be suspended.
  const int milliseconds = random.one_in(4) ? random.between(1000, 1500) : random.between(1, 150);
  if (kind == Kind::Sleep) return milliseconds;
  if (random.one_in(2)) return 0;
  if (kind == Kind::Agent) return random.between(20, 300);
  return kind == Kind::Question || kind == Kind::Signal || kind == Kind::Channel ? milliseconds : 0;
}

int pick_child_count(Random& random, Kind kind) {
  if (kind < Kind::Sequence) return 0;
  const bool is_pair = (kind >= Kind::Coin && kind <= Kind::Errdefer) || kind == Kind::Cancel;
  return is_pair ? 2 : random.between(2, 3);
}

// A stop reaches a task once, so none would end a loop in its cleanup. Nor does an agent's timeout reach the
// tasks that are spawned under it.
bool can_child_spin(const Step& parent, int index, Place place) {
  switch (parent.kind) {
    case Kind::Agent: return place.can_spin || parent.milliseconds != 0;
    case Kind::Defer:
    case Kind::Errdefer: return place.can_spin && index == 0;
    default: return place.can_spin && parent.kind < Kind::Parallel;
  }
}

Step generate(Random& random, Place place, bool is_root) {
  Step step{.kind = pick_kind(random, place, is_root)};
  step.milliseconds = pick_milliseconds(random, step.kind);
  step.is_variant = random.one_in(2);

  // A denied step prints nothing, so it may not stand where the order of endings decides the result.
  const bool can_gate =
      step.kind == Kind::Agent || step.kind == Kind::Sequence || step.kind == Kind::Parallel;
  for (int index = 0, count = pick_child_count(random, step.kind); index < count; ++index) {
    Step child = generate(random, {place.levels_left - 1, can_child_spin(step, index, place)}, false);
    child.is_gated = can_gate && child.kind != Kind::Question && random.one_in(4);
    step.children.push_back(std::move(child));
  }
  return step;
}

bool is_under_timeout(const Step* step) {
  return step != nullptr &&
         ((step->kind == Kind::Agent && step->milliseconds != 0) || is_under_timeout(step->parent));
}

}  // namespace

void Script::enlist(Step& step, const Step* parent) {
  step.number = steps_.size();
  step.parent = parent;
  steps_.push_back(&step);
  for (Step& child : step.children) enlist(child, &step);
}

bool Script::has(Kind kind) const {
  return std::ranges::find(steps_, kind, &Step::kind) != steps_.end();
}

bool Script::needs_timeout() const {
  return std::ranges::any_of(
      steps_, [](const Step* step) { return step->kind == Kind::Spin && !is_under_timeout(step); });
}

Step generate_steps(Random& random) {
  return generate(random, {.levels_left = random.between(1, 3), .can_spin = random.one_in(4)}, true);
}

}  // namespace nexa::simulator
