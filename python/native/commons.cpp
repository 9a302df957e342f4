#include "commons.h"

#include "io/curl_client.h"
#include "runtime/library.h"
#include "runtime/otlp/exporter.h"
#include "value/json.h"

namespace nexa::native {
namespace {

constexpr std::size_t most_programs_kept = 64;

}  // namespace

Commons::Commons(io::EventLoop& loop)
    : loop_{loop}, http_{io::make_http_client(loop)}, processes_{io::make_processes(loop)} {
  runtime::add_all_builtins(library_);
}

std::shared_ptr<journal::Store> Commons::store(const std::string& location,
                                               const config::Environment& environment) {
  if (!runtime::store_exists(location)) {
    latest_store_.reset();
    stores_.erase(location);
  }
  std::erase_if(stores_, [](const auto& known) { return known.second.expired(); });
  std::shared_ptr<journal::Store> store = stores_[location].lock();
  if (!store) store = runtime::open_store(location, loop_, environment);
  stores_[location] = store;
  latest_store_ = store;
  return store;
}

run::SpanSink* Commons::spans(const config::Environment& environment) {
  if (!spans_) spans_ = runtime::otlp::make_exporter(environment, loop_, *http_);
  return spans_.get();
}

std::shared_ptr<const runtime::Program> Commons::program(const Value& sources, const Value& inputs,
                                                         const std::string& working_folder) {
  std::string key = to_json(make_list({sources, inputs, working_folder}));
  if (const auto known = programs_.find(key); known != programs_.end()) return known->second;

  std::vector<journal::StoredFile> files;
  for (const Value& file : sources.items())
    files.push_back({std::string{member_text(file, "path")}, std::string{member_text(file, "text")}});
  CheckOptions options{.harness = HarnessMode::Off};
  for (const Value& name : inputs.items()) options.inputs.emplace_back(name.text());
  const std::string path = runtime::shorten_path(files.at(0).path, working_folder);
  auto program = std::make_shared<const runtime::Program>(
      path, options, library_, runtime::StoredReader{working_folder, std::move(files)});
  if (programs_.size() == most_programs_kept) programs_.clear();
  return programs_.emplace(std::move(key), std::move(program)).first->second;
}

journal::Store& ChannelPlatform::store() {
  const std::string& location = surroundings_.store_path;
  if (!store_)
    store_ = location.empty() ? journal::open_memory_store() : commons_.store(location, environment());
  return *store_;
}

bool ChannelPlatform::has_store() const {
  return store_ != nullptr || runtime::store_exists(surroundings_.store_path);
}

}  // namespace nexa::native
