#include "open/patch/recovery.h"

#include <map>
#include <utility>

#include "open/base/failure.h"

namespace nexa::open {
namespace {

using State = Application::State;

void tidy_up(const Folder& folder, const FileChange& change, const FileStep& step) {
  if (!step.temporary.empty()) folder.remove_file(step.temporary);
  if (step.keep.empty() || !folder.has(step.keep)) return;
  const std::string name = file_name_of(change.path);
  const Folder keep = folder.enter(step.keep);
  if (change.content && !folder.has(name) && keep.has(original_name)) keep.move(original_name, folder, name);
  folder.remove_empty_folder(step.keep);
}

// False if the step has left no original. Sets `conflict` if it finds one.
bool settle_step(const Repository& repository, const Proposal& proposal, FileStep& step,
                 std::string& conflict) {
  const FileChange& change = proposal.changes.at(step.change);
  try {
    const Folder folder = repository.folder_of(change.path);
    if (!step.is_done) tidy_up(folder, change, step);
    step.is_done = true;
    if (step.keep.empty() || !folder.has(step.keep)) return false;
    const SelectedFile original = folder.enter(step.keep).read(original_name);
    if (!original.content) return false;
    if (original.content != proposal.before(change).content)
      conflict = fmt::format("`{}` has been altered", original.path);
  } catch (const UnsafeFile& failure) {
    conflict = failure.what();
  }
  return true;
}

}  // namespace

Repository lock_repository(const Proposal& proposal) {
  try {
    Repository repository{proposal.baseline.root};
    if (!repository.try_lock())
      fail("operation_busy", "another process is applying a patch in {}", proposal.baseline.root);
    return repository;
  } catch (const io::FileError& failure) {
    fail("workspace_conflict", "{}", failure.what());
  }
}

Survey survey(const Repository& repository, const Proposal& proposal) {
  Survey found;
  std::map<std::string_view, const Content*> new_contents;
  for (const FileChange& change : proposal.changes) new_contents[change.path] = &change.content;
  for (const SelectedFile& before : proposal.baseline.files) {
    try {
      const SelectedFile now = repository.read(before.path);
      const auto wanted = new_contents.find(before.path);
      if (wanted != new_contents.end() && now.content == *wanted->second &&
          (!now.content || now.mode == before.mode)) {
        found.written.push_back(before.path);
      } else if (now != before) {
        found.conflict = fmt::format("`{}` has changed since the patch was proposed", before.path);
      }
    } catch (const UnsafeFile& failure) {
      found.conflict = failure.what();
    }
  }
  return found;
}

void settle(const Shelf& shelf, const Repository& repository, const Proposal& proposal,
            Application& application, std::string_view reason) {
  Shelf::Edits edits{shelf};
  std::string conflict;
  for (FileStep& step : std::exchange(application.steps, {})) {
    if (settle_step(repository, proposal, step, conflict)) {
      plan_step(edits, proposal, application.steps.emplace_back(std::move(step)));
    } else {
      plan_dropping(edits, proposal, step);
    }
  }

  Survey found = survey(repository, proposal);
  application.written = std::move(found.written);
  if (!conflict.empty() || !found.conflict.empty()) {
    application.state = State::Conflict;
    application.reason = conflict.empty() ? found.conflict : conflict;
  } else if (application.state != State::Applied && application.state != State::Interrupted) {
    application.state = State::Interrupted;
    application.reason = reason;
  }
  plan_state(edits, proposal, application);
  shelf.save(std::move(edits));
}

Value recover(const Shelf& shelf, const Proposal& proposal) {
  if (!find_application(shelf, proposal)) fail("apply_missing", "applying that proposal has not begun");
  const Repository repository = lock_repository(proposal);
  // Read again, now that nobody can change it.
  Application application = find_application(shelf, proposal).value();
  try {
    settle(shelf, repository, proposal, application, "apply did not finish");
  } catch (const io::FileError& failure) {
    fail("apply_interrupted", "{}; put that right, and recover again", failure.what());
  }
  return to_value(application, proposal);
}

}  // namespace nexa::open
