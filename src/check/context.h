#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "check/program.h"
#include "support/nearest_name.h"
#include "syntax/parse.h"
#include "syntax/walk.h"

// What the passes of the checker share.
namespace nexa::check {

using binding::Declared;
using binding::DeclaredKind;

// The code of one declaration, or that of all places where a run can start.
struct Unit {
  // Errors if something reaches the unit, and otherwise warnings.
  Diagnostics findings;
  std::vector<Unit*> references;
  bool is_reached = false;
  // Code other than a hook, a test or itself refers to it.
  bool is_claimed = false;
};

struct Context {
  Context(CheckedProgram& checked, const CheckOptions& check_options, const Catalog& builtins)
      : program(checked), options(check_options), catalog(builtins), syntax{.arena = checked.arena} {}

  CheckedProgram& program;
  const CheckOptions& options;
  const Catalog& catalog;
  ParseContext syntax;
  // Included files come before their includers.
  std::vector<ast::File> files;
  bool has_syntax_errors = false;

  // The one namespace of declarations.
  std::unordered_map<std::string_view, Declared> declared;
  // Those with a known type.
  std::vector<const ast::Impl*> impls;
  // For each bare variant name, what it means; nothing if several enums have it.
  std::unordered_map<std::string_view, std::optional<binding::Variant>> bare_variants;
  // For each enum and agent, its variants or functions by name.
  std::vector<std::unordered_map<std::string_view, std::uint32_t>> variants;
  std::vector<std::unordered_map<std::string_view, std::uint32_t>> agent_functions;

  Unit roots;
  // Indexed by DeclaredKind, then like the program's lists.
  std::array<std::vector<Unit>, static_cast<std::size_t>(DeclaredKind::Job) + 1> units;

  Unit& unit(Declared declaration) {
    return units.at(static_cast<std::size_t>(declaration.kind))[declaration.index];
  }
  Diagnostics& diagnostics() { return program.diagnostics; }

  std::optional<Declared> find(std::string_view name) const;
  std::optional<std::uint32_t> find(std::string_view name, DeclaredKind kind) const;
  // The job `Mail`, for a function such as `Mail_enqueue`.
  std::optional<Declared> job_behind(std::string_view function) const;

  // Whether text that could not be parsed mentions the name, so that no more should be said about it.
  bool is_in_doubt(std::string_view name) const { return syntax.skipped_names.contains(name); }

  // Looking for a near name takes time in proportion to the program, so only so many findings get one.
  bool may_suggest() { return suggestions_++ < 2 * max_diagnostics; }
  std::optional<std::string_view> nearest_declared(std::string_view name,
                                                   std::initializer_list<DeclaredKind> kinds);

 private:
  std::size_t suggestions_ = 0;
};

// The passes, in order. `load` is false if the program is too broken for the others to say anything true.
bool load(Context& context, std::string_view path, const SourceReader& reader);
void declare(Context& context);
void resolve(Context& context);
void check_agents(Context& context, const SourceReader& reader);
void follow_references(Context& context);
void check_tools(Context& context);
void check_jobs(Context& context);
void check_effects(Context& context);
void check_jumps(Context& context);
void lint(Context& context);
void check_habits(Context& context);
void check_harness(Context& context);

// Visits all code in effect, once.
void walk_program(const Context& context, ast::Walker& walker);

// The index, if the binding is a declaration of that kind.
std::optional<std::uint32_t> declared_index(const Binding& bound, DeclaredKind kind);

bool is_snapshot_call(const CheckedProgram& program, const ast::Expr& expr);

// What a setting says, if it is a literal or a symbol. `"true"` and `"30"` mean `true` and `30`. Each takes
// null.
std::optional<std::string_view> setting_text(const CheckedProgram& program, const ast::Expr* value);
std::optional<std::int64_t> setting_integer(const ast::Expr* value);
std::optional<bool> setting_flag(const ast::Expr* value);

}  // namespace nexa::check
