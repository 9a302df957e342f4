// `open revise`, `status`, `resume`, `cancel` and `capsule`, and `author`.

#include "cli/command.h"
#include "cli/open_options.h"
#include "open/author/protocol.h"
#include "open/capsule/capsule.h"
#include "open/lifecycle/activities.h"
#include "open/lifecycle/revisions.h"

namespace nexa::cli {
namespace {

using open::Workshop;

struct ReviseOptions {
  std::string file;
  OrderOptions order;
  run::Limits limits;

  void declare(Grammar& grammar) {
    add_open_store(grammar);
    grammar.add("FILE", file, "An Open Program").required();
    order.declare(grammar);
    order.add_activation(grammar);
    add_budget(grammar, limits);
  }
};

int revise_command(Session& session, const ReviseOptions& options) {
  const open::Budget budget = to_budget(options.limits);
  return with_workshop(session, [&](Workshop& workshop) {
    open::Order order = make_order(workshop, options.file, require_program(check_open_file(options.file)),
                                   options.order, budget);
    return print_result(session, open::activate(workshop, order));
  });
}

// Scripts give every command the same options, and none of these should fail for a broken environment.
void add_unused_environment(Grammar& grammar, std::string& path) {
  grammar.add("--environment FILE", path, "Not needed here");
}

struct ProgramIdOptions {
  std::string program_id;
  std::string environment;

  void declare(Grammar& grammar) {
    add_open_store(grammar);
    grammar.add("PROGRAM", program_id, "A program's id").required();
    add_unused_environment(grammar, environment);
  }
};

int status_command(Session& session, const ProgramIdOptions& options) {
  return with_workshop(session, [&](Workshop& workshop) {
    return print_result(session, open::active_head(workshop, options.program_id));
  });
}

int resume_command(Session& session, const ProgramIdOptions& options) {
  return with_workshop(session, [&](Workshop& workshop) {
    const Value head = open::active_head(workshop, options.program_id);
    open::mark_interrupted(workshop, options.program_id);
    return print_result(session, head);
  });
}

struct CancelOptions {
  std::string activity_id;
  std::string environment;

  void declare(Grammar& grammar) {
    add_open_store(grammar);
    grammar.add("ACTIVITY", activity_id, "An activity's id, which is that of its run").required();
    add_unused_environment(grammar, environment);
  }
};

int cancel_command(Session& session, const CancelOptions& options) {
  return with_workshop(session, [&](Workshop& workshop) {
    return print_result(session, open::cancel_activity(workshop, options.activity_id));
  });
}

struct ImportOptions {
  std::string path;
  std::string environment;

  void declare(Grammar& grammar) {
    add_open_store(grammar);
    grammar.add("PATH", path, "The capsule's file").required();
    add_unused_environment(grammar, environment);
  }
};

int import_command(Session& session, const ImportOptions& options) {
  return with_workshop(session, [&](Workshop& workshop) {
    return print_result(session, open::import_capsule(workshop, options.path));
  });
}

struct ExportOptions {
  ImportOptions file;
  std::string activity_id;
  open::CapsuleOrigin origin;

  void declare(Grammar& grammar) {
    file.declare(grammar);
    grammar.add("--activity ID", activity_id, "The accepted activity whose candidate it carries").required();
    grammar.add("--source TEXT", origin.source, "Where it comes from").required();
    grammar.add("--creator TEXT", origin.creator, "Who made it").required();
    grammar.add("--license TEXT", origin.license, "On what terms it may be used").required();
  }
};

int export_command(Session& session, const ExportOptions& options) {
  return with_workshop(session, [&](Workshop& workshop) {
    return print_result(
        session, open::export_capsule(workshop, options.file.path, options.activity_id, options.origin));
  });
}

struct AuthorOptions {
  EnvironmentOptions environment;

  void declare(Grammar& grammar) {
    add_open_store(grammar);
    environment.declare(grammar);
  }
};

int author_command(Session& session, const AuthorOptions& options) {
  return with_workshop(session, [&](Workshop& workshop) {
    const std::optional<open::Environment> environment =
        options.environment.path ? std::optional{options.environment.load(workshop)} : std::nullopt;
    open::serve_author(workshop, environment ? &*environment : nullptr, [&](const Value& response) {
      print_result(session, response);
      session.terminal.flush();
    });
    return exit_codes::success;
  });
}

}  // namespace

Commands open_commands() {
  static constexpr std::array commands{
      group("open", "Revisions, activities, patches and capsules of Open Programs"),
      command<ReviseOptions, revise_command>(
          "open revise", "Build a program and make it the active revision",
          "nexa open revise app.nx --environment env.json --expected-revision current"),
      command<ProgramIdOptions, status_command>("open status", "Show a program's active revision",
                                                "nexa open status app"),
      command<ProgramIdOptions, resume_command>(
          "open resume", "Mark activities whose process is gone as interrupted", "nexa open resume app"),
      command<CancelOptions, cancel_command>("open cancel", "Stop an activity",
                                             "nexa open cancel 3f9a0c1d2e4b5a67"),
      group("open capsule", "Carry an admitted candidate to another store"),
      command<ExportOptions, export_command>("open capsule export",
                                             "Write an activity's candidate to a new file",
                                             "nexa open capsule export slug.json --activity 3f9a0c1d2e4b5a67 "
                                             "--source shop --creator tools --license MIT"),
      command<ImportOptions, import_command>("open capsule import", "Take a capsule into the store",
                                             "nexa open capsule import slug.json"),
      command<AuthorOptions, author_command>("author", "Serve an editor of Open Programs, over JSON-RPC",
                                             "nexa author --environment env.json"),
  };
  return commands;
}

}  // namespace nexa::cli
