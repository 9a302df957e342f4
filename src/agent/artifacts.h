#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "agent/tool.h"

// A long tool result is kept in a file, and the model reads as much of it as it needs.
namespace nexa::agent {

inline constexpr std::size_t artifact_threshold_characters = 16000;

// An attachment, for a host that wants other settings.
struct ArtifactSettings {
  std::string folder = ".nexa/artifacts";
  std::int64_t threshold_characters = artifact_threshold_characters;
};

bool needs_artifact(const run::Task& task, std::string_view text);

// Saves the text, and gives what the model is told in its place.
vm::Routine<std::string> save_artifact(run::Task& task, const std::string& text);

ToolPointer artifact_reader();

}  // namespace nexa::agent
