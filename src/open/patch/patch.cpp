#include "open/patch/patch.h"

#include <map>
#include <set>
#include <utility>

#include "open/base/canonical.h"
#include "open/source/types.h"
#include "value/operators.h"

namespace nexa::open {
namespace {

bool has_distinct_paths(std::span<const Value> changes) {
  std::set<std::string_view> paths;
  for (const Value& change : changes) paths.insert(member_text(change, "path"));
  return !paths.empty() && paths.size() == changes.size() && paths.size() <= most_selected_files;
}

std::optional<CandidateFailure> find_scope_problem(const Value& patch, const Value& repository) {
  if (member_text(patch, "base_digest") != digest_of(repository)) {
    return CandidateFailure{"workspace_conflict", "`base_digest` must be the input `repository_digest`"};
  }
  const Snapshot snapshot = to_snapshot(repository);
  for (const Value& change : member_items(patch, "changes")) {
    const std::string_view path = member_text(change, "path");
    const SelectedFile* file = snapshot.find(path);
    if (file == nullptr)
      return CandidateFailure{"patch_scope", fmt::format("`{}` is not among the selected files", path)};
    if (!equal(member(change, "before_digest"), digest_of_content(file->content))) {
      return CandidateFailure{
          "patch_scope",
          fmt::format("the `before_digest` of `{}` must be its entry in `file_digests`", path)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<CandidateFailure> find_patch_problem(const Value& patch, const Value& inputs) {
  if (!has_type(patch, "Patch") || !has_distinct_paths(member_items(patch, "changes"))) {
    return CandidateFailure{"type_mismatch",
                            "a Patch is exactly {base_digest, changes: [{path, before_digest, content}]}, "
                            "with 1 to 512 distinct paths"};
  }
  if (const Value repository = member(inputs, "repository"); !repository.is_null()) {
    if (auto problem = find_scope_problem(patch, repository)) return problem;
  }
  for (const Value& change : member_items(patch, "changes")) {
    const std::string_view path = member_text(change, "path");
    if (auto problem = find_path_problem(path)) return CandidateFailure{"patch_scope", std::move(*problem)};
    if (member_text(change, "content").size() > most_file_bytes) {
      return CandidateFailure{"patch_limit",
                              fmt::format("`{}` would be over {} MiB", path, most_file_bytes >> 20)};
    }
  }
  return std::nullopt;
}

std::vector<RepositoryFile> patched_files(const Value& patch, const Value& inputs) {
  std::map<std::string, SelectedFile> by_path;
  for (const SelectedFile& file : to_snapshot(member(inputs, "repository")).files) by_path[file.path] = file;
  for (FileChange& change : changes_of(patch)) by_path[change.path].content = std::move(change.content);

  std::vector<RepositoryFile> files;
  for (auto& [path, file] : by_path) {
    // With `--input`, the snapshot is whatever was typed.
    if (file.content && !find_path_problem(path))
      files.push_back({path, std::move(*file.content), file.mode});
  }
  return files;
}

std::vector<FileChange> changes_of(const Value& patch) {
  std::vector<FileChange> changes;
  for (const Value& change : member_items(patch, "changes")) {
    changes.push_back({std::string{member_text(change, "path")}, to_content(member(change, "content"))});
  }
  return changes;
}

Value make_patch_inputs(std::string_view parameter, std::string_view request, const Snapshot& snapshot) {
  Value digests = make_map();
  for (const SelectedFile& file : snapshot.files)
    digests.own_map().set(file.path, digest_of_content(file.content));
  const Value repository = to_value(snapshot);
  return make_map({{parameter, make_map({{"description", request}})},
                   {"repository", repository},
                   {"repository_digest", digest_of(repository)},
                   {"file_digests", digests}});
}

}  // namespace nexa::open
