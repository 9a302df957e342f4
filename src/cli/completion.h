#pragma once

#include <string>
#include <vector>

namespace nexa::cli {

// What may stand in the place of a word that is being typed.
struct Completion {
  struct Candidate {
    std::string word;
    std::string description;
  };

  // If not empty, the shell is to offer paths: `/` for folders, `*` for any, or an extension such as `.nx`.
  std::string paths;
  std::vector<Candidate> candidates;
};

// `words` are those after `nexa`, and end with the one being typed, which may be empty. Commands and options
// come from the command tables. What a value may be is told by its name there: RUN, FILE, PATH and so on.
Completion complete(const std::vector<std::string>& words);

}  // namespace nexa::cli
