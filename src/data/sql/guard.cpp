#include "data/sql/guard.h"

#include <algorithm>
#include <span>

#include "support/text.h"
#include "value/error.h"

namespace nexa::data {
namespace {

using Kind = SqlToken::Kind;

constexpr std::string_view store_tables =
    "nexa_store nexa_runs nexa_journal nexa_bodies nexa_sources nexa_messages nexa_once_keys nexa_owners "
    "nexa_records";

// Of all that PostgreSQL calls `pg_...`, these only describe the schema.
constexpr std::string_view harmless_catalogs =
    "pg_catalog pg_tables pg_views pg_indexes pg_class pg_attribute pg_attrdef pg_namespace pg_type pg_enum "
    "pg_index pg_constraint pg_description pg_typeof pg_size_pretty pg_relation_size pg_table_size "
    "pg_total_relation_size pg_get_constraintdef pg_get_indexdef pg_get_viewdef pg_get_expr "
    "pg_table_is_visible";

// Each reaches files or other servers, changes the session, or runs SQL that it is given as text.
constexpr std::string_view postgres_escapes =
    "set_config ts_stat ts_rewrite connectby xpath_table lowrite loread lo_import lo_export lo_create "
    "lo_creat "
    "lo_unlink lo_open lo_get lo_put lo_from_bytea lo_truncate lo_truncate64";
constexpr std::string_view sqlite_escapes =
    "load_extension fts3_tokenizer readfile writefile pragma_optimize";

std::string name_in(const SqlToken& token, Engine engine) {
  // SQLite takes a string where it expects a name.
  const bool may_be_name = token.kind == Kind::Word || token.kind == Kind::QuotedName ||
                           (token.kind == Kind::String && engine == Engine::Sqlite);
  return may_be_name ? to_lower(token.content()) : std::string{};
}

bool is_among(std::string_view name, std::string_view names) {
  return SqlToken{.source = name}.is(names);
}

bool is_escape(const std::string& name, Engine engine) {
  if (engine == Engine::Sqlite) return is_among(name, sqlite_escapes);
  if (name.starts_with("pg_")) return !is_among(name, harmless_catalogs);
  return is_among(name, postgres_escapes) || name.starts_with("dblink") || name.starts_with("crosstab") ||
         name.find("_to_xml") != std::string::npos;
}

bool has_allowed_verb(std::span<const SqlToken> tokens) {
  const auto is_at = [&](std::size_t index, std::string_view words) {
    return index < tokens.size() && tokens[index].is(words);
  };
  if (is_at(0, "explain")) {
    while (is_at(0, "explain query plan analyze verbose")) tokens = tokens.subspan(1);
    return is_at(0, "select with values table");
  }
  if (is_at(0, "pragma")) return is_at(1, describing_pragmas);
  if (is_at(0, "create alter drop")) return is_at(1, "table index unique view");
  return is_at(0, "select with values table ( insert update delete replace merge truncate");
}

// `U&"..."` can spell any name. A string that goes on after a line break keeps the escapes of its first part.
bool is_disguise(const SqlToken& token, const SqlToken& next) {
  return (token.is("u") && next.is("&")) || (token.kind == Kind::String && next.kind == Kind::String);
}

}  // namespace

std::string find_runtime_table(const std::vector<SqlToken>& tokens, Engine engine) {
  for (const SqlToken& token : tokens) {
    if (token.source.size() < std::string_view{"nexa_"}.size()) continue;
    std::string name = name_in(token, engine);
    if (name == "_nexa_effects" || (engine == Engine::Postgres && is_among(name, store_tables))) return name;
  }
  return {};
}

void guard_models_statement(const std::vector<SqlToken>& tokens, Engine engine) {
  if (!has_allowed_verb(tokens)) {
    raise(kinds::permission,
          "a model may run only statements about rows, tables, indexes and views, not this {}",
          to_upper(tokens.front().source));
  }
  if (const std::string table = find_runtime_table(tokens, engine); !table.empty()) {
    raise(kinds::permission, "a model may not use `{}`, which belongs to the runtime", table);
  }
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::string name = name_in(tokens[index], engine);
    if (is_escape(name, engine)) raise(kinds::permission, "a model may not use `{}`", name);
    if (engine == Engine::Postgres && index > 0 && is_disguise(tokens[index - 1], tokens[index])) {
      raise(kinds::permission, "a model must write each name and string plainly, in one piece");
    }
  }
}

}  // namespace nexa::data
