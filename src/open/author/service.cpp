#include "open/author/service.h"

#include <algorithm>
#include <limits>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/base/fields.h"
#include "open/evidence/evidence.h"
#include "open/lifecycle/events.h"
#include "open/source/check.h"
#include "support/text.h"

namespace nexa::open {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

Fields read_parameters(const Value& parameters, std::initializer_list<std::string_view> known) {
  return {parameters, invalid_parameters, "params", known};
}

CheckReport check_given_source(const Fields& fields) {
  return check_source(fields.text("path", "<source>"), fields.text("source"));
}

Budget read_budget(const Fields& fields) {
  Budget budget;
  if (fields.any("budget").is_null()) return budget;
  const Fields given =
      fields.object("budget", {"max_model_calls", "max_tokens", "max_output_tokens", "timeout_seconds"});
  budget.max_model_calls = given.integer("max_model_calls", budget.max_model_calls, 0, most_model_calls);
  budget.max_tokens = given.integer("max_tokens", budget.max_tokens, 1, largest);
  budget.max_output_tokens = given.integer("max_output_tokens", budget.max_output_tokens, 1, largest);
  budget.timeout_seconds = given.seconds("timeout_seconds", budget.timeout_seconds, longest_timeout_seconds);
  return budget;
}

EvidenceContext read_context(const Fields& fields) {
  const Fields given = fields.object(
      "context", {"subject_digest", "policy_digest", "dependencies", "now", "task_id", "revoked"});
  for (const char* key : {"subject_digest", "policy_digest"}) given.text(key);
  given.text("task_id", "");
  given.texts("revoked");
  check_dependencies(given, "dependencies");
  if (!given.any("now").is(Tag::Int) && !given.any("now").is(Tag::Float))
    given.refuse("now", "must be a number");
  return to_context(fields.any("context"));
}

}  // namespace

const std::array<AuthorService::NamedMethod, 9> AuthorService::methods{{
    {"initialize", &AuthorService::initialize},
    {"program/check", &AuthorService::check_program},
    {"revision/propose", &AuthorService::propose_revision},
    {"goal/resolve", &AuthorService::resolve_goal},
    {"activity/read", &AuthorService::read_activity},
    {"activity/cancel", &AuthorService::cancel_activity},
    {"author/answer", &AuthorService::answer},
    {"events/read", &AuthorService::list_events},
    {"evidence/explain", &AuthorService::explain_record},
}};

AuthorService::Method AuthorService::find_method(std::string_view name) {
  const auto* found = std::ranges::find(methods, name, &NamedMethod::name);
  return found == methods.end() ? nullptr : found->method;
}

Value AuthorService::initialize(const Value& parameters) {
  const Fields fields = read_parameters(parameters, {"protocol_version", "client"});
  if (fields.text("protocol_version", language_version) != language_version)
    fields.refuse("protocol_version", "must be \"3.0\"");
  Value names = make_list();
  for (const NamedMethod& method : methods) names.own_items().emplace_back(method.name);
  return make_versioned(
      {{"protocol_version", language_version}, {"methods", names}, {"max_inflight", most_attempts_at_once}});
}

Value AuthorService::check_program(const Value& parameters) {
  return to_value(check_given_source(read_parameters(parameters, {"source", "path"})));
}

Value AuthorService::propose_revision(const Value& parameters) {
  const Fields fields = read_parameters(parameters, {"source", "path", "program_id", "expected_revision"});
  const std::string program_id = fields.name("program_id");
  if (!fields.has("expected_revision")) fields.refuse("expected_revision", "is missing; it is null at first");
  const std::optional<std::string> expected = fields.text_or_null("expected_revision");
  const CheckReport report = check_given_source(fields);
  if (!report.program) return make_map({{"diagnostics", make_list(report.diagnostics)}});
  return make_map({{"revision", commit_draft(program_id, expected, *report.program, "revision_proposed")},
                   {"obligations", make_text_list(report.program->obligations())}});
}

std::string AuthorService::commit_draft(const std::string& program_id,
                                        const std::optional<std::string>& expected, const Program& program,
                                        std::string_view event) {
  const Shelf& shelf = workshop_.shelf();
  while (true) {
    const std::optional<Draft> parent = find_draft(shelf, program_id);
    require_revision(parent, expected);
    Shelf::Edits edits{shelf};
    std::string revision = plan_draft(edits, program_id, parent, program, "");
    EventWriter{shelf, edits, program_id}.add(event, revision);
    if (shelf.commit(std::move(edits))) return revision;
  }
}

Value AuthorService::resolve_goal(const Value& parameters) {
  const Fields fields =
      read_parameters(parameters, {"program_id", "expected_revision", "goal", "input_json", "budget"});
  Attempts::Request request{.program_id = fields.name("program_id"),
                            .revision = fields.name("expected_revision"),
                            .input = fields.json("input_json", "{}"),
                            .budget = read_budget(fields)};
  const std::string goal_name = fields.name("goal");
  if (environment_ == nullptr)
    fail("model_unavailable", "start `nexa author` with --environment to resolve goals");

  const Shelf& shelf = workshop_.shelf();
  require_revision(find_draft(shelf, request.program_id), request.revision);
  const Program program = program_of(shelf, read_revision(shelf, request.revision));
  const Goal* goal = program.find_goal(goal_name);
  if (goal == nullptr) fail("unknown_goal", "the draft has no goal `{}`", goal_name);
  request.goal = *goal;
  return make_map({{"activity_id", attempts_.begin(*environment_, std::move(request))}});
}

Value AuthorService::read_activity(const Value& parameters) {
  return attempts_.read(read_parameters(parameters, {"object_id"}).name("object_id"));
}

Value AuthorService::cancel_activity(const Value& parameters) {
  return attempts_.cancel(read_parameters(parameters, {"object_id"}).name("object_id"));
}

Value AuthorService::answer(const Value& parameters) {
  const Fields fields =
      read_parameters(parameters, {"program_id", "expected_revision", "request_id", "answer"});
  const std::string program_id = fields.name("program_id");
  const std::string expected = fields.name("expected_revision");
  const std::string text = fields.text("answer");
  if (trim(text).empty()) fields.refuse("answer", "may not be empty");
  const Value asker = attempts_.find_asker(fields.name("request_id"));
  if (member_text(asker, "program_id") != program_id)
    fail("clarification_missing", "no such question has been asked about this program");

  // An answer is to the wording that raised the question, and to no later one.
  const Shelf& shelf = workshop_.shelf();
  const std::string asked_at{member_text(asker, "revision")};
  require_revision(find_draft(shelf, program_id), asked_at);
  Program program = program_of(shelf, read_revision(shelf, asked_at));
  std::ranges::find(program.goals, member_text(asker, "goal"), &Goal::name)->intent +=
      "\nAuthor clarification: " + text;
  return make_map({{"revision", commit_draft(program_id, expected, program, "author_answered")}});
}

Value AuthorService::list_events(const Value& parameters) {
  const Fields fields = read_parameters(parameters, {"program_id", "after"});
  const std::string program_id = fields.name("program_id");
  const std::int64_t after = fields.integer("after", 0, 0, largest);
  return make_map({{"events", make_list(read_events(workshop_.shelf(), program_id, after))}});
}

Value AuthorService::explain_record(const Value& parameters) {
  const Fields fields = read_parameters(parameters, {"object_id", "context"});
  const std::string digest = fields.name("object_id");
  const std::optional<EvidenceContext> context =
      fields.any("context").is_null() ? std::nullopt : std::optional{read_context(fields)};
  const Value record = workshop_.shelf().object("evidence", digest);
  return make_map({{"record", record}, {"validity", context ? validity_of(record, *context) : Value{}}});
}

}  // namespace nexa::open
