#pragma once

#include <map>
#include <memory>
#include <string>

#include "runtime/runtime.h"

namespace nexa::native {

// What all channels share.
class Commons {
 public:
  explicit Commons(io::EventLoop& loop);

  io::Loop& loop() { return loop_; }
  io::HttpClient& http() { return *http_; }
  io::Processes& processes() { return *processes_; }
  data::Databases& databases() { return databases_; }
  const vm::Library& library() const { return library_; }

  std::shared_ptr<journal::Store> store(const std::string& location, const config::Environment& environment);
  // As the first environment that names a collector has it. Null until then.
  run::SpanSink* spans(const config::Environment& environment);
  // `sources` is a list of `{path, text}`, the main file first, and `inputs` a list of names.
  std::shared_ptr<const runtime::Program> program(const Value& sources, const Value& inputs,
                                                  const std::string& working_folder);

 private:
  io::EventLoop& loop_;
  std::unique_ptr<io::HttpClient> http_;
  std::unique_ptr<io::Processes> processes_;
  data::Databases databases_{loop_};
  vm::Library library_;
  std::map<std::string, std::shared_ptr<const runtime::Program>> programs_;
  std::map<std::string, std::weak_ptr<journal::Store>> stores_;
  // Opening and closing a store for each call would cost more than the call.
  std::shared_ptr<journal::Store> latest_store_;
  std::unique_ptr<run::SpanSink> spans_;
};

// How the Python process stood when it opened a channel.
struct Surroundings {
  config::Environment environment;
  std::string working_folder;
  // A path or a URL. Empty for a store in memory.
  std::string store_path;
};

class ChannelPlatform final : public runtime::Platform {
 public:
  ChannelPlatform(Commons& commons, Surroundings surroundings)
      : commons_{commons}, surroundings_{std::move(surroundings)} {}

  io::Loop& loop() override { return commons_.loop(); }
  io::HttpClient& http() override { return commons_.http(); }
  io::Processes& processes() override { return commons_.processes(); }
  const config::Environment& environment() const override { return surroundings_.environment; }
  const std::string& working_folder() const override { return surroundings_.working_folder; }
  std::string user_name() const override { return runtime::local_user_name(); }
  data::Databases* databases() override { return &commons_.databases(); }
  run::SpanSink* spans() override { return commons_.spans(environment()); }
  journal::Store& store() override;
  bool has_store() const override;
  std::string store_path() const override { return runtime::file_of_store(surroundings_.store_path); }

 private:
  Commons& commons_;
  Surroundings surroundings_;
  // Null until it is first needed.
  std::shared_ptr<journal::Store> store_;
};

}  // namespace nexa::native
