#include "runtime/errands.h"

#include <optional>
#include <utility>

#include "agent/model_override.h"
#include "jobs/queue.h"
#include "run/farewells.h"
#include "runtime/job_runs.h"
#include "runtime/worker.h"

namespace nexa::runtime {
namespace {

// A worker, and who waits for it to be idle.
struct Crew {
  std::optional<Worker> worker;
  io::Callback done;
  io::Pending finishing;
};

class Errand final : public io::Activity {
 public:
  // `is_over` is asked whenever the worker has nothing to do.
  Errand(Runtime& runtime, const std::shared_ptr<const Program>& program, run::Task& task,
         WorkerOptions options, std::function<bool(const Worker&)> is_over, io::Callback done)
      : farewells_{task.attachments().get<run::Farewells>()} {
    const run::World& world = task.world();
    options.resumes_runs = false;
    options.working_folder = world.working_folder;
    options.logs_only_trouble = true;
    options.log = [&world](const std::string& line) { world.console.write_error(line + "\n"); };
    options.prepare = [also = std::move(options.prepare),
                       replies = task.attachments().get<agent::ModelOverride>()](run::Run& run) {
      run.attachments().get<agent::ModelOverride>() = replies;
      if (also) also(run);
    };
    options.on_idle = [&crew = *crew_, &world, is_over = std::move(is_over)] {
      if (!crew.worker->has_stopped() && !is_over(*crew.worker)) return;
      crew.worker->stop({});
      // The callback may destroy the worker.
      crew.finishing = world.loop.defer([&crew] {
        if (const io::Callback finished = std::exchange(crew.done, nullptr)) finished();
      });
    };
    crew_->done = std::move(done);
    crew_->worker.emplace(runtime, program, world.console, std::move(options));
  }
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;

  ~Errand() override {
    crew_->done = nullptr;
    worker().stop({});
    if (worker().has_stopped()) return;
    farewells_.due.emplace_back([crew = crew_](io::Callback done) -> io::Pending {
      if (crew->worker->has_stopped()) {
        done();
        return nullptr;
      }
      crew->done = std::move(done);
      return std::make_unique<Listening>(*crew);
    });
  }

  Worker& worker() { return *crew_->worker; }

 private:
  // A run that will wait no longer must not leave a job at work behind it.
  class Listening final : public io::Activity {
   public:
    explicit Listening(Crew& crew) : crew_{crew} {}
    Listening(const Listening&) = delete;
    Listening& operator=(const Listening&) = delete;
    ~Listening() override {
      crew_.done = nullptr;
      crew_.worker.reset();
    }

   private:
    Crew& crew_;
  };

  run::Farewells& farewells_;
  std::shared_ptr<Crew> crew_ = std::make_shared<Crew>();
};

}  // namespace

io::Pending drain_jobs(Runtime& runtime, const std::shared_ptr<const Program>& program, run::Task& task,
                       const jobs::Stay::Tally& tally, io::Callback done) {
  WorkerOptions options{.concurrency = 1};
  options.prepare = [tally](run::Run& run) { run.attachments().get<jobs::CurrentJob>().stay->tally = tally; };
  // A job that cannot be resumed here would be waited for in vain.
  const auto is_over = [&runtime, queues = job_queues(*program)](const Worker& worker) {
    return worker.counters().faults > 0 || !jobs::has_job_under_way(runtime.platform().store(), queues);
  };
  return std::make_unique<Errand>(runtime, program, task, std::move(options), is_over, std::move(done));
}

io::Pending resume_job_for(Runtime& runtime, const std::shared_ptr<const Program>& program, run::Task& task,
                           const std::string& job_id, io::Callback done) {
  auto errand = std::make_unique<Errand>(
      runtime, program, task, WorkerOptions{.concurrency = 0}, [](const Worker&) { return true; },
      std::move(done));
  errand->worker().take_up(job_id);
  return errand;
}

}  // namespace nexa::runtime
