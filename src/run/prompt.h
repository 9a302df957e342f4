#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "run/task.h"

namespace nexa::run {

// As `read_input_line`. A person who is typing sees `prompt` on error output whenever the line is really
// awaited: so again after a resume, where a print would be hidden as a repeat.
vm::Routine<std::optional<std::string>> prompt_for_line(Task& task, std::string prompt);

// The same, but the question is shown wherever the input comes from. It may be a model's words.
vm::Routine<std::optional<std::string>> ask_for_line(Task& task, std::string_view question);
// The same, and a terminal lets the line be edited.
vm::Routine<std::optional<std::string>> ask_for_edited_line(Task& task, std::string_view question);

}  // namespace nexa::run
