// `chat`: a conversation with one agent as one run.

#include "cli/chat_command.h"

#include <algorithm>

#include "agent/chat.h"
#include "cli/command.h"
#include "cli/format.h"
#include "cli/loading.h"
#include "cli/run_options.h"
#include "io/silent_console.h"
#include "runtime/invocation.h"
#include "runtime/operator.h"
#include "support/unicode.h"

namespace nexa::cli {
namespace {

using agent::Chat;
using journal::Status;
using runtime::Execution;
using runtime::refuse;

struct ChatOptions {
  ProgramOptions program;
  std::string agent;
  std::optional<std::string> id;
  run::Limits limits;

  void declare(Grammar& grammar) {
    grammar.add_store();
    program.add_file(grammar);
    grammar.add("AGENT", agent, "An agent of that program").required();
    grammar.add("--id KEY", id, "Start the conversation of this id, or come back to it");
    add_limits(grammar, limits);
  }
};

// Null unless this process has run it.
Chat* chat_of(Execution& execution) {
  return execution.run() == nullptr ? nullptr : &execution.run()->attachments().get<Chat>();
}

void remark(Session& session, std::string_view text) {
  session.terminal.write_error(session.terminal.error_palette()(Style::Dim, escape_controls(text)) + "\n");
}

// The conversation is stored nowhere but in the journal, so it is replayed to get it.
Chat recall(Session& session, const std::string& run_id) {
  io::SilentConsole silence;
  const Attended replayed = attend(session, session.runtime.replay(run_id, silence));
  if (replayed.ending.fault) throw run::Fault{*replayed.ending.fault};
  Chat chat = *chat_of(*replayed.execution);
  const run::Secrets& secrets = replayed.execution->secrets();
  for (Chat::Turn& turn : chat.recent)
    turn = {secrets.redact_text(turn.message), secrets.redact_text(turn.response)};
  return chat;
}

void show_recent_turns(Session& session, const Chat& chat) {
  if (const std::size_t hidden = chat.turn_count - chat.recent.size(); hidden > 0)
    remark(session, fmt::format("({})", count_of(static_cast<std::int64_t>(hidden), "earlier turn")));
  for (const Chat::Turn& turn : chat.recent) {
    remark(session, "> " + turn.message);
    if (!turn.response.empty()) remark(session, turn.response);
  }
}

void check_is_this_chat(Session& session, const ChatOptions& options, const journal::RunRecord& record,
                        const runtime::Program& program) {
  const journal::RunOrigin& origin = record.origin;
  if (origin.program_path != program.path() ||
      member_text(session.runtime.stored_invocation(origin), "chat") != options.agent) {
    refuse("run {} is no conversation with `{}` of this program; choose another id", origin.id,
           options.agent);
  }
  if (record.summary.status == Status::Completed)
    refuse("the conversation {} has ended; choose another id", origin.id);
}

bool is_waiting_for_return(Session& session, const journal::RunRecord& record) {
  return std::ranges::any_of(
      runtime::current_report(session.runtime, record).pending,
      [](const run::PendingItem& item) { return item.kind == "signal" && item.name == agent::chat_signal; });
}

// `earlier_failures` are those of turns before this command.
int converse(Session& session, const ChatOptions& options, std::unique_ptr<Execution> execution,
             std::size_t earlier_failures) {
  const bool is_typed = session.terminal.is_input_typed();
  if (Chat* chat = chat_of(*execution)) chat->ends_with_input = !options.id;
  if (is_typed)
    remark(session,
           fmt::format("Talking to {}. Ctrl-D {}.", options.agent, options.id ? "leaves" : "ends it"));

  const Attended attended = attend(session, std::move(execution));
  explain(session, attended);
  const Chat* chat = chat_of(*attended.execution);
  const Status status = attended.ending.report.status;
  const bool has_read_all =
      chat != nullptr && (status == Status::Completed || (chat->is_left && status == Status::Waiting));
  if (!has_read_all) return exit_code_of(attended);

  if (status == Status::Completed) {
    std::vector<std::string> kept = session.options.words;
    kept.insert(kept.end(), {"--id", "KEY"});
    const SourceView no_sources;
    const Adviser adviser{session, session.terminal.error_palette(), attended.execution->run_id(),
                          no_sources};
    session.terminal.write_error("The conversation has ended. To start one that you can come back to:\n" +
                                 adviser.suggest(kept));
  }
  // A person has seen the failure and gone on. A script has not.
  return !is_typed && chat->failure_count > earlier_failures ? exit_codes::failed : exit_codes::success;
}

int come_back(Session& session, const ChatOptions& options, const journal::RunRecord& record) {
  const std::string& run_id = record.origin.id;
  const std::shared_ptr<const runtime::Program> program = load(session, options.program);
  check_is_this_chat(session, options, record, *program);
  const Chat earlier = recall(session, run_id);
  if (is_waiting_for_return(session, record))
    runtime::Operator{session.runtime, run_id}.signal(std::string{agent::chat_signal}, {});

  const runtime::ResumeOptions resume{.limits = options.limits,
                                      .is_retry = is_finished(record.summary.status),
                                      .input = run::InputSource::Continuing};
  std::unique_ptr<Execution> execution = session.runtime.resume(run_id, resume, session.terminal);
  if (execution->program() && execution->program()->files() != program->files())
    remark(session,
           "The program has changed, but this conversation goes on with the one that it began with.");
  show_recent_turns(session, earlier);
  return converse(session, options, std::move(execution), earlier.failure_count);
}

int chat_command(Session& session, const ChatOptions& options) {
  if (options.id && session.platform.has_store()) {
    if (const auto record = session.platform.store().find(*options.id))
      return come_back(session, options, *record);
  }
  std::shared_ptr<const runtime::Program> program = load_runnable(session, options.program);
  const Value invocation = runtime::invoke_chat(*program, options.agent);
  // Another conversation with the same agent is not the same job.
  const runtime::StartOptions start{.id = options.id, .limits = options.limits, .ignores_twin = true};
  return converse(session, options,
                  session.runtime.start(std::move(program), invocation, start, session.terminal), 0);
}

}  // namespace

Commands chat_commands() {
  static constexpr std::array commands{
      command<ChatOptions, chat_command>("chat", "Talk to one agent", "nexa chat desk.nx Clerk --id refunds"),
  };
  return commands;
}

std::string advise_on_chat(const Session& session, const Attended& attended, const Adviser& adviser) {
  const Chat* chat = chat_of(*attended.execution);
  const run::Ending& ending = attended.ending;
  if (chat == nullptr || chat->agent.empty() || !ending.is_stored) return {};
  const Status status = ending.report.status;
  const bool was_stopped = status == Status::Cancelled || status == Status::Interrupted;
  if (ending.fault ? ending.fault->kind() != run::Fault::Kind::NeedsInput : !was_stopped && !chat->is_left)
    return {};

  const std::string path =
      runtime::shorten_path(attended.execution->program()->path(), session.platform.working_folder());
  return "The conversation is kept. To come back to it:\n" +
         adviser.suggest({"chat", path, chat->agent, "--id", attended.execution->run_id()});
}

}  // namespace nexa::cli
