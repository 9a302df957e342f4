// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <cmath>

#include "cli/commands.h"

namespace nexa::cli {
namespace {

const CLI::Validator& positive() {
  static const CLI::Validator validator{
      [](const std::string& text) {
        const double number = std::strtod(text.c_str(), nullptr);
        return number > 0 && std::isfinite(number) ? "" : "must be a number above 0";
      },
      ""};
  return validator;
}

class Grammar {
 public:
  explicit Grammar(Options& options) : options_{options} {
    app_.set_version_flag("-v,--version", "Nexa " NEXA_VERSION);
    app_.require_subcommand(0, 1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return std::string{"error: "} + error.what() + "\nAdd --help to see what the command takes.\n";
    });
    add_program_commands();
    add_store_commands();
    add_run_commands();
    add_operator_commands();
    add_agent_commands();
    add_chat_command();
    add_cache_command();
    add_mcp_command();
    add(app_, "builtins", builtins_command, "List the built-in functions and methods",
        "nexa builtins | grep http");
  }

  CLI::App& app() { return app_; }
  Command chosen() const { return chosen_; }

 private:
  CLI::App& add(CLI::App& parent, const char* name, Command command, const char* summary,
                const char* example) {
    CLI::App& app = *parent.add_subcommand(name, summary);
    app.preparse_callback([this, command](std::size_t) { chosen_ = command; });
    app.footer(std::string{"Example:\n  "} + example);
    app.add_flag("--json", options_.json, "Print JSON");
    return app;
  }

  CLI::App& add_with_store(CLI::App& parent, const char* name, Command command, const char* summary,
                           const char* example) {
    CLI::App& app = add(parent, name, command, summary, example);
    app.add_option("--store", options_.store,
                   "The store of runs (default: NEXA_STORE, or .nexa/store.sqlite3)")
        ->type_name("PATH");
    return app;
  }

  CLI::App& add_for_run(const char* name, Command command, const char* summary, const char* example) {
    CLI::App& app = add_with_store(app_, name, command, summary, example);
    app.add_option("RUN", options_.run, "A run's id, or the start of it")->required();
    return app;
  }

  CLI::App& add_for_item(const char* name, Command command, const char* summary, const char* example) {
    CLI::App& app = add_for_run(name, command, summary, example);
    app.add_option("ID", options_.item,
                   "The pending item, or its tool call; a terminal asks if it is left out");
    app.add_option("--reason", options_.reason, "Why, for the journal")->type_name("TEXT");
    add_no_resume(app);
    return app;
  }

  void add_no_resume(CLI::App& app) { app.add_flag("--no-resume", options_.no_resume, "Only record it"); }

  void add_program(CLI::App& app) {
    app.add_option("FILE", options_.file, "A .nx program")->required();
    app.add_option("--input", options_.inputs, "A parameter of `main`, or a global")
        ->type_name("NAME=TEXT")
        ->allow_extra_args(false);
    const std::map<std::string, HarnessMode> modes{
        {"off", HarnessMode::Off}, {"warn", HarnessMode::Warn}, {"strict", HarnessMode::Strict}};
    app.add_option_function<std::string>(
           "--harness", [this, modes](const std::string& mode) { options_.harness = modes.at(mode); },
           "What breaking a harness rule does (default: warn)")
        ->check(CLI::IsMember(modes));
  }

  void add_limits(CLI::App& app) {
    run::Limits& limits = options_.limits;
    app.add_option("--timeout", limits.timeout_seconds, "Stop after this long at work")
        ->type_name("SECONDS")
        ->check(positive());
    app.add_option("--max-tokens", limits.max_tokens, "Stop after this many input and output tokens")
        ->check(positive());
    app.add_option("--max-model-calls", limits.max_model_calls, "Stop after this many model requests")
        ->check(positive());
    app.add_option("--max-cost", limits.max_cost, "Stop at this cost, by PRICES in the configuration")
        ->check(positive());
  }

  void add_program_commands() {
    CLI::App& run = add_with_store(app_, "run", run_command, "Run a program",
                                   "nexa run desk.nx --input tickets=today.csv --id refunds-2027-01-02");
    add_program(run);
    add_limits(run);
    CLI::Option* id =
        run.add_option("--id", options_.id, "Start the run of this id, or resume it, or report its ending")
            ->type_name("KEY");
    add_new(run)->excludes(id);

    CLI::App& check = add(app_, "check", check_command, "Report a program's errors and warnings",
                          "nexa check desk.nx --deny-warnings");
    add_program(check);
    check.add_flag("--deny-warnings", options_.deny_warnings, "Refuse the program for a warning too");
    check.add_flag("--effects", options_.lists_effects,
                   "List the writes of each flow and tool, and how they recover");

    add_program(add(app_, "build", build_command, "Write a Python module that loads a program",
                    "nexa build desk.nx"));

    CLI::App& test = add(app_, "test", test_command, "Run a program's tests", "nexa test desk.nx --record");
    add_program(test);
    test.add_flag("--record", options_.record, "Ask the real model, and keep its replies for later runs");
  }

  void add_agent_commands() {
    CLI::App& agent =
        add_for_turn("agent", agent_command, "Give one agent a task, and print one line of JSON",
                     "nexa agent desk.nx Clerk 'Refund order A-101'");
    add_program(agent);
    agent.add_option("NAME", options_.agent, "An agent of that program")->required();
    CLI::Option* task = agent.add_option("TASK", options_.task, "What to tell it");
    CLI::Option* resume =
        agent.add_option("--resume", options_.run, "Go on with this run")->type_name("RUN")->excludes(task);
    CLI::Option* approve = agent.add_option("--approve", options_.approved_call, "Approve this tool call")
                               ->type_name("CALL")
                               ->needs(resume);
    agent.add_option("--deny", options_.denied_call, "Deny it")
        ->type_name("CALL")
        ->needs(resume)
        ->excludes(approve);
    agent.add_option("--timeout", options_.agent_timeout_seconds, "For the turn (default: 300)")
        ->type_name("SECONDS")
        ->check(positive());
    agent.add_option("--max-tool-calls", options_.max_tool_calls, "For the turn (default: 20)")
        ->check(CLI::NonNegativeNumber.description(""));

    CLI::App& next = add_for_turn("continue", continue_command, "Give a finished `nexa agent` run a new turn",
                                  "nexa continue 3f9a 'And order A-102'");
    next.add_option("RUN", options_.run, "A run's id, or the start of it")->required();
    next.add_option("TEXT", options_.task, "What to tell the agent")->required();
  }

  void add_chat_command() {
    CLI::App& chat = add_with_store(app_, "chat", chat_command, "Talk to one agent",
                                    "nexa chat desk.nx Clerk --id refunds");
    chat.remove_option(chat.get_option("--json"));
    chat.add_option("FILE", options_.file, "A .nx program")->required();
    chat.add_option("AGENT", options_.agent, "An agent of that program")->required();
    chat.add_option("--id", options_.id, "Start the conversation of this id, or come back to it")
        ->type_name("KEY");
    add_limits(chat);
  }

  void add_cache_command() {
    CLI::App& cache = *app_.add_subcommand("cache", "Manage cached answers")->require_subcommand(1);
    CLI::App& clear =
        add(cache, "clear", clear_cache_command, "Delete this folder's cached answers", "nexa cache clear");
    clear.remove_option(clear.get_option("--json"));
  }

  void add_mcp_command() {
    CLI::App& mcp = add_with_store(app_, "mcp", mcp_command, "Serve a program's flows as MCP tools",
                                   "nexa mcp desk.nx --http 8000");
    add_program(mcp);
    for (const char* name : {"--json", "--input"}) mcp.remove_option(mcp.get_option(name));
    add_limits(mcp);
    mcp.add_option("--http", options_.http_address,
                   "Serve HTTP, not standard input and output, and print the URL (default host: 127.0.0.1)")
        ->type_name("[HOST:]PORT");
  }

  // These always print JSON.
  CLI::App& add_for_turn(const char* name, Command command, const char* summary, const char* example) {
    CLI::App& app = add_with_store(app_, name, command, summary, example);
    app.final_callback([this] { options_.json = true; });
    app.add_option("--checkpoint", options_.store, "The same as --store")->type_name("PATH");
    add_new(app);
    return app;
  }

  CLI::Option* add_new(CLI::App& app) {
    return app.add_flag("--new", options_.start_anew,
                        "Start even though an unfinished run has begun to write");
  }

  void add_store_commands() {
    CLI::App& runs = add_with_store(app_, "runs", runs_command, "List runs, newest first",
                                    "nexa runs --status waiting_approval");
    runs.add_option("--status", options_.status, "Only those with this status");
    runs.add_option("--limit", options_.most_rows, "At most this many (default: 50, or all with --json)")
        ->check(positive());
    add_with_store(runs, "prune", prune_command, "Delete finished runs", "nexa runs prune --older-than 30d")
        .add_option("--older-than", options_.older_than, "Such as 30d, 12h or 0s")
        ->type_name("AGE")
        ->required();

    add_for_run("show", show_command, "Show a run's timeline", "nexa show 3f9a");
  }

  void add_run_commands() {
    CLI::App& resume = add_with_store(app_, "resume", resume_command, "Go on with an unfinished run",
                                      "nexa resume 3f9a --with desk.nx");
    CLI::Option* run = resume.add_option(
        "RUN", options_.run, "A run's id, or the start of it; needless if only one is unfinished");
    CLI::Option* all = resume.add_flag("--all", options_.all, "Every run that can go on")->excludes(run);
    resume.add_option("--with", options_.with_file, "Go on with this source, if the journal matches it")
        ->type_name("FILE")
        ->excludes(all);
    add_limits(resume);

    CLI::App& retry = add_for_run("retry", retry_command, "Take up a failed or stopped run again",
                                  "nexa retry 3f9a --max-tokens 200000");
    retry.add_option("--with", options_.with_file, "Go on with this source, if the journal matches it")
        ->type_name("FILE");
    add_limits(retry);
    add_for_run("replay", replay_command, "Run it again from its journal, with no effects",
                "nexa replay 3f9a");
  }

  void add_operator_commands() {
    CLI::App& approve = add_for_item("approve", approve_command, "Approve what a run is waiting for",
                                     R"(nexa approve 3f9a 12 --arguments '{"order": "A-17", "cents": 500}')");
    CLI::Option* edit =
        approve.add_option("--arguments", options_.arguments, "Call the tool with these instead")
            ->type_name("JSON");
    approve.add_flag("--all", options_.all, "All that are pending now")
        ->excludes(approve.get_option("ID"))
        ->excludes(edit);

    add_for_item("deny", deny_command, "Deny what a run is waiting for",
                 "nexa deny 3f9a 12 --reason 'out of warranty'");

    CLI::App& resolve =
        add_for_item("resolve", resolve_command, "Say what became of a write with an unknown outcome",
                     R"(nexa resolve 3f9a 12 --result '{"status": 200, "body": "ok"}')");
    resolve.add_option("--result", options_.result, "It happened, with this result")->type_name("JSON");
    resolve.add_option("--error", options_.error, "It failed, with this message")->type_name("TEXT");
    resolve.add_flag("--retry", options_.retry, "It never happened, so do it");

    CLI::App& signal = add_for_run("signal", signal_command, "Send a run a signal",
                                   R"(nexa signal 3f9a paid '{"cents": 500}')");
    signal.add_option("NAME", options_.signal_name, "As in wait_for(NAME)")->required();
    signal.add_option("JSON", options_.signal_data, "What wait_for gives (default: null)");
    add_no_resume(signal);

    add_for_run("cancel", cancel_command, "Stop a run, with its cleanup", "nexa cancel 3f9a");
  }

  Options& options_;
  CLI::App app_{"Nexa runs agent programs that survive kill -9.", "nexa"};
  Command chosen_ = nullptr;
};

}  // namespace

int run_command_line(int argument_count, char** arguments) {
  Options options{.words = {arguments + 1, arguments + argument_count}};
  Grammar grammar{options};
  try {
    grammar.app().parse(argument_count, arguments);
  } catch (const CLI::ParseError& error) {
    return grammar.app().exit(error) == 0 ? exit_codes::success : exit_codes::refused;
  }
  if (grammar.chosen() == nullptr) {
    std::fputs(grammar.app().help().c_str(), stderr);
    return exit_codes::refused;
  }
  return dispatch(grammar.chosen(), options);
}

}  // namespace nexa::cli
