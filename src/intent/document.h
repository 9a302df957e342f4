#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A `.nxintent` file. docs/checks.md describes it.
namespace nexa::intent {

struct Term {
  std::string pattern;
  std::vector<std::string> phrases;
};

struct Scenario {
  std::string name;
  // Empty if it has none.
  std::string when;
  std::vector<std::string> checks;
};

struct Feature {
  std::string name;
  std::string id;
  std::vector<Scenario> scenarios;
};

struct Document {
  std::vector<Term> glossary;
  std::vector<Feature> features;
};

// Both throw a Refusal.

// The program's twin, or else the only intent file in its folder, or else in the folder above.
std::string find_document(const std::string& program_path);
// Refuses a line that could be a mistyped check, since leaving that out would let a scenario pass.
Document read_document(const std::string& path);

}  // namespace nexa::intent
