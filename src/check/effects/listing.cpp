#include "check/effects/listing.h"

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>

#include "check/effects/facts.h"

namespace nexa {
namespace {

using check::effects::Facts;
using check::effects::Graph;
using check::effects::Node;
using check::effects::NodeId;
using check::effects::Tool;

constexpr std::size_t longest_path = 8;

// A node, with all that decides how the writes below it recover.
struct Visit {
  NodeId node = 0;
  // The innermost one.
  const Tool* tool = nullptr;
  bool is_in_tools_task = true;
  Approval approval = Approval::None;
  std::vector<std::string_view> path;
};

void extend(std::vector<std::string_view>& path, std::string_view name) {
  // A `tool` block and its function have the same name.
  if (name.empty() || (!path.empty() && path.back() == name)) return;
  path.push_back(name);
  if (path.size() <= longest_path) return;
  path.erase(path.begin() + longest_path / 2);
  path[longest_path / 2] = "...";
}

// This follows `class_of` and `Performance::write` in run/effect.cpp. Nothing if the write counts as a read.
std::optional<ReachedWrite> describe(const Graph& graph, const Visit& visit) {
  const Node& node = graph.nodes[visit.node];
  const check::effects::Write& write = graph.write_at(visit.node);
  const std::optional<EffectClass> declared = visit.tool == nullptr ? std::nullopt : visit.tool->effect;
  ReachedWrite reached{.name = node.name, .span = node.span, .path = visit.path, .approval = visit.approval};
  if (write.leaves_evidence()) {
    reached.recovery = Recovery::ExactlyOnce;
  } else if (declared == EffectClass::Read) {
    return std::nullopt;
  } else if (declared == EffectClass::KeyedWrite || write.is_keyed) {
    reached.recovery = Recovery::Keyed;
  } else if (visit.tool != nullptr && visit.tool->reconciler && visit.is_in_tools_task) {
    reached.recovery = Recovery::Reconciled;
    reached.reconciler = graph.nodes[*visit.tool->reconciler].name;
  }
  return reached;
}

// Goes breadth first, and only where there is a write to find.
std::vector<ReachedWrite> writes_from(const Graph& graph, const Facts& facts, NodeId root) {
  std::vector<ReachedWrite> writes;
  std::set<std::tuple<NodeId, const Tool*, bool, Approval>> seen;
  std::set<std::tuple<NodeId, Recovery, std::string_view, Approval>> listed;
  std::deque<Visit> pending{{.node = root}};
  for (; !pending.empty(); pending.pop_front()) {
    Visit visit = std::move(pending.front());
    const Node& node = graph.nodes[visit.node];
    visit.approval = std::max(visit.approval, node.approval);
    visit.is_in_tools_task &= !node.starts_task || visit.tool == nullptr;
    if (const Tool* tool = graph.tool_at(visit.node)) {
      visit.tool = tool;
      visit.is_in_tools_task = true;
    }
    if (!seen.emplace(visit.node, visit.tool, visit.is_in_tools_task, visit.approval).second) continue;

    if (node.kind == Node::Kind::Write) {
      std::optional<ReachedWrite> write = describe(graph, visit);
      if (write && listed.emplace(visit.node, write->recovery, write->reconciler, write->approval).second)
        writes.push_back(std::move(*write));
    } else if (node.name != graph.nodes[root].name) {
      extend(visit.path, node.name);
    }
    for (const NodeId child : node.children) {
      visit.node = child;
      if (facts.may_write(child)) pending.push_back(visit);
    }
  }
  std::ranges::stable_sort(writes, {}, [](const ReachedWrite& write) { return write.span.begin; });
  return writes;
}

}  // namespace

std::vector<EffectsOf> list_effects(const CheckedProgram& program, const Catalog& catalog,
                                    std::string_view name) {
  const Graph graph = check::effects::build_graph(program, catalog);
  const Facts facts(graph);
  std::vector<EffectsOf> listing;
  for (const auto& [kind, root] : graph.roots) {
    if (!name.empty() && graph.nodes[root].name != name) continue;
    EffectsOf entry{kind, graph.nodes[root].name, graph.nodes[root].span, writes_from(graph, facts, root)};
    if (!entry.writes.empty() || kind == "flow" || kind == "tool") listing.push_back(std::move(entry));
  }
  std::ranges::stable_sort(listing, {}, [](const EffectsOf& entry) { return entry.span.begin; });
  return listing;
}

}  // namespace nexa
