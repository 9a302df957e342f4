// What Runtime does for runs that are jobs, and for runs that enqueue or drain them.

#include "runtime/job_runs.h"

#include <filesystem>
#include <utility>

#include "io/digest.h"
#include "io/files.h"
#include "jobs/site.h"
#include "runtime/errands.h"
#include "runtime/invocation.h"
#include "runtime/runtime.h"

namespace nexa::runtime {
namespace {

std::string digest_of(const std::vector<journal::StoredFile>& files) {
  std::string digests;
  for (const journal::StoredFile& file : files)
    digests += io::sha256_hex(file.path) + io::sha256_hex(file.text);
  return io::sha256_hex(digests);
}

}  // namespace

std::vector<std::string> job_queues(const Program& program) {
  std::vector<std::string> queues;
  for (const ast::Job* job : program.checked().jobs) {
    if (job->perform != nullptr) queues.push_back(jobs::store_queue(job->queue.value, job->name.text));
  }
  return queues;
}

const jobs::Source& Runtime::job_source(const std::shared_ptr<const Program>& program) {
  if (program != last_job_program_) {
    auto files = std::make_shared<const std::vector<journal::StoredFile>>(storable_sources(*program));
    last_job_source_ = std::make_shared<const jobs::Source>(jobs::Source{files, digest_of(*files)});
    last_job_program_ = program;
  }
  return *last_job_source_;
}

std::unique_ptr<Execution> Runtime::with_job_site(std::unique_ptr<Execution> execution,
                                                  const Value& invocation) {
  // The site belongs to the execution's run.
  const std::shared_ptr<const Program>& program = execution->program();
  jobs::Site& site = execution->run()->attachments().get<jobs::Site>();
  site.inputs = input_names(invocation);
  site.source = [this, &program] { return job_source(program); };
  site.drain = [this, &program](run::Task& task, const jobs::Stay::Tally& tally, io::Callback done) {
    return drain_jobs(*this, program, task, tally, std::move(done));
  };
  site.resume = [this, &program](run::Task& task, const std::string& job_id, io::Callback done) {
    return resume_job_for(*this, program, task, job_id, std::move(done));
  };
  return execution;
}

std::unique_ptr<Execution> Runtime::resume_job(journal::Claim claim, const ResumeOptions& options,
                                               io::Console& console) {
  journal::Store& store = platform_.store();
  const journal::RunRecord& record = claim.record;
  const auto stay = std::make_shared<jobs::Stay>(jobs::Stay{.job = jobs::job_of(store, record.origin)});
  std::unique_ptr<journal::Lease> lease = jobs::keep_in_step(std::move(claim.lease), store, stay);
  jobs::Job& job = stay->job;

  std::vector<journal::Entry> entries = store.entries(job.id);
  const std::size_t stored_count = entries.size();
  std::vector<journal::Entry> rewinding;
  if (options.is_retry) rewinding = jobs::reopen(job, run::History{entries}, signature());
  entries.insert(entries.end(), rewinding.begin(), rewinding.end());
  run::History history{std::move(entries)};

  // With nothing to replay, the job is free to move to what is deployed now.
  const Deployment* here = options.deployment;
  const bool moves = here != nullptr && (history.sequence().empty() || job.started_us == 0);
  if (moves || (here != nullptr && !std::filesystem::is_directory(job.working_folder)))
    job.working_folder = here->working_folder;
  journal::RunOrigin origin = record.origin;
  origin.working_folder = job.working_folder;
  check_has_folder(origin);

  std::shared_ptr<const Program> program;
  if (here == nullptr) {
    program = load_for(origin, options.with_path);
  } else if (moves || job_source(here->program).digest == job.source_digest) {
    program = here->program;
  } else {
    program = load_for(origin, std::nullopt, io::folder_of(here->program->path()));
  }
  std::vector<journal::StoredFile> new_sources;
  if (moves || options.with_path) {
    const jobs::Source& source = job_source(program);
    if (std::exchange(job.source_digest, source.digest) != source.digest) new_sources = *source.files;
  }
  origin.program_path = program->path();

  run::Recorder recorder{std::move(lease), stored_count, record.summary, std::move(new_sources)};
  for (journal::Entry& entry : rewinding) recorder.append(std::move(entry));
  std::unique_ptr<Execution> execution = go_on(origin, std::move(program),
                                               {.limits = limits_for(record, options.limits),
                                                .history = std::move(history),
                                                .recorder = std::move(recorder),
                                                .input = run::InputSource::Unrelated},
                                               console);
  execution->run()->attachments().get<jobs::CurrentJob>().stay = stay;
  // In every process alike, so that whether a sleep counts against the timeout does not depend on who is at
  // work.
  execution->run()->unload_timers();
  return execution;
}

}  // namespace nexa::runtime
