#pragma once

#include "cli/session.h"

// Each gives the exit code.
namespace nexa::cli {

using Command = int (*)(Session&);

// program_commands.cpp
int run_command(Session& session);
int check_command(Session& session);

// build_command.cpp
int build_command(Session& session);

// test_command.cpp
int test_command(Session& session);

// mcp_command.cpp
int mcp_command(Session& session);

// agent_commands.cpp
int agent_command(Session& session);
int continue_command(Session& session);

// chat_command.cpp
int chat_command(Session& session);

// cache_command.cpp
int clear_cache_command(Session& session);

// builtins_command.cpp
int builtins_command(Session& session);

// run_commands.cpp
int resume_command(Session& session);
int retry_command(Session& session);
int replay_command(Session& session);

// operator_commands.cpp
int approve_command(Session& session);
int deny_command(Session& session);
int resolve_command(Session& session);
int signal_command(Session& session);
int cancel_command(Session& session);
// Says that a word to a run is recorded, and how the run goes on.
int acknowledge(Session& session, const std::string& run_id);

// store_commands.cpp
int runs_command(Session& session);
int show_command(Session& session);
int prune_command(Session& session);

// Runs the command, and turns whatever it refuses or fails with into a message.
int dispatch(Command command, const Options& options);

}  // namespace nexa::cli
