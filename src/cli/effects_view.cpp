#include "cli/effects_view.h"

#include <array>
#include <set>

#include "cli/format.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::cli {
namespace {

struct Wording {
  std::string_view id;
  std::string_view text;
};

// Indexed by Recovery and by Approval.
constexpr auto recoveries = std::to_array<Wording>({{"operator", "asks an operator"},
                                                    {"reconciled", "reconciled by "},
                                                    {"keyed", "runs again under its key"},
                                                    {"exactly_once", "happens exactly once"}});
constexpr auto approvals =
    std::to_array<Wording>({{"none", "none"}, {"conditional", "sometimes"}, {"always", "always"}});

const Wording& wording_of(Recovery recovery) {
  return recoveries.at(static_cast<std::size_t>(recovery));
}

const Wording& wording_of(Approval approval) {
  return approvals.at(static_cast<std::size_t>(approval));
}

std::string render_writes(const std::vector<ReachedWrite>& writes, const SourceSet& sources,
                          Palette palette) {
  Table table{{"  WRITE", "AT", "AFTER A CRASH", "APPROVAL", "THROUGH"}};
  for (const ReachedWrite& write : writes) {
    table.add({{fmt::format("  {}", write.name)},
               {format_location(sources.locate(write.span))},
               {fmt::format("{}{}", wording_of(write.recovery).text, write.reconciler),
                write.recovery == Recovery::Operator ? Style::Attention : Style::Good},
               {std::string{wording_of(write.approval).text}},
               {join(write.path, " > ")}});
  }
  // A path is of no use with its end cut off.
  return table.render(palette, std::string::npos);
}

std::string summarise(const std::vector<EffectsOf>& listing) {
  std::set<std::pair<std::uint32_t, std::string_view>> all;
  std::set<std::pair<std::uint32_t, std::string_view>> attended;
  for (const EffectsOf& entry : listing) {
    for (const ReachedWrite& write : entry.writes) {
      all.emplace(write.span.begin, write.name);
      if (write.recovery == Recovery::Operator) attended.emplace(write.span.begin, write.name);
    }
  }
  if (all.empty()) return "The program makes no writes.\n";
  const std::string total = count_of(std::ssize(all), "write");
  if (attended.empty()) return fmt::format("{}; none needs an operator after a crash.\n", total);
  return fmt::format(
      "{}; {} would need an operator after a crash.\n"
      "To do without one, make the write in a tool with `reconcile: f`, or with `effect: \"idempotent\"` if\n"
      "the service takes an idempotency key, or with `effect: \"read\"` if it changes nothing.\n",
      total, attended.size());
}

Value location_as_json(Span span, const SourceSet& sources) {
  const Location location = sources.locate(span);
  if (location.line == 0) return {};
  return make_map(
      {{"file", repair_utf8(location.file)}, {"line", location.line}, {"column", location.column}});
}

Value write_as_json(const ReachedWrite& write, const SourceSet& sources) {
  return make_map({{"name", write.name},
                   {"location", location_as_json(write.span, sources)},
                   {"path", make_list({write.path.begin(), write.path.end()})},
                   {"recovery", wording_of(write.recovery).id},
                   {"reconcile", write.reconciler.empty() ? Value{} : Value{write.reconciler}},
                   {"approval", wording_of(write.approval).id}});
}

}  // namespace

std::string render_effects(const std::vector<EffectsOf>& listing, const SourceSet& sources, Palette palette) {
  std::string text;
  std::string without_writes;
  for (const EffectsOf& entry : listing) {
    const std::string title{trim(fmt::format("{} {}", entry.kind, entry.name))};
    if (entry.writes.empty()) {
      without_writes += fmt::format("{}: no writes\n", palette(Style::Bold, title));
    } else {
      text +=
          fmt::format("{}\n{}\n", palette(Style::Bold, title), render_writes(entry.writes, sources, palette));
    }
  }
  return text + without_writes + (without_writes.empty() ? "" : "\n") + summarise(listing);
}

Value effects_as_json(const std::vector<EffectsOf>& listing, const SourceSet& sources) {
  std::vector<Value> entries;
  for (const EffectsOf& entry : listing) {
    std::vector<Value> writes;
    writes.reserve(entry.writes.size());
    for (const ReachedWrite& write : entry.writes) writes.push_back(write_as_json(write, sources));
    entries.push_back(make_map({{"kind", entry.kind},
                                {"name", entry.name},
                                {"location", location_as_json(entry.span, sources)},
                                {"writes", make_list(std::move(writes))}}));
  }
  return make_list(std::move(entries));
}

}  // namespace nexa::cli
