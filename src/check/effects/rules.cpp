// The errors and warnings that follow from a program's effects.

#include <algorithm>

#include "check/context.h"
#include "check/effects/facts.h"

namespace nexa::check {
namespace {

using effects::Facts;
using effects::Node;
using effects::NodeId;
using effects::Repetition;
using effects::Sequel;
using effects::Weight;

bool contains(Span outer, Span inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

class EffectRules {
 public:
  EffectRules(Context& context, const effects::Graph& graph)
      : program_(context.program), diagnostics_(context.diagnostics()), graph_(graph), facts_(graph) {}

  void run() {
    for (const effects::Tool& tool : graph_.tools) {
      if (tool.effect == EffectClass::Read) check_read_tool(tool);
      if (!tool.reconciler) continue;
      check_reconciled_body(tool);
      check_reconciler(tool, *tool.reconciler);
    }
    for (const Repetition& repetition : graph_.repetitions) {
      if (diagnostics_.is_full(Severity::Warning)) break;
      if (repetition.kind == Repetition::Kind::Attempts) check_attempts(repetition);
      if (repetition.kind == Repetition::Kind::Recovery) check_recovery(repetition);
      if (repetition.kind == Repetition::Kind::Race) check_race(repetition);
    }
  }

 private:
  const Node& node(NodeId id) const { return graph_.nodes[id]; }

  static Span option(const effects::Tool& tool, std::string_view name) {
    return ast::find_argument(tool.options, name)->span;
  }

  void check_read_tool(const effects::Tool& tool) {
    const std::optional<NodeId> change = facts_.change(tool.node);
    if (!change) return;
    diagnostics_
        .error(Code::WriteInReadTool, node(*change).span,
               "the tool `{}` is declared to only read, but calls `{}`", node(tool.node).name,
               node(*change).name)
        .also(option(tool, "effect"), "declared here")
        .help(
            "a read may run again after a crash; take `effect: \"read\"` away, or make the change elsewhere");
  }

  void check_reconciled_body(const effects::Tool& tool) {
    const std::optional<Sequel> sequel = facts_.sequel(tool.node);
    if (!sequel || sequel->weight == Weight::Hazard) return;
    const bool is_write = sequel->weight == Weight::Write;
    Diagnostic& diagnostic =
        diagnostics_
            .error(Code::InvalidReconcile, node(sequel->follower).span, "the tool `{}` {}",
                   node(tool.node).name,
                   is_write ? "can make more than one write" : "has an effect after its write")
            .also(option(tool, "reconcile"),
                  is_write ? "this can account for only one" : "its answer ends the call at the write")
            .help(is_write ? "give each write a tool and a call of its own"
                           : "make this effect before the write, or in the caller");
    if (sequel->follower == sequel->write) {
      diagnostic.label("this can be reached again");
    } else {
      diagnostic.also(node(sequel->write).span, "this write comes first");
    }
  }

  void check_reconciler(const effects::Tool& tool, NodeId reconciler) {
    const ast::Function& function = *program_.functions[reconciler].syntax;
    if (const std::optional<NodeId> change = facts_.change(reconciler)) {
      diagnostics_
          .error(Code::InvalidReconcile, node(*change).span, "the reconcile function `{}` calls `{}`",
                 function.name.text, node(*change).name)
          .also(option(tool, "reconcile"), "it may run any number of times")
          .help("let it only look up whether the write happened");
    }
    if (tool.function == nullptr) return;
    const ast::List<ast::Parameter> given = tool.function->parameters;
    const auto is_required = [](const ast::Parameter& parameter) {
      return parameter.default_value == nullptr;
    };
    if (function.parameters.size() >= given.size() &&
        std::ranges::none_of(function.parameters.subspan(given.size()), is_required)) {
      return;
    }
    const std::string_view parameters =
        given.empty() ? "" : program_.sources.text(given.front().name.span.to(end_of(given.back())));
    diagnostics_
        .error(Code::InvalidReconcile, option(tool, "reconcile"), "`{}` does not take the arguments of `{}`",
               function.name.text, node(tool.node).name)
        .also(function.name.span, "declared here")
        .help(fmt::format("declare it as `fn {}({})`", function.name.text, parameters));
  }

  static Span end_of(const ast::Parameter& parameter) {
    if (parameter.default_value != nullptr) return parameter.default_value->span;
    return parameter.type != nullptr ? parameter.type->span : parameter.name.span;
  }

  bool reaches(NodeId from, NodeId write) const {
    return std::ranges::count(facts_.writes(from), write, &Facts::Reached::write) != 0;
  }

  // Where the code of `part` makes the write, or calls what does.
  Span step_to(NodeId part, NodeId write) const {
    while (node(part).kind != Node::Kind::Use && part != write) {
      const std::vector<NodeId>& children = node(part).children;
      const auto next = std::ranges::find_if(children, [&](NodeId child) { return reaches(child, write); });
      if (next == children.end()) return node(write).span;
      part = *next;
    }
    return node(part).span;
  }

  Diagnostic& warn(NodeId part, NodeId write, std::string_view how_often) {
    const Span step = step_to(part, write);
    const bool is_direct = contains(step, node(write).span);
    Diagnostic& diagnostic =
        diagnostics_.warning(Code::RepeatedWrite, is_direct ? node(write).span : step,
                             "the write `{}` could be made {}", node(write).name, how_often);
    return is_direct ? diagnostic : diagnostic.label("this leads to it").also(node(write).span, "the write");
  }

  // A built-in write that raises an error did not happen, so only a later failure can repeat one.
  void check_attempts(const Repetition& attempts) {
    const NodeId body = attempts.parts.front();
    const std::optional<Sequel> sequel = facts_.sequel(body);
    if (!sequel) return;
    Diagnostic& diagnostic =
        warn(body, sequel->write, "more than once")
            .also(attempts.span, "a failure after the write runs the whole body again")
            .help("let the attempts only decide what to write, and make the write after the `try_agent`");
    const Span follower = node(sequel->follower).span;
    if (contains(node(body).span, follower) && !contains(follower, diagnostic.primary.span))
      diagnostic.also(follower, "this can fail");
  }

  bool is_same_write(NodeId first, NodeId second) const {
    const effects::Write& write = graph_.write_at(first);
    if (first == second) return true;
    // Two `python!` blocks have no more in common than their name.
    return node(first).name == node(second).name && write.target == graph_.write_at(second).target &&
           (write.builtin != nullptr || !write.target.empty());
  }

  void check_recovery(const Repetition& recovery) {
    const NodeId value = recovery.parts.front();
    const NodeId handler = recovery.parts.back();
    if (facts_.writes(handler).empty() || !facts_.sequel(value)) return;
    for (const auto [second, is_in_tool] : facts_.writes(handler)) {
      for (const Facts::Reached& first : facts_.writes(value)) {
        if (!is_same_write(first.write, second)) continue;
        const Span earlier = step_to(value, first.write);
        // A handler that logs to the file that the failed work logs to repeats nothing.
        const effects::Write& write = graph_.write_at(second);
        if (write.leaves_evidence() && !write.target.empty() && !is_in_tool &&
            program_.sources.text(earlier) != program_.sources.text(step_to(handler, second))) {
          break;
        }
        warn(handler, second, "twice")
            .also(earlier, "this may have made it before it failed")
            .help("recover only the steps before the write, and make the write once, afterwards");
        return;
      }
    }
  }

  void check_race(const Repetition& race) {
    std::vector<NodeId> writers;
    std::ranges::copy_if(race.parts, std::back_inserter(writers),
                         [&](NodeId racer) { return !facts_.writes(racer).empty(); });
    if (writers.empty() || (writers.size() == 1 && race.parts.size() > 1)) return;
    const auto write_of = [&](NodeId racer) { return facts_.writes(racer).front().write; };
    Diagnostic& diagnostic = warn(writers.back(), write_of(writers.back()), "by a racer that loses")
                                 .help(
                                     "a cancelled racer keeps the writes that it has begun; race only the "
                                     "reads, and write the winner's result afterwards");
    if (writers.size() > 1)
      diagnostic.also(step_to(writers.front(), write_of(writers.front())), "this racer writes too");
  }

  const CheckedProgram& program_;
  Diagnostics& diagnostics_;
  const effects::Graph& graph_;
  Facts facts_;
};

}  // namespace

void check_effects(Context& context) {
  const effects::Graph graph = effects::build_graph(context.program, context.catalog);
  const auto makes_a_claim = [](const effects::Tool& tool) { return tool.effect || tool.reconciler; };
  // The facts take longer than the graph, and many programs have no rule that needs them.
  if (graph.repetitions.empty() && std::ranges::none_of(graph.tools, makes_a_claim)) return;
  EffectRules(context, graph).run();
}

}  // namespace nexa::check
