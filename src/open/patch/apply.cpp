#include "open/patch/apply.h"

#include <algorithm>
#include <utility>

#include "io/digest.h"
#include "open/base/failure.h"
#include "open/lifecycle/activities.h"
#include "open/lifecycle/events.h"
#include "open/lifecycle/revisions.h"
#include "open/patch/grant.h"
#include "open/patch/recovery.h"

namespace nexa::open {
namespace {

using State = Application::State;

constexpr std::size_t random_name_bytes = 16;

std::string random_name(std::string_view prefix) {
  return std::string{prefix} + io::random_hex(random_name_bytes);
}

void require_unchanged(const SelectedFile& now, const SelectedFile& before) {
  if (now.content != before.content || now.mode != before.mode) {
    throw UnsafeFile{fmt::format("`{}` has changed since the patch was proposed", before.path)};
  }
}

// The original is moved, not copied, so that even a write through a descriptor that is still open is kept.
void replace(const Folder& folder, const SelectedFile& before, const Content& after, const FileStep& step) {
  const std::string name = file_name_of(before.path);
  if (after) folder.create(step.temporary, *after, before.mode, name);
  require_unchanged(folder.read(name), before);
  if (before.content) {
    const Folder keep = folder.make_private_folder(step.keep);
    folder.move(name, keep, original_name);
    require_unchanged(keep.read(original_name), before);
  }
  if (after) {
    folder.link(step.temporary, name);
    folder.remove_file(step.temporary);
  }
}

class Applier {
 public:
  Applier(Workshop& workshop, const Proposal& proposal, const Environment& environment,
          std::string_view grant_id)
      : workshop_{workshop},
        shelf_{workshop.shelf()},
        proposal_{proposal},
        environment_{environment},
        grant_id_{grant_id},
        grant_{load_grant(shelf_, grant_id, proposal)},
        activity_{find_activity(workshop, proposal.task_id())} {}

  Value run(bool may_resume) {
    if (const auto stored = find_application(shelf_, proposal_); stored && stored->state == State::Applied) {
      return to_value(*stored, proposal_);
    }
    const Repository repository = lock_repository(proposal_);
    const std::optional<Application> earlier = find_application(shelf_, proposal_);
    application_ = earlier.value_or(Application{});
    if (application_.state == State::Applied) return to_value(application_, proposal_);
    // Before any refusal, so that a file which was moved aside is back whatever follows.
    if (earlier && may_resume) settle(shelf_, repository, proposal_, application_, "apply did not finish");

    require_permission();
    refuse_pending_effect(workshop_, std::string{member_text(activity_, "program_path")});
    if (application_.state == State::Conflict) fail("workspace_conflict", "{}", application_.reason);
    if (earlier && !may_resume) {
      fail("apply_interrupted",
           "an earlier apply did not finish; `--resume` goes on with it, and `nexa open recover` shows where "
           "it stands");
    }
    require_same_root(repository);
    if (!earlier) {
      for (const SelectedFile& file : proposal_.baseline.files)
        require_unchanged(repository.read(file.path), file);
    }
    write_or_settle(repository);
    return to_value(application_, proposal_);
  }

 private:
  void require_permission() const {
    require_unexpired(grant_, workshop_.now());
    const Value head = active_head(workshop_, member_text(activity_, "program_id"));
    if (member_text(head, "revision") != member_text(activity_, "revision")) {
      fail("evidence_stale", "the program has had a new revision since the patch was proposed");
    }
    require_activity_admitted(workshop_, activity_, &environment_);
  }

  void require_same_root(const Repository& repository) const {
    if (repository.device() != proposal_.baseline.device || repository.inode() != proposal_.baseline.inode) {
      throw UnsafeFile{
          fmt::format("{} is not the folder that the patch was proposed for", proposal_.baseline.root)};
    }
  }

  void write_or_settle(const Repository& repository) {
    try {
      write_all(repository);
    } catch (const std::exception& failure) {
      if (has_begun_) settle(shelf_, repository, proposal_, application_, failure.what());
      throw;
    }
  }

  void write_all(const Repository& repository) {
    application_.grant_digest = grant_id_;
    application_.state = State::Applying;
    application_.reason.clear();
    for (std::size_t index = 0; index < proposal_.changes.size(); ++index) {
      const FileChange& change = proposal_.changes[index];
      const bool is_written = std::ranges::binary_search(application_.written, change.path);
      if (!is_written && change.content != proposal_.before(change).content) write(repository, index);
    }

    Survey found = survey(repository, proposal_);
    if (!found.conflict.empty()) throw UnsafeFile{found.conflict};
    if (found.written.size() != proposal_.changes.size())
      throw UnsafeFile{"a file was changed back meanwhile"};
    application_.written = std::move(found.written);
    application_.state = State::Applied;
    while (!try_to_finish()) {
    }
  }

  void write(const Repository& repository, std::size_t index) {
    const FileChange& change = proposal_.changes[index];
    const SelectedFile& before = proposal_.before(change);
    if (has_begun_) require_permission();
    std::vector<FileStep>& steps = application_.steps;
    steps.push_back({.number = steps.empty() ? 0 : steps.back().number + 1,
                     .change = index,
                     .temporary = change.content ? random_name(temporary_prefix) : "",
                     .keep = before.content ? random_name(preserved_prefix) : ""});
    save(steps.back());
    replace(repository.folder_of(change.path), before, change.content, steps.back());
    steps.back().is_done = true;
    save(steps.back());
  }

  void save(const FileStep& step) {
    Shelf::Edits edits{shelf_};
    if (!std::exchange(has_begun_, true)) plan_state(edits, proposal_, application_);
    plan_step(edits, proposal_, step);
    shelf_.save(std::move(edits));
  }

  // False if another process filed an event first.
  bool try_to_finish() const {
    Shelf::Edits edits{shelf_};
    plan_state(edits, proposal_, application_);
    EventWriter{shelf_, edits, proposal_.task_id()}.add("patch_applied", proposal_.id);
    return shelf_.commit(std::move(edits));
  }

  Workshop& workshop_;
  const Shelf& shelf_;
  const Proposal& proposal_;
  const Environment& environment_;
  std::string grant_id_;
  Value grant_;
  Value activity_;
  Application application_;
  // Whether this process has stored a step.
  bool has_begun_ = false;
};

}  // namespace

Value apply_proposal(Workshop& workshop, const Proposal& proposal, const Environment& environment,
                     std::string_view grant_id, bool may_resume) {
  try {
    return Applier{workshop, proposal, environment, grant_id}.run(may_resume);
  } catch (const UnsafeFile& failure) {
    fail("workspace_conflict", "{}", failure.what());
  } catch (const io::FileError& failure) {
    fail("apply_interrupted", "{}; put that right, and apply with `--resume`", failure.what());
  }
}

}  // namespace nexa::open
