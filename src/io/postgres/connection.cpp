#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>

#include "io/postgres.h"
#include "io/postgres/library.h"

namespace nexa::io::postgres {
namespace {

// The protocol counts parameters in 16 bits, and the server takes no value of 1 GiB.
constexpr std::size_t most_parameters = 65'535;
constexpr int milliseconds_between_looks = 100;
constexpr std::size_t longest_value = (std::size_t{1} << 30) - 1024;

// libpq goes on with guesses on further lines.
std::string first_line(std::string_view message) {
  return std::string{message.substr(0, message.find('\n'))};
}

std::string field(const PGresult* result, int code) {
  const char* text = pq().resultErrorField(result, code);
  return text != nullptr ? text : "";
}

void refuse_nul(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error(Fate::NotSent, "PostgreSQL text cannot hold a NUL character");
  }
}

bool is_readable(int socket) {
  pollfd waited{.fd = socket, .events = POLLIN, .revents = 0};
  return ::poll(&waited, 1, 0) > 0;
}

}  // namespace

Connection::Connection(const std::string& url) {
  check_url(url);
  // The URL overrides what stands before it. With these, a peer that has vanished is noticed in half a
  // minute.
  const std::array<const char*, 9> names{"fallback_application_name",
                                         "connect_timeout",
                                         "keepalives_idle",
                                         "keepalives_interval",
                                         "keepalives_count",
                                         "tcp_user_timeout",
                                         "dbname",
                                         "client_encoding",
                                         nullptr};
  const std::array<const char*, 9> values{"nexa",  "10",        "15",   "5",    "3",
                                          "30000", url.c_str(), "UTF8", nullptr};
  connection_.reset(pq().connectdbParams(names.data(), values.data(), 1), pq().finish);
  if (pq().status(connection_.get()) != CONNECTION_OK) {
    throw Error(Fate::NotSent, first_line(pq().errorMessage(connection_.get())));
  }
  pq().setnonblocking(connection_.get(), 1);
  pq().setNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  canceller_.reset(pq().getCancel(connection_.get()), pq().freeCancel);
  socket_ = ::fcntl(pq().socket(connection_.get()), F_DUPFD_CLOEXEC, 0);
  if (socket_ < 0) throw Error(Fate::NotSent, "cannot connect to PostgreSQL: too many files are open");
}

Connection::~Connection() {
  ::close(socket_);
}

Result Connection::execute(const std::string& sql, const std::vector<Parameter>& parameters, Format results) {
  return finish_sending(send(sql, parameters, results));
}

Result Connection::execute_by_row(const std::string& sql, const std::vector<Parameter>& parameters,
                                  const RowReader& read) {
  const int was_queued = send(sql, parameters, Format::Text);
  pq().setSingleRowMode(connection_.get());
  return finish_sending(was_queued, [&](const Result& row) {
    give_up_if_due();
    try {
      read(row);
    } catch (...) {
      has_ended_ = true;
      hang_up();
      throw;
    }
  });
}

int Connection::send(const std::string& sql, const std::vector<Parameter>& parameters, Format results) {
  refuse_nul(sql);
  if (parameters.size() > most_parameters) {
    throw Error(Fate::NotSent, fmt::format("a statement takes at most {} parameters", most_parameters));
  }
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
  std::size_t total = 0;
  for (const auto& [value, type, format] : parameters) {
    if (value && format == Format::Text) refuse_nul(*value);
    total += value ? value->size() : 0;
    if (total > longest_value)
      throw Error(Fate::NotSent, "PostgreSQL takes less than 1 GiB in one statement");
    types.push_back(type);
    values.push_back(value ? value->c_str() : nullptr);
    lengths.push_back(value ? static_cast<int>(value->size()) : 0);
    formats.push_back(static_cast<int>(format));
  }
  require_open();
  return pq().sendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(types.size()), types.data(),
                              values.data(), lengths.data(), formats.data(), static_cast<int>(results));
}

Result Connection::execute_script(const std::string& sql) {
  refuse_nul(sql);
  require_open();
  return finish_sending(pq().sendQuery(connection_.get(), sql.c_str()));
}

Result Connection::finish_sending(int was_queued, const RowReader& read) {
  PGconn* connection = connection_.get();
  std::string reason;
  std::string sqlstate;
  const auto check = [&](bool is_well) {
    if (is_well) return;
    end(Fate::Unknown, reason.empty() ? first_line(pq().errorMessage(connection)) : reason, sqlstate);
  };

  check(was_queued != 0);
  for (int unsent = pq().flush(connection); unsent != 0; unsent = pq().flush(connection)) {
    check(unsent > 0);
    wait_for_server(true);
    check(pq().consumeInput(connection) != 0);
  }
  Result last;
  while (true) {
    while (pq().isBusy(connection) != 0) {
      wait_for_server(false);
      check(pq().consumeInput(connection) != 0);
    }
    PGresult* next = pq().getResult(connection);
    if (next == nullptr) break;
    last = Result(next);
    const ExecStatusType status = pq().resultStatus(next);
    if (status == PGRES_SINGLE_TUPLE) read(last);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      end(Fate::Unknown, "COPY to or from the client is not supported");
    }
    if (status == PGRES_FATAL_ERROR && reason.empty()) {
      reason = field(next, PG_DIAG_MESSAGE_PRIMARY);
      sqlstate = field(next, PG_DIAG_SQLSTATE);
      // A session that is ended, as by a shutdown, may have committed first.
      check(field(next, PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR");
    }
  }
  check(pq().status(connection) == CONNECTION_OK);
  if (!sqlstate.empty()) throw Error(Fate::Refused, reason, sqlstate);
  return last;
}

void Connection::wait_for_server(bool wants_to_write) {
  pollfd waited{.fd = socket_, .events = POLLIN, .revents = 0};
  if (wants_to_write) waited.events |= POLLOUT;
  const auto since = std::chrono::steady_clock::now();
  while (!patience_ || std::chrono::steady_clock::now() - since < *patience_) {
    const int ready = ::poll(&waited, 1, milliseconds_between_looks);
    if (ready > 0) return;
    if (ready < 0 && errno != EINTR) break;
    give_up_if_due();
  }
  end(Fate::Unknown, "the PostgreSQL server did not answer in time");
}

// A server that is busy or waits for a lock would not notice the hang-up alone.
void Connection::give_up_if_due() {
  if (!is_due_ || !is_due_()) return;
  cancel();
  end(Fate::Unknown, "the statement was given up");
}

void Connection::end(Fate fate, const std::string& reason, std::string sqlstate) {
  has_ended_ = true;
  hang_up();
  throw Error(fate, reason, std::move(sqlstate));
}

void Connection::require_open() {
  if (!is_open()) end(Fate::NotSent, "the connection to PostgreSQL has ended");
}

void Connection::cancel() const {
  std::array<char, 256> ignored{};
  pq().cancel(canceller_.get(), ignored.data(), ignored.size());
}

void Connection::hang_up() const {
  ::shutdown(socket_, SHUT_RDWR);
}

bool Connection::is_open() {
  // A server that is shutting down sends a last message first, so one read may not reach the end.
  while (!has_ended_ && is_readable(socket_)) {
    has_ended_ = pq().consumeInput(connection_.get()) == 0;
  }
  return !has_ended_;
}

TransactionStatus Connection::transaction_status() const {
  switch (has_ended_ ? PQTRANS_UNKNOWN : pq().transactionStatus(connection_.get())) {
    case PQTRANS_IDLE: return TransactionStatus::None;
    case PQTRANS_ACTIVE:
    case PQTRANS_INTRANS: return TransactionStatus::Open;
    case PQTRANS_INERROR: return TransactionStatus::Failed;
    default: return TransactionStatus::Disconnected;
  }
}

std::vector<Notification> Connection::take_notifications() {
  is_open();
  std::vector<Notification> taken;
  while (PGnotify* next = pq().notifies(connection_.get())) {
    taken.push_back({next->relname, next->extra});
    pq().freemem(next);
  }
  return taken;
}

}  // namespace nexa::io::postgres
