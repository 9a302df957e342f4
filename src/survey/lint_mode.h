#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace nexa::survey {

// What a missing annotation is: nothing, a warning or an error.
enum class LintMode : std::uint8_t { Default, Warn, Strict };

// The message names the place.
class BadSetting : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `place` is where the word was found. Throws BadSetting.
LintMode parse_lint_mode(std::string_view word, std::string_view place);

// `[lint] mode` of the nearest `nexa.toml` in or above the program's folder, or else in the working folder.
// Throws BadSetting and io::FileError.
LintMode configured_lint_mode(const std::string& program_path, const std::string& working_folder);

}  // namespace nexa::survey
