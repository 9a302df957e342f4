#include "run/trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/digest.h"
#include "run/boundary.h"
#include "run/payload.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::run {
namespace {

constexpr std::string_view parent_key = "$span";
constexpr std::size_t longest_content = std::size_t{64} * 1024;

void note_failure(EndedSpan& span, std::string_view kind, std::string message, const SpanSink& sink) {
  span.attributes.emplace_back("error.type", std::string{kind});
  span.failure = sink.wants_content() ? std::move(message) : "";
}

}  // namespace

void Trace::begin(TraceSetup setup, std::string_view nonce, Boundary& boundary, const Recorder& recorder) {
  setup_ = std::move(setup);
  boundary_ = &boundary;
  recorder_ = &recorder;
  // A retry ends again what has ended before, so it is a trace of its own.
  const auto retries = static_cast<std::uint64_t>(
      std::ranges::count(boundary.history().entries(), journal::EntryKind::Rewound, &journal::Entry::kind));
  // Of a digest, since the nonce is what makes idempotency keys hard to guess.
  const std::string digest = io::sha256_hex(nonce);
  id_ = {io::hash64(digest, 2 * retries), io::hash64(digest, (2 * retries) + 1)};
}

std::uint64_t Trace::id_of(std::uint64_t number) const {
  return io::hash64(std::to_string(number), id_.first) | 1U;
}

void Trace::note_committed(std::size_t entry_count) {
  for (; !unsent_.empty() && unsent_.front().first < entry_count; unsent_.pop_front()) {
    setup_.sink->take(std::move(unsent_.front().second));
  }
}

void Trace::end(const Report& report, const World& world, const Secrets& secrets) {
  if (!is_on() || !is_finished(report.status)) return;
  note_committed(recorder_->entry_count() + 1);
  const std::string status{name_of(report.status)};
  EndedSpan span{.trace_id = id_,
                 .id = id_of(0),
                 .name = "invoke_workflow " + setup_.program_name,
                 .start_us = setup_.created_us,
                 .end_us = world.loop.wall_time().count(),
                 .attributes = {{"gen_ai.operation.name", "invoke_workflow"},
                                {"gen_ai.workflow.name", setup_.program_name},
                                {"nexa.run.id", world.run_id},
                                {"nexa.run.status", status}}};
  if (!report.error.is_null()) {
    note_failure(span, member_text(report.error, "kind"),
                 secrets.redact_text(std::string{member_text(report.error, "message")}), *setup_.sink);
  } else if (report.status != journal::Status::Completed) {
    note_failure(span, status, report.stop_reason, *setup_.sink);
  }
  setup_.sink->take(std::move(span));
}

Span::Span(Task& task, std::string_view operation, std::string_view subject)
    : task_{task}, trace_{task.attachments().get<Trace>()} {
  const auto parent = static_cast<std::uint64_t>(integer_member(task.inherited(), parent_key));
  span_ = {.trace_id = trace_.id_,
           .id = trace_.id_of(++trace_.span_count_),
           .parent_id = parent != 0 ? parent : trace_.id_of(0),
           .name = task.secrets().redact_text(fmt::format("{} {}", operation, subject)),
           .start_us = now_us()};
  task.inherited().own_map().set(parent_key, static_cast<std::int64_t>(span_.id));
  set("gen_ai.operation.name", operation);
  set("nexa.run.id", task.world().run_id);
}

void Span::set(std::string_view key, std::string_view text) {
  span_.attributes.emplace_back(key, task_.secrets().redact_text(std::string{text}));
}

void Span::set_number(std::string_view key, const Value& number) {
  if (number.is(Tag::Int)) span_.attributes.emplace_back(key, number.as_int());
  if (number.is(Tag::Float)) span_.attributes.emplace_back(key, number.as_float());
}

void Span::set_content(std::string_view key, const Value& content) {
  if (!wants_content()) return;
  try {
    // Redacted before it is cut short, or a part of a secret could show.
    const std::string json = task_.secrets().redact_json(to_json(content));
    span_.attributes.emplace_back(key, repair_utf8(json.substr(0, longest_content)));
  } catch (const Raised&) {  // NOLINT(bugprone-empty-catch): what is no JSON is left out.
  }
}

void Span::end(const vm::Completion& completion) {
  task_.inherited().own_map().set(parent_key, static_cast<std::int64_t>(span_.parent_id));
  if (trace_.boundary_->is_replaying()) return;
  span_.end_us = std::max(now_us(), span_.start_us);
  if (completion.failed) {
    const Error& error = completion.value.as_error();
    note_failure(span_, error.kind, task_.secrets().redact_text(error.message), *trace_.setup_.sink);
  }
  trace_.unsent_.emplace_back(trace_.recorder_->entry_count(), std::move(span_));
}

std::int64_t Span::now_us() const {
  const History& history = trace_.boundary_->history();
  return history.has_more() ? history.next().wall_time_us : task_.world().loop.wall_time().count();
}

}  // namespace nexa::run
