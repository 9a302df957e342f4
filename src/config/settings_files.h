#pragma once

#include <string>
#include <vector>

namespace nexa::config {

// The `.nxs` files that a run takes its settings from. Each beats those after it.
std::vector<std::string> settings_files(const std::string& working_folder, const std::string& program_folder);

}  // namespace nexa::config
