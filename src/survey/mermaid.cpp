#include "survey/mermaid.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "check/effects/graph.h"
#include "support/text.h"
#include "support/unicode.h"
#include "survey/parts.h"
#include "syntax/token.h"

namespace nexa::survey {
namespace {

using Kind = Part::Kind;

struct Shape {
  std::string_view noun;
  std::string_view opening;
  std::string_view closing;
};

// Indexed by Part::Kind. The later kinds are not drawn.
constexpr auto shapes = std::to_array<Shape>({{"flow", "[", "]"},
                                              {"fn", "(", ")"},
                                              {"tool", "{{", "}}"},
                                              {"tool", "{{", "}}"},
                                              {"MCP", "{{", "}}"},
                                              {"agent", "([", "])"},
                                              {"job", "[[", "]]"},
                                              {"route", "[/", "/]"},
                                              {"top level", "[", "]"}});

// Both are indexed by their enums.
constexpr auto write_classes = std::to_array<std::string_view>(
    {"write", "write, reconciled", "idempotent write", "write, exactly once"});
constexpr auto approvals =
    std::to_array<std::string_view>({"", "<br/>may need approval", "<br/>needs approval"});

bool is_letter_or_digit(std::string_view text, std::size_t offset) {
  return offset < text.size() && text[offset] != '_' && is_word_byte(text[offset]);
}

// Even inside quotes Mermaid reads HTML, Markdown, links, icons, formulas and `direction TB`. So all but the
// plainest characters are written by their number.
std::string as_text(const std::string& raw) {
  const std::string text = escape_controls(repair_utf8(raw));
  std::string escaped;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t start = offset;
    const char32_t point = next_code_point(text, offset);
    const std::string_view before = std::string_view{text}.substr(0, start);
    const bool is_inside_word =
        start > 0 && is_letter_or_digit(text, start - 1) && is_letter_or_digit(text, offset);
    const bool is_plain = (point < 0x80 && is_letter_or_digit(text, start)) || point == '/' ||
                          ((point == '_' || point == '-') && is_inside_word) ||
                          (point == '.' && is_inside_word && !before.ends_with("www")) ||
                          (point == ' ' && before.find(' ') == std::string_view::npos && text[offset] == '/');
    escaped +=
        is_plain ? std::string(1, text[start]) : fmt::format("#{};", static_cast<std::uint32_t>(point));
  }
  return escaped;
}

struct ToolFacts {
  // Of the write that is hardest to recover. Nothing if it makes none.
  std::optional<Recovery> recovery;
  Approval approval = Approval::None;

  void add(Recovery other) { recovery = std::min(recovery.value_or(other), other); }
};

class Chart {
 public:
  Chart(const CheckedProgram& program, const Catalog& catalog)
      : catalog_{catalog}, parts_{find_parts(program)} {
    const check::effects::Graph graph = check::effects::build_graph(program, catalog);
    for (const check::effects::Tool& tool : graph.tools) {
      const check::effects::Node& node = graph.nodes[tool.node];
      Approval& approval = tools_[node.name].approval;
      approval = std::max(approval, node.approval);
    }
    for (const EffectsOf& entry : list_effects(program, catalog)) {
      if (entry.kind != "tool") continue;
      for (const ReachedWrite& write : entry.writes) tools_[entry.name].add(write.recovery);
    }
    choose_parts();
  }

  std::string draw() {
    std::string nodes;
    std::string edges;
    for (std::size_t index = 0; index < parts_.all.size(); ++index) {
      if (!is_shown_[index]) continue;
      nodes += draw_node(index);
      for (const std::size_t used : parts_.all[index].uses) {
        if (is_shown_[used]) edges += fmt::format("  n{} --> n{}\n", index, used);
      }
    }
    for (const auto& [sender, receiver] : parts_.handovers)
      edges += fmt::format("  n{} -.-> n{}\n", sender, receiver);
    if (!writers_.empty())
      edges += fmt::format("  classDef writes stroke:#c2410c,stroke-width:2px\n  class {} writes\n",
                           join(writers_, ","));
    return "flowchart LR\n" + nodes + edges;
  }

 private:
  // A function, or the top level, is only shown if it leads to something that is.
  void choose_parts() {
    std::vector<std::vector<std::size_t>> users(parts_.all.size());
    std::vector<std::size_t> pending;
    for (std::size_t index = 0; index < parts_.all.size(); ++index) {
      const Kind kind = parts_.all[index].kind;
      if (kind > Kind::TopLevel) continue;
      if (kind != Kind::Function && kind != Kind::TopLevel) pending.push_back(index);
      for (const std::size_t used : parts_.all[index].uses) users[used].push_back(index);
    }
    is_shown_.resize(parts_.all.size());
    while (!pending.empty()) {
      const std::size_t index = pending.back();
      pending.pop_back();
      if (!is_shown_[index]) pending.insert(pending.end(), users[index].begin(), users[index].end());
      is_shown_[index] = true;
    }
  }

  std::string draw_node(std::size_t index) {
    const Part& part = parts_.all[index];
    const Shape& shape = shapes.at(static_cast<std::size_t>(part.kind));
    std::string label{trim(fmt::format("{} {}", shape.noun, as_text(part.name)))};
    if (const std::optional<ToolFacts> tool = facts_of(part)) {
      label += fmt::format(
          "<br/>{}{}", tool->recovery ? write_classes.at(static_cast<std::size_t>(*tool->recovery)) : "read",
          approvals.at(static_cast<std::size_t>(tool->approval)));
      if (tool->recovery) writers_.push_back(fmt::format("n{}", index));
    }
    return fmt::format("  n{}{}\"{}\"{}\n", index, shape.opening, label, shape.closing);
  }

  std::optional<ToolFacts> facts_of(const Part& part) {
    if (part.kind == Kind::Tool) return tools_[part.name];
    if (part.kind == Kind::McpServer) return ToolFacts{Recovery::Operator, Approval::Always};
    if (part.kind != Kind::LibraryTool) return std::nullopt;
    std::vector<const Declaration*> builtins = declarations_under(catalog_, part.name);
    if (const Declaration* named = find_builtin_tool(catalog_, part.name)) builtins.push_back(named);
    ToolFacts facts;
    for (const Declaration* builtin : builtins) {
      if (builtin->effect == EffectClass::KeyedWrite) facts.add(Recovery::Keyed);
      if (builtin->effect == EffectClass::Write)
        facts.add(builtin->leaves_evidence ? Recovery::ExactlyOnce : Recovery::Operator);
    }
    return facts;
  }

  const Catalog& catalog_;
  Parts parts_;
  std::unordered_map<std::string_view, ToolFacts> tools_;
  std::vector<bool> is_shown_;
  std::vector<std::string> writers_;
};

}  // namespace

std::string draw_mermaid(const CheckedProgram& program, const Catalog& catalog) {
  return Chart{program, catalog}.draw();
}

}  // namespace nexa::survey
