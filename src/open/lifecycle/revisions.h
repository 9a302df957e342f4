#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "open/base/workshop.h"
#include "open/lifecycle/order.h"

// A program id has a draft, which is its latest revision, and a head, which is the one in use.
namespace nexa::open {

struct Draft {
  std::string revision;
  std::string program_digest;
  // Empty if it was proposed without an environment.
  std::string environment_digest;
};

Draft read_revision(const Shelf& shelf, std::string_view revision);
std::optional<Draft> find_draft(const Shelf& shelf, std::string_view program_id);
Program program_of(const Shelf& shelf, const Draft& draft);

// Fails with `revision_conflict` unless the draft is the expected one. Nothing stands for no draft.
void require_revision(const std::optional<Draft>& draft, const std::optional<std::string>& expected);

// Plans a child of `parent` as the draft, provided that `parent` still is the draft. Gives its revision.
std::string plan_draft(Shelf::Edits& edits, std::string_view program_id, const std::optional<Draft>& parent,
                       const Program& program, std::string_view environment_digest);

// `{schema_version, program_id, revision, generation, artifact_digest, state_json, state_schema_json}`.
// Fails with `program_inactive`.
Value active_head(Workshop& workshop, std::string_view program_id);

// Builds, or reuses a build; commits the draft; and activates it. Gives the head.
Value activate(Workshop& workshop, Order& order);

// Fails with `pending_effect` while a run of that file has a write whose outcome is unknown.
void refuse_pending_effect(Workshop& workshop, const std::string& program_path);

}  // namespace nexa::open
