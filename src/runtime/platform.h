#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "config/configuration.h"
#include "data/databases.h"
#include "io/event_loop.h"
#include "io/http.h"
#include "io/process.h"
#include "journal/store.h"
#include "run/trace.h"

namespace nexa::runtime {

// What a Runtime stands on. The simulator has one of its own.
class Platform {
 public:
  virtual ~Platform() = default;

  virtual io::Loop& loop() = 0;
  virtual io::HttpClient& http() = 0;
  virtual io::Processes& processes() = 0;
  virtual const config::Environment& environment() const = 0;
  // Absolute.
  virtual const std::string& working_folder() const = 0;
  virtual std::string user_name() const = 0;
  // Null if programs cannot use `db` and `kv` here.
  virtual data::Databases* databases() { return nullptr; }
  // Null if nobody wants any.
  virtual run::SpanSink* spans() { return nullptr; }

  // Makes the store if there is none yet.
  virtual journal::Store& store() = 0;
  virtual bool has_store() const = 0;
  // Empty if the store is in no file.
  virtual std::string store_path() const { return {}; }
};

// The account that this process runs under.
std::string local_user_name();

// `location` is the path of a SQLite file, or a PostgreSQL URL.
std::unique_ptr<journal::Store> open_store(const std::string& location, io::EventLoop& loop,
                                           const config::Environment& environment);
// A database counts as a store even before its tables are made.
bool store_exists(const std::string& location);
// Empty for a URL.
std::string file_of_store(const std::string& location);
// Without a URL's password.
std::string show_store(const std::string& location);

// This machine, with this process's environment and working folder.
class LocalPlatform final : public Platform {
 public:
  // Without a path or URL, the store is NEXA_STORE, or else `.nexa/store.sqlite3`.
  explicit LocalPlatform(std::string store_location = {});

  io::EventLoop& loop() override { return loop_; }
  io::HttpClient& http() override { return *http_; }
  io::Processes& processes() override { return *processes_; }
  const config::Environment& environment() const override { return environment_; }
  const std::string& working_folder() const override { return working_folder_; }
  std::string user_name() const override { return local_user_name(); }
  data::Databases* databases() override { return &databases_; }
  run::SpanSink* spans() override;
  journal::Store& store() override;
  bool has_store() const override;
  std::string store_path() const override { return file_of_store(store_location_); }
  std::string shown_store() const { return show_store(store_location_); }

  // From now on, runs are kept only for as long as this object lasts.
  void keep_store_in_memory() { store_ = journal::open_memory_store(); }

 private:
  io::EventLoop loop_;
  std::unique_ptr<io::HttpClient> http_;
  std::unique_ptr<io::Processes> processes_;
  data::Databases databases_{loop_};
  config::Environment environment_;
  std::string working_folder_;
  std::string store_location_;
  // Null until it is first needed.
  std::unique_ptr<journal::Store> store_;
  // Nothing until it is first asked for.
  std::optional<std::unique_ptr<run::SpanSink>> spans_;
};

}  // namespace nexa::runtime
