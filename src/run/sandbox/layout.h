#pragma once

#include <string>
#include <string_view>

#include "io/sandbox.h"
#include "run/sandbox/own_files.h"

// What a sandboxed tool sees of the disk. Commands get it as mounts, and `std.fs` as checks on paths.
namespace nexa::run {

// Whether the path is or lies under a place for keys, journals or cached answers.
bool is_private_path(std::string_view path);

// Whether it is or lies under something of a repository's that git will run, or that tells it what to run.
bool is_git_control_path(std::string_view path);

// With no symbolic link in it. Empty if there is no such file.
std::string real_path(const std::string& path);

// Whether confined code finds this file, however the links on the way to it lead.
bool is_in_sandbox(const std::string& path, const std::string& working_folder);

// The working folder as it is now: writable, apart from those two kinds of path and the run's own files.
// It walks the whole folder.
io::Sandbox lay_out_sandbox(const std::string& working_folder, const OwnFiles& own);

}  // namespace nexa::run
