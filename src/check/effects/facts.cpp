#include "check/effects/facts.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace nexa::check::effects {
namespace {

using Kind = Node::Kind;

void keep_worse(std::optional<Sequel>& kept, const std::optional<Sequel>& other) {
  if (other && (!kept || other->weight > kept->weight)) kept = other;
}

}  // namespace

// Gives each node the nearest witness below it.
template <class Test>
Facts::Witnesses Facts::spread(const Test& is_witness) const {
  Witnesses found(graph_.nodes.size());
  std::deque<NodeId> pending;
  for (NodeId id = 0; id < found.size(); ++id) {
    if (!is_witness(id, graph_.nodes[id].kind)) continue;
    found[id] = id;
    pending.push_back(id);
  }
  for (; !pending.empty(); pending.pop_front()) {
    for (const NodeId parent : parents_[pending.front()]) {
      if (found[parent]) continue;
      found[parent] = found[pending.front()];
      pending.push_back(parent);
    }
  }
  return found;
}

Facts::Facts(const Graph& graph)
    : graph_(graph), parents_(graph.nodes.size()), writes_(graph.nodes.size()), orders_(graph.nodes.size()) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (const NodeId child : graph.nodes[id].children) parents_[child].push_back(id);
  }
  any_write_ = spread([](NodeId, Kind kind) { return kind == Kind::Write; });
  change_ = spread(
      [&](NodeId id, Kind kind) { return kind == Kind::Write && graph.write_at(id).leaves_evidence(); });
  effect_ = spread([](NodeId, Kind kind) { return kind >= Kind::Read; });
  hazard_ = spread([](NodeId, Kind kind) { return kind >= Kind::Throw; });
  spread_writes();
}

void Facts::spread_writes() {
  std::deque<std::pair<NodeId, Reached>> pending;
  const auto reach = [&](NodeId node, Reached reached) {
    if (const Tool* tool = graph_.tool_at(node)) {
      if (tool->effect == EffectClass::Read && !reached.is_in_tool) return;
      reached.is_in_tool = true;
    }
    std::vector<Reached>& known = writes_[node];
    if (known.size() == most_writes || std::ranges::count(known, reached) != 0) return;
    known.push_back(reached);
    pending.emplace_back(node, reached);
  };
  for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
    if (graph_.nodes[id].kind == Kind::Write) reach(id, {id});
  }
  for (; !pending.empty(); pending.pop_front()) {
    for (const NodeId parent : parents_[pending.front().first]) reach(parent, pending.front().second);
  }
}

std::optional<NodeId> Facts::first_write(NodeId node) const {
  return writes_[node].empty() ? std::nullopt : std::optional(writes_[node].front().write);
}

std::optional<Sequel> Facts::sequel(NodeId node) {
  // Chains of calls are as long as the program, so this keeps a stack of its own.
  std::vector<std::pair<NodeId, std::size_t>> path;
  const auto enter = [&](NodeId id) {
    if (orders_[id]) return;
    // All that a recursive call is known to do.
    orders_[id] = Order{.exits = {Exit{true, first_write(id)}}};
    path.emplace_back(id, 0);
  };
  for (enter(node); !path.empty();) {
    const auto [id, next] = path.back();
    if (next < graph_.nodes[id].children.size()) {
      ++path.back().second;
      enter(graph_.nodes[id].children[next]);
    } else {
      orders_[id] = order_of(id);
      path.pop_back();
    }
  }
  return orders_[node].value_or(Order()).sequel;
}

void Facts::Exit::include(const Exit& other) {
  is_taken |= other.is_taken;
  if (!write) write = other.write;
}

void Facts::Order::include(const Order& other) {
  for (const Way way : {End, Return, Break, Continue}) exits.at(way).include(other.exits.at(way));
  keep_worse(sequel, other.sequel);
}

std::optional<Sequel> Facts::follow(std::optional<NodeId> write, NodeId next) const {
  if (!write) return std::nullopt;
  if (const auto second = first_write(next)) return Sequel{*write, *second, Weight::Write};
  if (const auto effect = effect_[next]) return Sequel{*write, *effect, Weight::Read};
  if (const auto hazard = hazard_[next]) return Sequel{*write, *hazard, Weight::Hazard};
  return std::nullopt;
}

// The order of a node that starts when that write may have been made.
Facts::Order Facts::order_after(std::optional<NodeId> write, NodeId node) const {
  Order order = orders_[node].value_or(Order());
  for (Exit& exit : order.exits) {
    if (exit.is_taken && write) exit.write = write;
  }
  keep_worse(order.sequel, follow(write, node));
  return order;
}

Facts::Order Facts::order_of_sequence(const Node& node) const {
  Order order{.exits = {Exit{true}}};
  for (const NodeId child : node.children) {
    const Exit before = std::exchange(order.exits[End], {});
    if (!before.is_taken) break;
    order.include(order_after(before.write, child));
  }
  return order;
}

Facts::Order Facts::order_of(NodeId id) const {
  const Node& node = graph_.nodes[id];
  Order order;
  const auto ends_by = [&](Way way) { order.exits[End].include(std::exchange(order.exits.at(way), {})); };
  switch (node.kind) {
    case Kind::Sequence:
    case Kind::Use:
    case Kind::Hazard:
    case Kind::Read: return order_of_sequence(node);
    case Kind::Write: return {.exits = {Exit{true, id}}};
    case Kind::Code:
      // As in a tool that makes reads of its writes.
      if (writes_[id].empty()) return {.exits = {Exit{true}}};
      order = order_of_sequence(node);
      ends_by(Return);
      break;
    case Kind::Choice:
      for (const NodeId child : node.children) order.include(order_after({}, child));
      order.exits[End].is_taken |= node.children.empty();
      break;
    case Kind::Loop:
      order = order_of_sequence(node);
      ends_by(Continue);
      if (const auto write = order.exits[End].write)
        keep_worse(order.sequel, Sequel{*write, *write, Weight::Write});
      ends_by(Break);
      order.exits[End].is_taken = true;
      break;
    case Kind::Handled:
      order = order_after({}, node.children[0]);
      order.include(order_after(first_write(node.children[0]), node.children[1]));
      break;
    case Kind::Cleanup: {
      order = order_after({}, node.children[0]);
      const Order cleanup = order_after(first_write(node.children[0]), node.children[1]);
      keep_worse(order.sequel, cleanup.sequel);
      for (Exit& exit : order.exits) {
        if (exit.is_taken && !exit.write) exit.write = first_write(node.children[1]);
      }
      break;
    }
    case Kind::Return: order.exits[Return].is_taken = true; break;
    case Kind::Break: order.exits[Break].is_taken = true; break;
    case Kind::Continue: order.exits[Continue].is_taken = true; break;
    case Kind::Throw: break;
  }
  return order;
}

}  // namespace nexa::check::effects
