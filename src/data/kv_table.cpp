#include "data/kv_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/results.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/floats.h"
#include "value/letters.h"

namespace nexa::data::kv {
namespace {

using Run = std::function<std::string(Connection&)>;

// A row that has not expired, in a statement whose first binding is the time.
constexpr std::string_view is_live = "(expires_at IS NULL OR expires_at > CAST($1 AS DOUBLE PRECISION))";
// It sorts after all that can follow a prefix, being U+10FFFF twice, which is no character.
constexpr std::string_view last_text = "\xF4\x8F\xBF\xBF\xF4\x8F\xBF\xBF";

bool is_postgres(const Connection& connection) {
  return connection.engine() == Engine::Postgres;
}

void create_table(Connection& connection) {
  connection.run(fmt::format(
      "CREATE TABLE IF NOT EXISTS _nexa_kv (key TEXT {} PRIMARY KEY, value TEXT, type TEXT, expires_at {})",
      is_postgres(connection) ? R"(COLLATE "C")" : "",
      is_postgres(connection) ? "DOUBLE PRECISION" : "REAL"));
  connection.run(
      "CREATE INDEX IF NOT EXISTS _nexa_kv_by_expiry ON _nexa_kv (expires_at) WHERE expires_at IS NOT NULL");
}

SharedOperation reading(Run run, std::string result_without_table) {
  return share({std::move(run), create_table, std::move(result_without_table)});
}

SharedOperation writing(Run run) {
  return share({std::move(run), create_table});
}

std::string to_json(bool flag) {
  return flag ? "true" : "false";
}

// Says whether the key is there, and shows `read` its columns.
bool select(Connection& connection, std::string_view columns, const std::string& key, double now,
            const std::function<void(const Row&)>& read = {}, std::string_view ending = {}) {
  bool is_found = false;
  connection.run(fmt::format("SELECT {} FROM _nexa_kv WHERE {} AND key = $2{}", columns, is_live, ending),
                 {now, key}, [&](const Row& row) {
                   if (read) read(row);
                   return is_found = true;
                 });
  return is_found;
}

void scan(Connection& connection, std::string_view columns, const std::string& prefix, double now,
          const std::function<void(const Row&)>& read) {
  connection.run(fmt::format("SELECT {} FROM _nexa_kv WHERE {} AND key >= $2 AND key < $3 ORDER BY key",
                             columns, is_live),
                 {now, prefix, prefix + std::string{last_text}}, [&](const Row& row) {
                   read(row);
                   return true;
                 });
}

std::string keys_under(Connection& connection, const std::string& prefix, double now) {
  RowList keys;
  scan(connection, "key", prefix, now, [&](const Row& row) { keys.add_first_column(row); });
  return std::move(keys).finish();
}

std::string rows_under(Connection& connection, const std::string& prefix, double now) {
  RowList rows;
  scan(connection, "key, value, type", prefix, now, [&](const Row& row) { rows.add(row); });
  return std::move(rows).finish();
}

// Each write that sets an expiry clears a few rows that have expired, so that they cannot pile up.
void sweep(Connection& connection, double now) {
  connection.run(fmt::format("DELETE FROM _nexa_kv WHERE key IN (SELECT key FROM _nexa_kv "
                             "WHERE expires_at <= CAST($1 AS DOUBLE PRECISION) LIMIT 8{})",
                             is_postgres(connection) ? " FOR UPDATE SKIP LOCKED" : ""),
                 {now});
}

void put(Connection& connection, const Item& item, double now) {
  if (item.type.empty()) {
    connection.run("DELETE FROM _nexa_kv WHERE key = $1", {item.key});
    return;
  }
  connection.run(
      "INSERT INTO _nexa_kv (key, value, type, expires_at) VALUES ($1, $2, $3, $4) ON CONFLICT (key) "
      "DO UPDATE SET value = excluded.value, type = excluded.type, expires_at = excluded.expires_at",
      {item.key, item.text, std::string{item.type}, item.ttl ? Binding{now + *item.ttl} : Binding{}});
  if (item.ttl) sweep(connection, now);
}

std::int64_t add(const std::string& key, const Row& row, std::int64_t amount) {
  const std::string_view text = trim(row.text(0));
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument || end != text.end()) {
    throw Failure{kinds::type,
                  fmt::format("`{}` holds no integer, but a value of type {}", key, row.text(1))};
  }
  if (error != std::errc{} || __builtin_add_overflow(number, amount, &number)) {
    throw Failure{kinds::overflow, fmt::format("`incr` counts in 64 bits, which `{}` would not fit", key)};
  }
  return number;
}

}  // namespace

SharedOperation get(std::string key, double now) {
  const auto run = [key = std::move(key), now](Connection& connection) {
    RowList rows;
    select(connection, "key, value, type", key, now, [&](const Row& row) { rows.add(row); });
    return std::move(rows).finish();
  };
  return reading(run, "[]");
}

SharedOperation has(std::string key, double now) {
  return reading([key = std::move(key),
                  now](Connection& connection) { return to_json(select(connection, "1", key, now)); },
                 "false");
}

SharedOperation ttl(std::string key, double now) {
  const auto run = [key = std::move(key), now](Connection& connection) {
    std::optional<double> left;
    select(connection, "expires_at - CAST($1 AS DOUBLE PRECISION)", key, now,
           [&](const Row& row) { left = floats::parse(row.text(0)); });
    return left ? fmt::format("{:.0f}", std::ceil(*left)) : "null";
  };
  return reading(run, "null");
}

SharedOperation list(std::string prefix, double now) {
  return reading([prefix = std::move(prefix),
                  now](Connection& connection) { return keys_under(connection, prefix, now); },
                 "[]");
}

SharedOperation search(std::vector<std::string> words, double now) {
  const auto run = [words = std::move(words), now](Connection& connection) {
    RowList rows;
    scan(connection, "key, value, type", "", now, [&](const Row& row) {
      const std::string text = letters::fold(repair_utf8(fmt::format("{} {}", row.text(0), row.text(1))));
      const auto occurs = [&](const std::string& word) { return text.find(word) != std::string::npos; };
      if (std::ranges::all_of(words, occurs)) rows.add(row);
    });
    return std::move(rows).finish();
  };
  return reading(run, "[]");
}

SharedOperation survey(std::string data_prefix, std::string context_prefix, double now) {
  const auto run = [data = std::move(data_prefix), contexts = std::move(context_prefix),
                    now](Connection& connection) {
    return fmt::format(R"({{"keys":{},"data":{},"contexts":{}}})", keys_under(connection, "", now),
                       rows_under(connection, data, now), rows_under(connection, contexts, now));
  };
  return reading(run, R"({"keys":[],"data":[],"contexts":[]})");
}

SharedOperation set(std::vector<Item> items, double now) {
  return writing([items = std::move(items), now](Connection& connection) {
    for (const Item& item : items) connection.lock(item.key);
    for (const Item& item : items) put(connection, item, now);
    return "true";
  });
}

SharedOperation set_if_absent(Item item, double now) {
  return writing([item = std::move(item), now](Connection& connection) {
    connection.lock(item.key);
    const bool is_absent = !select(connection, "1", item.key, now);
    if (is_absent) put(connection, item, now);
    return to_json(is_absent);
  });
}

SharedOperation increase(std::string key, std::int64_t amount, double now) {
  return writing([key = std::move(key), amount, now](Connection& connection) {
    connection.lock(key);
    std::int64_t sum = amount;
    // `flush` takes no key's lock, so the row is locked too.
    const bool is_there = select(
        connection, "value, type", key, now, [&](const Row& row) { sum = add(key, row, amount); },
        is_postgres(connection) ? " FOR UPDATE" : "");
    std::string text = std::to_string(sum);
    if (is_there) {
      connection.run("UPDATE _nexa_kv SET value = $1, type = 'int' WHERE key = $2", {text, key});
    } else {
      put(connection, {key, "int", text}, now);
    }
    return text;
  });
}

SharedOperation remove(std::string key, double now) {
  return writing([key = std::move(key), now](Connection& connection) {
    connection.lock(key);
    return to_json(
        connection.run(fmt::format("DELETE FROM _nexa_kv WHERE {} AND key = $2", is_live), {now, key}) > 0);
  });
}

SharedOperation expire(std::string key, double ttl, double now) {
  return writing([key = std::move(key), ttl, now](Connection& connection) {
    connection.lock(key);
    const std::int64_t changed =
        connection.run(fmt::format("UPDATE _nexa_kv SET expires_at = $3 WHERE {} AND key = $2", is_live),
                       {now, key, now + ttl});
    sweep(connection, now);
    return to_json(changed > 0);
  });
}

SharedOperation flush() {
  return writing([](Connection& connection) {
    connection.run("DELETE FROM _nexa_kv");
    return "true";
  });
}

}  // namespace nexa::data::kv
