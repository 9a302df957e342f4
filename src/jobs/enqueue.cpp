// Putting a job in its queue.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "io/digest.h"
#include "jobs/builtins.h"
#include "jobs/settings.h"
#include "jobs/site.h"
#include "run/payload.h"
#include "run/records.h"
#include "run/sandbox/confinement.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"
#include "vm/function.h"
#include "vm/job.h"

namespace nexa::jobs {
namespace {

using run::Task;
using vm::Arguments;
using vm::DeclaredJob;
using vm::Fiber;
using vm::Routine;

constexpr std::size_t id_bytes = 8;
constexpr std::size_t nonce_bytes = 16;

constexpr Declaration writing(std::string_view name, std::string_view parameters, std::string_view help) {
  return {.name = name,
          .parameters = parameters,
          .help = help,
          .effect = EffectClass::Write,
          .result_schema = R"({"type": ["string", "null"]})",
          .leaves_evidence = true};
}

// Every spelling makes this one effect.
constexpr Declaration enqueueing =
    writing("JobQueue.enqueue", "name: str, args: dict|str|null = {}, options: dict|str|null = {}",
            "Queues the job of that name. Gives its id, or null for a duplicate.");

struct Request {
  const DeclaredJob* declared = nullptr;
  Value arguments;
  Value options;
  // At most one is not 0.
  io::Duration delay{};
  io::Duration time{};
};

Value read_map(const Value& given, std::string_view what) {
  if (given.is_null()) return make_map();
  Value map = given.is(Tag::String) ? try_parse_json(given.text()).value_or(Value{}) : given;
  if (!map.is(Tag::Map)) raise(kinds::value, "a job's {} must be a map, or the JSON text of one", what);
  return map;
}

// Stored in any other way, a function would reach the job as its name.
void check_is_data(const Value& arguments) {
  std::ignore = to_json(arguments, {.allow_nan = true});
}

void warn_of_stray_arguments(Fiber& fiber, const Request& request) {
  if (request.declared->perform.is_null()) return;
  const auto& parameters = vm::function_info(request.declared->perform)->parameters;
  for (const auto& [name, value] : request.arguments.as_map()) {
    if (std::ranges::count(parameters, display(name), &vm::FunctionInfo::Parameter::name) != 0) continue;
    fiber.host().warn(fiber.location(), fmt::format("`perform` of `{}` has no parameter `{}`",
                                                    request.declared->name, display(name)));
  }
}

// The order of keys makes no other job, and nor does leaving a null out.
std::string unique_key(const Job& job, const Value& arguments, const run::Secrets& secrets) {
  Value given = make_map();
  for (const auto& [name, value] : arguments.as_map()) {
    if (!value.is_null()) given.own_map().set(name, value);
  }
  const std::string text =
      to_json(parse_json(run::encode_payload(given, secrets)), {.sort_keys = true, .allow_nan = true});
  return "job/unique/" + io::sha256_hex(store_queue(job.queue, job.name) + "\n" + text);
}

bool keeps_out_its_double(const Job& earlier, io::Duration window, std::int64_t now_us) {
  return !is_finished(earlier.status) && !earlier.has_lapsed(now_us) &&
         now_us - earlier.created_us < window.count();
}

journal::NewRun make_run(Task& task, const Job& job, const Source& source, const Value& arguments) {
  Value inputs = make_map();
  for (const std::string& name : task.attachments().get<Site>().inputs) inputs.own_map().set(name, Value{});
  const Value call = make_map({{"job", job.name}, {"arguments", arguments}, {"inputs", inputs}});
  return {.origin = {.id = job.id,
                     .nonce = io::random_hex(nonce_bytes),
                     .program_path = source.files->front().path,
                     .working_folder = job.working_folder,
                     .invocation = run::encode_payload(make_map({{"call", call}}), task.secrets()),
                     .created_us = job.created_us,
                     .queue = store_queue(job.queue, job.name),
                     .priority = job.priority},
          .sources = source.files,
          .summary = queued_summary({}, job.created_us, job.turn_us())};
}

run::PlannedChange plan(Task& task, journal::Store& store, const Request& request, const Settings& settings) {
  const io::Duration now = task.world().loop.wall_time();
  const Source source = task.attachments().get<Site>().source();
  const Job job{.id = io::random_hex(id_bytes),
                .name = request.declared->name,
                .queue = request.declared->queue,
                .priority = settings.priority,
                .max_retries = settings.max_retries,
                .timeout_seconds = settings.timeout_seconds,
                .backoff = settings.backoff,
                .created_us = now.count(),
                .not_before_us = std::max(now + request.delay, request.time).count(),
                .expires_us = settings.expires_in ? (now + *settings.expires_in).count() : 0,
                .source_digest = source.digest,
                .working_folder = task.world().working_folder};

  journal::Change change;
  if (settings.is_unique) {
    const std::string key = unique_key(job, request.arguments, task.secrets());
    const std::optional<journal::Record> holder = store.record(key);
    const std::optional<Job> earlier = holder ? find_job(store, holder->value) : std::nullopt;
    if (earlier && keeps_out_its_double(*earlier, settings.unique_for, job.created_us)) return {};
    change.expected.push_back({key, holder ? std::optional{holder->value} : std::nullopt});
    change.records.put.push_back({key, job.id, job.id});
  }
  write_job(job, nullptr, change.records);
  change.runs.push_back(make_run(task, job, source, request.arguments));
  return {std::move(change), job.id};
}

Routine<Value> enqueue(Fiber& fiber, Request request) {
  Task& task = Task::of(fiber);
  run::refuse_if_confined(task, "enqueue a job");
  if (const auto& stay = task.attachments().get<CurrentJob>().stay; stay && !stay->is_past_top_level) {
    raise(kinds::runtime,
          "the top-level statements run again for every job, so they must not enqueue one; do it in a flow");
  }
  request.arguments = read_map(request.arguments, "arguments");
  request.options = read_map(request.options, "options");
  check_is_data(request.arguments);
  warn_of_stray_arguments(fiber, request);
  const Value declared = co_await fiber.call(request.declared->settings);
  const Settings settings = read_settings(declared, request.options);

  // The time is left out so that replay does not compare it: like a sleep's, it may be jittered.
  Value shown = make_map({{"job", request.declared->name}, {"args", request.arguments}});
  std::function<run::PlannedChange(journal::Store&, const std::string&)> planner =
      [&](journal::Store& store, const std::string&) { return plan(task, store, request, settings); };
  co_return co_await run::change_store(task, enqueueing, std::move(shown), std::move(planner));
}

const DeclaredJob* job_in(Fiber& fiber, const Value& given) {
  if (const DeclaredJob* declared = handle_cast<DeclaredJob>(given)) return declared;
  const DeclaredJob* named = vm::find_job(fiber.instance(), given.text());
  if (named == nullptr) raise(kinds::value, "the program has no job {}", abbreviate(given));
  return named;
}

Routine<Value> enqueue_now(Fiber& fiber, Arguments arguments) {
  return enqueue(fiber, {job_in(fiber, arguments[0]), arguments[1], arguments[2]});
}

Routine<Value> enqueue_in(Fiber& fiber, Arguments arguments) {
  return enqueue(fiber, {.declared = job_in(fiber, arguments[0]),
                         .arguments = arguments[2],
                         .options = arguments[3],
                         .delay = read_duration(arguments[1], "the delay")});
}

Routine<Value> enqueue_at(Fiber& fiber, Arguments arguments) {
  // Milliseconds, given by mistake, would otherwise put the job off for good.
  constexpr double year_3000 = 32'503'680'000;
  const double seconds = to_double(arguments[1]);
  if (std::isnan(seconds) || seconds < 0 || seconds > year_3000)
    raise(kinds::value, "the time must be in seconds since 1970, not {}", abbreviate(arguments[1]));
  return enqueue(fiber, {.declared = job_in(fiber, arguments[0]),
                         .arguments = arguments[2],
                         .options = arguments[3],
                         .time = io::Duration{std::llround(seconds * 1e6)}});
}

const vm::Builtin functions[] = {
    {enqueueing, enqueue_now},
    {writing("JobQueue.enqueue_in",
             "name: str, seconds: int|float|str, args: dict|str|null = {}, options: dict|str|null = {}",
             "Queues the job of that name to start after so many seconds."),
     enqueue_in},
    {writing("JobQueue.enqueue_at",
             "name: str, unix_time: int|float, args: dict|str|null = {}, options: dict|str|null = {}",
             "Queues the job of that name to start at that time."),
     enqueue_at},
};

const vm::Builtin methods[] = {
    {writing("job.enqueue", "self, args: dict|str|null = {}, options: dict|str|null = {}",
             "Queues the job. Gives its id, or null for a duplicate."),
     enqueue_now},
    {writing("job.enqueue_in",
             "self, seconds: int|float|str, args: dict|str|null = {}, options: dict|str|null = {}",
             "Queues the job to start after so many seconds."),
     enqueue_in},
    {writing("job.enqueue_at",
             "self, unix_time: int|float, args: dict|str|null = {}, options: dict|str|null = {}",
             "Queues the job to start at that time."),
     enqueue_at},
};

}  // namespace

vm::Builtins enqueue_builtins() {
  return functions;
}

vm::Builtins job_methods() {
  return methods;
}

}  // namespace nexa::jobs
