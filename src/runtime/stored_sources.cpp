// How Runtime keeps a run's source in the store, and makes a program of it again.

#include <filesystem>
#include <utility>

#include "io/files.h"
#include "run/payload.h"
#include "runtime/invocation.h"
#include "runtime/runtime.h"
#include "value/json.h"
#include "value/portable.h"

namespace nexa::runtime {
namespace {

using journal::RunOrigin;

// Includes keep their places beside the main file.
void relocate(std::vector<journal::StoredFile>& files, const std::filesystem::path& folder) {
  const std::filesystem::path former = io::folder_of(files.at(0).path);
  if (std::filesystem::is_directory(former)) return;
  for (journal::StoredFile& file : files)
    file.path = (folder / std::filesystem::path{file.path}.lexically_relative(former)).lexically_normal();
}

std::vector<journal::StoredFile> as_shown(std::vector<journal::StoredFile> stored) {
  for (journal::StoredFile& file : stored) file.text = parse_json(file.text).text();
  return stored;
}

std::shared_ptr<const Program> runnable(std::shared_ptr<const Program> program) {
  if (!program->is_runnable()) throw RefusedProgram{std::move(program)};
  return program;
}

}  // namespace

Runtime::SharedFiles Runtime::shared_sources(const std::shared_ptr<const Program>& program) {
  const bool is_recent = recent_.program.lock() == program;
  if (is_recent && recent_.sources) return recent_.sources;
  auto sources = std::make_shared<const std::vector<journal::StoredFile>>(storable_sources(*program));
  if (is_recent) recent_.sources = sources;
  return sources;
}

std::shared_ptr<const Program> Runtime::load_for(const RunOrigin& origin,
                                                 const std::optional<std::string>& with_path,
                                                 const std::string& spare_folder) const {
  const CheckOptions options{.inputs = input_names(member(from_portable(origin.invocation), "call")),
                             .harness = HarnessMode::Off};
  if (with_path) return runnable(load(*with_path, options));

  const config::Configuration environment{platform_.environment()};
  run::Secrets secrets{environment};
  std::vector<journal::StoredFile> files = platform_.store().sources(origin.id);
  for (journal::StoredFile& file : files)
    file.text = parse_json(secrets.restore_json(std::move(file.text))).text();
  if (!spare_folder.empty()) relocate(files, spare_folder);

  StoredProgram wanted{std::move(files), origin.working_folder, options.inputs};
  if (wanted != last_stored_) {
    const std::string main_path = shorten_path(wanted.files.at(0).path, origin.working_folder);
    last_compiled_ = runnable(load(main_path, options, StoredReader{origin.working_folder, wanted.files}));
    last_stored_ = std::move(wanted);
  }
  return last_compiled_;
}

// Each text is stored as a JSON string, so that a key pasted into the source is left out like any other.
std::vector<journal::StoredFile> Runtime::storable_sources(const Program& program) const {
  const config::Configuration environment{platform_.environment()};
  const run::Secrets secrets{environment};
  std::vector<journal::StoredFile> files = program.files();
  for (journal::StoredFile& file : files) file.text = secrets.redact_json(to_json(file.text));
  return files;
}

std::vector<journal::StoredFile> Runtime::shown_sources(const std::string& run_id) const {
  return as_shown(platform_.store().sources(run_id));
}

std::vector<journal::StoredFile> Runtime::shown_sources(const Program& program) const {
  return as_shown(storable_sources(program));
}

}  // namespace nexa::runtime
