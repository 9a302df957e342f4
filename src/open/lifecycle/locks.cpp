#include "open/lifecycle/locks.h"

#include <algorithm>
#include <filesystem>

#include "io/files.h"
#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/base/fields.h"
#include "open/lifecycle/builds.h"
#include "open/resolve/requests.h"
#include "open/resolve/result.h"
#include "value/json.h"

namespace nexa::open {
namespace {

constexpr std::string_view invalid = "lock_invalid";
constexpr std::size_t largest_lock_bytes = std::size_t{256} << 20U;

bool is_result_for(const Value& result, const Goal& goal) {
  const Value candidate = member(result, "candidate");
  const Implementation implementation = to_implementation(member(candidate, "implementation"));
  const bool is_the_authors = goal.implementation ? implementation == *goal.implementation
                                                  : implementation.kind == kind_wanted_for(goal);
  return is_accepted(result) && member_text(result, "goal_name") == goal.name &&
         member_text(candidate, "goal_digest") == digest_of(goal) && is_the_authors;
}

bool has_results_for(const Value& artifact, const Program& program) {
  const std::vector<const Goal*> goals = build_goals(program);
  const std::span<const Value> results = member_items(artifact, "results");
  return std::ranges::equal(
      results, goals, [](const Value& result, const Goal* goal) { return is_result_for(result, *goal); });
}

}  // namespace

void write_lock(const Order& order, const Value& artifact) {
  Value lock = make_versioned({{"artifact_digest", digest_of(artifact)}, {"artifact", artifact}});
  for (const char* key : {"compiler_version", "program_digest", "environment_digest"})
    lock.own_map().set(key, member(artifact, key));
  const std::string text = to_json(lock, {.key_separator = ": ", .indent = "  ", .sort_keys = true}) + "\n";

  std::error_code absent;
  if (std::filesystem::file_size(order.lock_path, absent) == text.size() &&
      io::read_file(order.lock_path, text.size()) == text) {
    return;
  }
  io::make_folders(io::folder_of(order.lock_path));
  io::replace_file(order.lock_path, text);
}

Value read_lock(const Order& order) {
  const Fields lock{read_json_file(order.lock_path, invalid, largest_lock_bytes),
                    invalid,
                    order.lock_path + ":",
                    {"schema_version", "compiler_version", "program_digest", "environment_digest",
                     "artifact_digest", "artifact"}};
  lock.integer("schema_version", 1, 1, 1);
  Value artifact = lock.any("artifact");
  if (!artifact.is(Tag::Map)) lock.refuse("artifact", "is missing; `nexa build` writes a new lock");

  const auto require_same = [&](std::string_view key, const std::string& digest, std::string_view what) {
    if (lock.text(key) != digest)
      fail("lock_mismatch", "the {} has changed since {} was written; build again", what, order.lock_path);
  };
  require_same("program_digest", digest_of(order.program), "program");
  require_same("environment_digest", order.environment.digest, "environment, or its provider's URL,");

  bool is_intact =
      lock.text("artifact_digest") == digest_of(artifact) && has_results_for(artifact, order.program);
  for (const char* key : {"compiler_version", "program_digest", "environment_digest"})
    is_intact &= lock.text(key) == member_text(artifact, key);
  if (!is_intact) lock.refuse("artifact", "has been altered; `nexa build` writes a new lock");
  return artifact;
}

}  // namespace nexa::open
