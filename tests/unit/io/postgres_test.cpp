#include "io/postgres.h"

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <string>

#include "../../support/postgres_cluster.h"

namespace nexa::io::postgres {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("it did not fail");
}

TEST(Postgres, BindsParametersAndDescribesResults) {
  Connection connection{PostgresCluster::new_database()};
  connection.execute_script("CREATE TABLE t(n bigint PRIMARY KEY, s text); CREATE TABLE u()");
  const std::string text = "'); é" + std::string(3'000'000, 'x');
  EXPECT_EQ(connection.execute("INSERT INTO t VALUES ($1, $2), (2, $3)", {{"1"}, {text}, {}}).affected_rows(),
            2);

  const Result result = connection.execute("SELECT n, s AS name FROM t ORDER BY n");
  EXPECT_EQ(result.rows(), 2);
  EXPECT_EQ(result.column_name(1), "name");
  EXPECT_EQ(result.column_type(0), oid::int8);
  EXPECT_TRUE(result.value(0, 1) == text);
  EXPECT_EQ(result.value(1, 1), std::nullopt);
  EXPECT_EQ(
      connection.execute("SELECT $1", {{"\0\xFF"s, oid::bytea, Format::Binary}}, Format::Binary).value(0, 0),
      "\0\xFF"s);
  EXPECT_EQ(error_of([&] { connection.execute("SELECT $1", {{"a\0b"s}}); }).fate(), Fate::NotSent);

  connection.execute("BEGIN");
  EXPECT_EQ(connection.transaction_status(), TransactionStatus::Open);
  const Error duplicate = error_of([&] { connection.execute("INSERT INTO t VALUES (1)"); });
  EXPECT_EQ(duplicate.fate(), Fate::Refused);
  EXPECT_EQ(duplicate.sqlstate(), "23505");
  EXPECT_EQ(connection.transaction_status(), TransactionStatus::Failed);
  EXPECT_EQ(connection.execute("COMMIT").command_tag(), "ROLLBACK");

  connection.execute_script("LISTEN news; NOTIFY news, 'hello'");
  EXPECT_EQ(connection.take_notifications().at(0).payload, "hello");
}

TEST(Postgres, SaysWhetherAFailureCameBeforeOrAfterSending) {
  const std::string url = PostgresCluster::new_database();
  Connection killed{url};
  EXPECT_EQ(error_of([&] { killed.execute("SELECT pg_terminate_backend(pg_backend_pid())"); }).fate(),
            Fate::Unknown);
  EXPECT_EQ(error_of([&] { killed.execute("SELECT 1"); }).fate(), Fate::NotSent);

  Connection impatient{url};
  impatient.set_patience(10ms);
  EXPECT_EQ(error_of([&] { impatient.execute("SELECT pg_sleep(600)"); }).fate(), Fate::Unknown);

  Connection idle{url};
  PostgresCluster::stop();
  EXPECT_EQ(error_of([&] { idle.execute("SELECT 1"); }).fate(), Fate::NotSent);
  EXPECT_EQ(error_of([&] { Connection{url}.is_open(); }).fate(), Fate::NotSent);
  PostgresCluster::start();
  EXPECT_EQ(Connection{url}.execute("SELECT 1").value(0, 0), "1");
}

TEST(Postgres, ShowsNoPassword) {
  for (const char* password : {"hunter2", "hun?ter2", "hun:ter2", "%zhunter2"}) {
    EXPECT_EQ(without_password("postgres://me:"s + password + "@db:1/runs?sslmode=require"),
              "postgres://me@db:1/runs?sslmode=require");
  }
  for (const char* rest :
       {"me:a@b@db/runs", "me:a/b@db/runs", "me:a@b?c@db", "db/runs?password=a&b", "db?password=a@b"}) {
    EXPECT_EQ(without_password("postgres://"s + rest), "postgres://...");
  }
  EXPECT_EQ(without_password("postgres://db/runs?password=a&user=me"), "postgres://db/runs?user=me");
  EXPECT_EQ(without_password("postgres://db/runs?user=me&sslpassword=a"), "postgres://db/runs?user=me");
  EXPECT_EQ(without_password("postgres://db:1/runs?user=a@b"), "postgres://db:1/runs?user=a@b");
  EXPECT_EQ(without_password("postgres://me:x@db/runs?user=a@b"), "postgres://me@db/runs?user=a@b");

  const std::string url = PostgresCluster::new_database();
  for (const char* password : {"hunter2", "a@hunter2", "hunter2/a", "%zhunter2"}) {
    const std::string wrong = "postgres://nexa:"s + password + url.substr(url.find('@'));
    const std::string message = error_of([&] { Connection{wrong}.is_open(); }).what();
    EXPECT_EQ(message.find("hunter2"), std::string::npos) << message;
    EXPECT_NE(message.find("password"), std::string::npos) << message;
  }
}

}  // namespace
}  // namespace nexa::io::postgres
