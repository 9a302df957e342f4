#pragma once

#include <array>

#include "check/effects/graph.h"

namespace nexa::check::effects {

// From the least that can follow a write to the worst.
enum class Weight : std::uint8_t { Hazard, Read, Write };

// Something that can happen after a write has been made.
struct Sequel {
  NodeId write = 0;
  NodeId follower = 0;
  Weight weight{};
};

// What can happen below each node of a graph. Finding it all out takes time in proportion to the graph.
class Facts {
 public:
  struct Reached {
    NodeId write = 0;
    // Once a write is inside a tool, no tool further out can make a read of it.
    bool is_in_tool = false;

    bool operator==(const Reached&) const = default;
  };
  // Comparing two nodes' writes needs only a sample, and a bound keeps that linear.
  static constexpr std::size_t most_writes = 32;

  explicit Facts(const Graph& graph);

  // The nearest writes, less those that a tool declares to be reads.
  const std::vector<Reached>& writes(NodeId node) const { return writes_[node]; }
  // Whether there is any, whatever tools declare.
  bool may_write(NodeId node) const { return any_write_[node].has_value(); }
  // A change to a file or store.
  std::optional<NodeId> change(NodeId node) const { return change_[node]; }
  // The worst one.
  std::optional<Sequel> sequel(NodeId node);

 private:
  using Witnesses = std::vector<std::optional<NodeId>>;

  enum Way : std::uint8_t { End, Return, Break, Continue };
  struct Exit {
    bool is_taken = false;
    // A write that may have been made by then.
    std::optional<NodeId> write;

    void include(const Exit& other);
  };
  struct Order {
    std::array<Exit, Continue + 1> exits;
    std::optional<Sequel> sequel;

    void include(const Order& other);
  };

  template <class Test>
  Witnesses spread(const Test& is_witness) const;
  void spread_writes();
  std::optional<NodeId> first_write(NodeId node) const;
  std::optional<Sequel> follow(std::optional<NodeId> write, NodeId next) const;
  Order order_after(std::optional<NodeId> write, NodeId node) const;
  Order order_of_sequence(const Node& node) const;
  Order order_of(NodeId id) const;

  const Graph& graph_;
  std::vector<std::vector<NodeId>> parents_;
  Witnesses any_write_;
  Witnesses change_;
  Witnesses effect_;
  Witnesses hazard_;
  std::vector<std::vector<Reached>> writes_;
  // Filled on demand.
  std::vector<std::optional<Order>> orders_;
};

}  // namespace nexa::check::effects
