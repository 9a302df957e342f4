#pragma once

#include <optional>
#include <string>
#include <vector>

#include "open/execute/executor.h"
#include "open/patch/snapshot.h"

// The `Patch` type: `{base_digest, changes: [{path, before_digest, content}]}`.
namespace nexa::open {

struct FileChange {
  std::string path;
  // The whole file. Nothing deletes it.
  Content content;
};

// Whether a goal's output is a patch of the snapshot in its inputs: `type_mismatch`, `workspace_conflict`,
// `patch_scope` or `patch_limit`. If the inputs have no `repository`, only the shape and size are tested.
std::optional<CandidateFailure> find_patch_problem(const Value& patch, const Value& inputs);

// What a repository case runs on. The patch has no problem.
std::vector<RepositoryFile> patched_files(const Value& patch, const Value& inputs);

// Of a patch, or of a proposal.
std::vector<FileChange> changes_of(const Value& patch);

// What a handler's goal gets: `{PARAMETER: {description}, repository, repository_digest, file_digests}`.
Value make_patch_inputs(std::string_view parameter, std::string_view request, const Snapshot& snapshot);

}  // namespace nexa::open
