#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/loop.h"

struct pg_conn;
struct pg_result;
struct pg_cancel;

// A client of PostgreSQL, on libpq, which is loaded by the first connection.
namespace nexa::io::postgres {

// True for `postgres://...` and `postgresql://...`.
bool is_url(std::string_view text);
// Fit to show and to store, even if the URL is malformed.
std::string without_password(std::string_view url);
// Throws Error if it is malformed. A connection does this too.
void check_url(const std::string& url);

// What became of a statement that gave no result.
enum class Fate : std::uint8_t {
  NotSent,  // There was no connection to send it on.
  Refused,  // The server answered with an error, so the statement changed nothing.
  Unknown,  // It was sent, and the connection ended or was given up. It may have been committed.
};

// Its message never holds the URL's password.
class Error : public std::runtime_error {
 public:
  Error(Fate fate, const std::string& message, std::string sqlstate = {})
      : std::runtime_error(message), fate_(fate), sqlstate_(std::move(sqlstate)) {}

  Fate fate() const { return fate_; }
  // Five characters, such as `23505`. Empty if the server sent no error.
  const std::string& sqlstate() const { return sqlstate_; }

 private:
  Fate fate_;
  std::string sqlstate_;
};

// The numbers of the built-in types, which are the same on every server.
using Oid = unsigned int;
namespace oid {
constexpr Oid inferred = 0, boolean = 16, bytea = 17, int8 = 20, int2 = 21, int4 = 23, text = 25, json = 114,
              float4 = 700, float8 = 701, numeric = 1700, jsonb = 3802;
}

enum class Format : std::uint8_t { Text, Binary };

struct Parameter {
  // Nothing for NULL. In the text format it can hold no NUL.
  std::optional<std::string> value;
  Oid type = oid::inferred;
  Format format = Format::Text;
};

class Result {
 public:
  Result() = default;
  explicit Result(pg_result* owned);

  int rows() const;
  int columns() const;
  std::string_view column_name(int column) const;
  Oid column_type(int column) const;
  // Nothing for NULL. Lasts as long as the result.
  std::optional<std::string_view> value(int row, int column) const;
  // The rows that the statement changed or gave; 0 for one that does not count them.
  std::int64_t affected_rows() const;
  // Such as `INSERT 0 1`. A COMMIT of a failed transaction succeeds with `ROLLBACK`.
  std::string_view command_tag() const;

 private:
  std::shared_ptr<pg_result> result_;
};

enum class TransactionStatus : std::uint8_t { None, Open, Failed, Disconnected };

struct Notification {
  std::string channel;
  std::string payload;
};

// Its calls block, so make them in `Loop::offload` or on a thread of your own, from one thread at a time.
// They throw Error. A connection that has ended stays so: make another.
class Connection {
 public:
  // Gives up after 10 seconds, unless the URL sets `connect_timeout`. All text is UTF-8.
  explicit Connection(const std::string& url);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // One statement, with `$1`, `$2`... for its parameters.
  Result execute(const std::string& sql, const std::vector<Parameter>& parameters = {},
                 Format results = Format::Text);
  // The same in bounded memory: `read` gets a result for each row. If it throws, the connection ends.
  using RowReader = std::function<void(const Result&)>;
  Result execute_by_row(const std::string& sql, const std::vector<Parameter>& parameters,
                        const RowReader& read);
  // Any number of statements, in one transaction unless they say otherwise. Gives the last one's result.
  Result execute_script(const std::string& sql);

  // A statement fails, and the connection ends, if the server stays silent for so long. By default it waits.
  void set_patience(std::optional<Duration> patience) { patience_ = patience; }
  // `is_due` is asked ten times a second while a statement runs. If it holds, the connection ends.
  void give_up_when(std::function<bool()> is_due) { is_due_ = std::move(is_due); }
  // From any thread: asks the server to refuse the statement under way, if any. Blocks for a round trip.
  void cancel() const;
  // From any thread, without blocking: ends the connection, and so any call that waits on it.
  void hang_up() const;

  // Takes in what the server has sent, without waiting. False if the connection is seen to have ended.
  bool is_open();
  TransactionStatus transaction_status() const;
  // Those that have arrived since the last call. Does not wait.
  std::vector<Notification> take_notifications();
  // Readable when a notification may have arrived, or the connection has ended.
  int descriptor() const { return socket_; }

 private:
  int send(const std::string& sql, const std::vector<Parameter>& parameters, Format results);
  Result finish_sending(int was_queued, const RowReader& read = {});
  void give_up_if_due();
  void wait_for_server(bool wants_to_write);
  [[noreturn]] void end(Fate fate, const std::string& reason, std::string sqlstate = {});
  void require_open();

  std::shared_ptr<pg_conn> connection_;
  std::shared_ptr<pg_cancel> canceller_;
  // A duplicate of libpq's, so that it stays ours when libpq closes its own.
  int socket_ = -1;
  bool has_ended_ = false;
  std::optional<Duration> patience_;
  std::function<bool()> is_due_;
};

}  // namespace nexa::io::postgres
