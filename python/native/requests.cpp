#include "requests.h"

#include <algorithm>

#include "io/files.h"
#include "run/payload.h"
#include "runtime/operator.h"
#include "runtime/timeline.h"
#include "support/render.h"
#include "support/unicode.h"
#include "value/portable.h"

namespace nexa::native {
namespace {

using journal::RunRecord;
using run::integer_member;
using runtime::Runtime;

// Takes the main file's text from memory.
class TextReader final : public runtime::DiskReader {
 public:
  TextReader(std::string working_folder, std::string_view path, std::string_view text)
      : DiskReader{std::move(working_folder)}, path_{DiskReader::canonical(path)}, text_{text} {}

  std::optional<std::string> read(std::string_view canonical_path) const override {
    return canonical_path == path_ ? text_ : DiskReader::read(canonical_path);
  }

 private:
  std::string path_;
  std::string text_;
};

Value describe_findings(const CheckedProgram& checked) {
  std::vector<Value> findings;
  for (const Diagnostic& finding : checked.diagnostics.kept()) {
    const Location start = checked.sources.locate(finding.primary.span);
    findings.push_back(make_map({{"severity", finding.severity == Severity::Error ? "error" : "warning"},
                                 {"code", code_id(finding.code)},
                                 {"message", repair_utf8(finding.message)},
                                 {"file", repair_utf8(start.file)},
                                 {"line", start.line},
                                 {"column", start.column},
                                 {"help", repair_utf8(finding.help_text)}}));
  }
  return make_list(std::move(findings));
}

// A map from each name to `flow`, `tool` or `agent`.
Value describe_declarations(const CheckedProgram& checked) {
  Value names = make_map();
  for (const FunctionInfo& function : checked.functions) {
    if (!function.agent)
      names.own_map().set(function.syntax->name.text, function.tool != nullptr ? "tool" : "flow");
  }
  for (const ToolInfo& tool : checked.tools) names.own_map().set(tool.syntax->name.text, "tool");
  for (const AgentInfo& agent : checked.agents) names.own_map().set(agent.syntax->name.text, "agent");
  return names;
}

// The states that Python saves wait in the run's inbox, as `{revision, entries, state}`. No run takes them
// in.
struct Saves {
  Saves(Runtime& runtime, const journal::RunOrigin& origin)
      : configuration{config::Configuration::load(runtime.platform().environment(), origin.working_folder,
                                                  io::folder_of(origin.program_path), "")},
        entries{runtime.platform().store().entries(origin.id)} {
    for (journal::Message& message : runtime.platform().store().inbox(origin.id)) {
      Value body = from_portable(secrets.restore_json(std::move(message.body)));
      if (!member(body, "revision").is_null()) {
        numbers.push_back(message.number);
        latest = std::move(body);
      } else if (const Value item = member(body, "item"); !item.is_null()) {
        answers.own_map().set(item, member(body, "outcome"));
      }
    }
  }

  // Each entry counts as a save.
  std::int64_t revision() const {
    return integer_member(latest, "revision") + std::ssize(entries) - integer_member(latest, "entries");
  }

  config::Configuration configuration;
  run::Secrets secrets{configuration};
  std::vector<journal::Entry> entries;
  // Of the messages that hold a save.
  std::vector<std::int64_t> numbers;
  Value latest;
  // What operators have said, by pending item.
  Value answers = make_map();
};

// All that Python needs to make a RunState of a stored run, short of replaying it.
Value find(Runtime& runtime, const std::string& run_id) {
  if (!runtime.platform().has_store()) return {};
  const std::optional<RunRecord> record = runtime.platform().store().find(run_id);
  if (!record) return {};
  Saves saves{runtime, record->origin};
  const std::vector<journal::Entry>& entries = saves.entries;
  const auto setup = std::ranges::find(entries, "agent.setup", &journal::Entry::name);
  const bool has_setup = setup != entries.end();
  return make_map(
      {{"report", describe(run_id, run::read_report(record->summary))},
       {"invocation", member(from_portable(record->origin.invocation), "call")},
       {"answers", saves.answers},
       {"revision", saves.revision()},
       {"is_begun", !entries.empty()},
       {"elapsed", entries.empty() ? 0.0 : static_cast<double>(entries.back().active_time_us) / 1e6},
       {"setup", has_setup ? member(run::decode_payload(*setup, saves.secrets), "value") : Value{}},
       {"saved", has_setup ? Value{} : member(saves.latest, "state")}});
}

Value describe_now(const Runtime& runtime, const RunRecord& record) {
  return describe(record.origin.id, runtime::current_report(runtime, record));
}

Value list_runs(Runtime& runtime, const Value& word) {
  if (!runtime.platform().has_store()) return make_list();
  std::vector<Value> reports;
  const journal::RunFilter filter{.status = journal::parse_status(member_text(word, "status"))};
  for (const RunRecord& record : runtime.platform().store().list(filter))
    reports.push_back(describe_now(runtime, record));
  return make_list(std::move(reports));
}

Value list_entries(Runtime& runtime, const std::string& run_id) {
  std::vector<Value> described;
  for (const journal::Entry& entry : runtime.platform().store().entries(runtime.find_run(run_id).origin.id))
    described.push_back(runtime::describe_entry(entry, described.size() + 1));
  return make_list(std::move(described));
}

void decide(runtime::Operator& desk, std::string_view verb, const Value& word) {
  const std::string reason{member_text(word, "reason")};
  const run::PendingItem item =
      desk.find_item(verb == "resolve" ? "unknown" : "approval", member_text(word, "item"));
  if (verb == "approve") {
    const Value edited = member(word, "arguments");
    desk.approve(item, edited.is_null() ? std::nullopt : std::optional{edited}, reason);
  } else if (verb == "deny") {
    desk.deny(item, reason);
  } else if (const Value error = member(word, "error"); !error.is_null()) {
    desk.resolve_as_failed(item, std::string{member_text(word, "error")}, reason);
  } else if (run::has_flag(word, "retry")) {
    desk.resolve_as_never_happened(item, reason);
  } else {
    desk.resolve_as_done(item, member(word, "result"), reason);
  }
}

// A saved state that has not ended is nobody's until Python goes on with it.
journal::RunSummary summary_of(const Value& state, bool is_over, io::Duration now) {
  run::Report report{.status = journal::Status::Interrupted};
  const auto status = journal::parse_status(member_text(state, "status"));
  if (status && is_over) report.status = *status;
  if (report.status == journal::Status::Completed) report.result = member(state, "output");
  if (report.status == journal::Status::Failed)
    report.error = run::describe_error(make_error(kinds::agent, std::string{member_text(state, "error")}));
  return {.status = report.status, .detail = to_portable(to_value(report)), .updated_us = now.count()};
}

}  // namespace

Value describe(const std::string& run_id, const run::Report& report) {
  Value described = to_value(report);
  described.own_map().set("run_id", run_id);
  described.own_map().set("status", name_of(report.status));
  return described;
}

Value check(Runtime& runtime, const Value& word) {
  const std::string_view mode = member_text(word, "harness");
  CheckOptions options{.harness = mode == "off"      ? HarnessMode::Off
                                  : mode == "strict" ? HarnessMode::Strict
                                                     : HarnessMode::Warn};
  const Value inputs = member(word, "inputs");
  for (const Value& name : inputs.items()) options.inputs.emplace_back(name.text());
  const std::string_view path = member_text(word, "path");
  const Value text = member(word, "text");
  const std::shared_ptr<const runtime::Program> program =
      text.is_null()
          ? runtime.load(path, options)
          : runtime.load(path, options, TextReader{runtime.platform().working_folder(), path, text.text()});

  const CheckedProgram& checked = program->checked();
  Value found =
      make_map({{"findings", describe_findings(checked)},
                {"rendered", repair_utf8(render_diagnostics(checked.diagnostics, checked.sources))}});
  if (!program->is_runnable()) return found;
  std::vector<Value> sources;
  for (const auto& file : program->files())
    sources.push_back(make_map({{"path", file.path}, {"text", file.text}}));
  found.own_map().set("sources", make_list(std::move(sources)));
  found.own_map().set("declarations", describe_declarations(checked));
  found.own_map().set("has_jobs", !checked.jobs.empty());
  return found;
}

Value operate(Runtime& runtime, const Value& word) {
  const std::string_view verb = member_text(word, "do");
  const std::string run_id{member_text(word, "id")};
  if (verb == "find") return find(runtime, run_id);
  if (verb == "runs") return list_runs(runtime, word);
  if (verb == "entries") return list_entries(runtime, run_id);
  if (verb == "show") return describe_now(runtime, runtime.find_run(run_id));

  runtime::Operator desk{runtime, run_id};
  if (verb == "cancel_run") {
    desk.cancel();
  } else if (verb == "signal") {
    desk.signal(std::string{member_text(word, "name")}, member(word, "data"));
  } else {
    decide(desk, verb, word);
  }
  return describe_now(runtime, desk.record());
}

journal::Commit save_state(Runtime& runtime, const Value& word) {
  const RunRecord record = runtime.find_run(member_text(word, "id"));
  const std::string& run_id = record.origin.id;
  Saves saves{runtime, record.origin};
  const std::int64_t revision = integer_member(word, "revision");
  if (saves.revision() != 0 && saves.revision() != revision) {
    throw journal::Conflict{fmt::format("run {} is at revision {}, but this state is at {}; load it again",
                                        run_id, saves.revision(), revision)};
  }

  const Value state = saves.entries.empty() ? member(word, "state") : Value{};
  const Value body =
      make_map({{"revision", revision + 1}, {"entries", saves.entries.size()}, {"state", state}});
  runtime.platform().store().post(run_id, {.body = run::encode_payload(body, saves.secrets)});
  journal::Commit commit{.messages_taken = saves.numbers};
  if (!state.is_null()) {
    commit.summary = summary_of(state, run::has_flag(word, "is_over"), runtime.platform().loop().wall_time());
    commit.summary->detail = saves.secrets.redact_json(std::move(commit.summary->detail));
  }
  return commit;
}

}  // namespace nexa::native
