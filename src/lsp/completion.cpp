#include <unordered_set>

#include "lsp/answers.h"
#include "lsp/surroundings.h"
#include "support/overloaded.h"
#include "support/text.h"
#include "support/unicode.h"
#include "syntax/type_names.h"

namespace nexa::lsp {
namespace {

// The protocol's CompletionItemKind.
enum class ItemKind : std::uint8_t {
  Method = 2,
  Function = 3,
  Field = 5,
  Variable = 6,
  Class = 7,
  Module = 9,
  Property = 10,
  Keyword = 14,
  EnumMember = 20,
};

constexpr std::string_view keywords =
    "Err None Ok Some after_step after_tool against and assert autoloop await before_step before_tool break "
    "catch "
    "catch_correction context_policy continue defer each else ensures errdefer fallback false finally fn for "
    "fork "
    "if in invariant is let loop match merge not null on_error or otherwise pass reflect requires restore "
    "return "
    "satisfies secrets semantic_if snapshot spawn template throw true try try_agent unharnessed until verify "
    "while "
    "with_context";
constexpr std::string_view declaring_keywords =
    "agent auth db enum flow impl implements include job kv protocol server struct test tool trait type uses";
constexpr std::string_view open_keywords =
    "Bool ChangeRequest Float Int Json Patch Repository String Unit acceptance as build capabilities context "
    "depends ensure environment goal implementation intent let model nexa on open program propose python "
    "requires "
    "resolve review runtime sandbox stage value";

ItemKind kind_of(const Symbol& symbol) {
  switch (symbol.kind) {
    case Symbol::Kind::Function:
    case Symbol::Kind::Tool: return ItemKind::Function;
    case Symbol::Kind::Method: return ItemKind::Method;
    case Symbol::Kind::Field: return ItemKind::Field;
    case Symbol::Kind::Variant: return ItemKind::EnumMember;
    case Symbol::Kind::Variable: return ItemKind::Variable;
    default: return ItemKind::Class;
  }
}

// The editor filters and ranks them. Of two with one name, the first hides the second.
class Items {
 public:
  explicit Items(const SourceSet& sources) : sources_(sources) {}

  void add(std::string_view label, ItemKind kind, std::string_view detail = {}, std::string_view help = {}) {
    if (!labels_.insert(label).second) return;
    Value item = make_map({{"label", label}, {"kind", static_cast<int>(kind)}});
    if (!detail.empty()) item.own_map().set("detail", detail);
    if (!help.empty()) item.own_map().set("documentation", help);
    items_.push_back(std::move(item));
  }

  void add_words(std::string_view words, ItemKind kind) {
    for (const std::string_view word : split(words, " ")) add(word, kind);
  }

  void add(std::string_view name, const Meaning& meaning) {
    std::visit(Overloaded{
                   [&](const Variable*) { add(name, ItemKind::Variable); },
                   [&](const Symbol* symbol) { add(name, kind_of(*symbol), line_of(*symbol)); },
                   [&](const Declaration* builtin) {
                     add(name, ItemKind::Function, signature_of(*builtin, false), builtin->help);
                   },
                   [&](BuiltinMethod method) {
                     add(name, ItemKind::Method, signature_of(*method.declaration, true),
                         method.declaration->help);
                   },
                   [&](const ErrorKind*) { add(name, ItemKind::Class, "error kind"); },
                   [&](Namespace) { add(name, ItemKind::Module); },
               },
               meaning);
  }

  Value take() { return make_list(std::move(items_)); }

 private:
  // From its name to the end of its header's line.
  std::string line_of(const Symbol& symbol) const {
    constexpr std::size_t longest_bytes = 200;
    const Span span = symbol.kind == Symbol::Kind::Variant ? symbol.span : symbol.name_span.to(symbol.header);
    std::string_view line = trim(cut(sources_.text(span).substr(0, longest_bytes), "\n").first);
    if (line.ends_with('{')) line.remove_suffix(1);
    return repair_utf8(std::string(trim(line)));
  }

  const SourceSet& sources_;
  std::unordered_set<std::string_view> labels_;
  std::vector<Value> items_;
};

void add_symbols(Items& items, const Analysis& analysis) {
  for (const Symbol& symbol : analysis.symbols) {
    if (symbol.kind != Symbol::Kind::Impl && symbol.kind != Symbol::Kind::Section)
      items.add(symbol.name, &symbol);
  }
}

void add_names(Items& items, const Analysis& analysis, const Site& site, const Word& word) {
  for (const Variable* variable : visible_variables(analysis, site)) {
    if (variable->span != word.span) items.add(variable->name, variable);
  }
  add_symbols(items, analysis);
  for (const Declaration* builtin : analysis.catalog.declarations()) {
    const auto [root, rest] = cut(builtin->name, ".");
    if (root.find('$') == std::string_view::npos)
      items.add(root, rest.empty() ? Meaning(builtin) : Namespace());
  }
  for (const ErrorKind* kind : all_error_kinds()) items.add(kind->name, kind);
  for (const std::string_view type : builtin_types()) items.add(type, ItemKind::Class);
  items.add_words(keywords, ItemKind::Keyword);
  if (site.scope == ast::top_level_scope) items.add_words(declaring_keywords, ItemKind::Keyword);
}

}  // namespace

Value complete(const Cursor& cursor) {
  const Analysis& analysis = cursor.analysis;
  const Word word = word_at(cursor);
  Items items(analysis.sources());
  if (analysis.is_open_program) {
    if (word.is_member) return items.take();
    add_symbols(items, analysis);
    items.add_words(open_keywords, ItemKind::Keyword);
    return items.take();
  }

  const Surroundings around = surroundings_of(cursor, word);
  if (around.is_prose) return items.take();
  const Site site = find_site(analysis, word.span.begin);
  if (word.is_member) {
    for (const Candidate& member : members_after(cursor, site, word)) items.add(member.name, member.meaning);
  } else if (!around.choices.empty()) {
    items.add_words(around.choices, ItemKind::EnumMember);
  } else if (!around.properties.empty()) {
    for (const check::OptionRule& rule : around.properties)
      items.add(rule.name, ItemKind::Property, rule.choices);
    if (around.properties.data() == check::agent_property_rules().data())
      items.add_words("context ensures fn let requires uses", ItemKind::Keyword);
    if (around.properties.data() == check::job_setting_rules().data())
      items.add_words("on_failure perform", ItemKind::Keyword);
  } else {
    add_names(items, analysis, site, word);
  }
  return items.take();
}

}  // namespace nexa::lsp
