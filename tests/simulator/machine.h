#pragma once

#include "runtime/runtime.h"

namespace nexa::simulator {

// The production Runtime, over whichever fakes are plugged in. It is kept from one history to the next,
// because a Runtime holds nothing of a run and takes long to make.
class Machine final : public runtime::Platform, private io::Processes {
 public:
  runtime::Runtime& runtime() { return runtime_; }

  void plug_in(io::Loop& loop, io::HttpClient& http, journal::Store& store) {
    loop_ = &loop;
    http_ = &http;
    store_ = &store;
  }

  std::shared_ptr<const runtime::Program> compile(std::string source) const {
    const std::string path = "/simulated.nx";
    return runtime_.load(path, {.harness = HarnessMode::Off},
                         runtime::StoredReader{working_folder_, {{path, std::move(source)}}});
  }

  io::Loop& loop() override { return *loop_; }
  io::HttpClient& http() override { return *http_; }
  io::Processes& processes() override { return *this; }
  const config::Environment& environment() const override { return environment_; }
  const std::string& working_folder() const override { return working_folder_; }
  std::string user_name() const override { return "clerk"; }
  journal::Store& store() override { return *store_; }
  bool has_store() const override { return true; }

 private:
  io::SpawnResult spawn(io::ProcessRequest /*request*/) override {
    return io::SpawnFailure{.message = "the simulated machine runs no commands"};
  }

  io::Loop* loop_ = nullptr;
  io::HttpClient* http_ = nullptr;
  journal::Store* store_ = nullptr;
  config::Environment environment_{{"NEXA_MODEL", "fake"}, {"BASE_URL", "http://model.test"}};
  std::string working_folder_ = "/";
  runtime::Runtime runtime_{*this};
};

}  // namespace nexa::simulator
