#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "check/draft.h"
#include "lsp/outline.h"
#include "lsp/positions.h"

namespace nexa::lsp {

// All that is known of a file and its includes at one moment. Of an Open Program, the draft has only the
// source.
class Analysis {
 public:
  Analysis(const std::string& path, const Catalog& builtins, const SourceReader& reader);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis() = default;

  const SourceSet& sources() const { return draft.program.sources; }
  // Null if it was not loaded.
  const SourceFile* find_file(std::string_view canonical_path) const;
  const Positions& positions(const SourceFile& file) const { return positions_[file.id]; }
  // The span must be a place.
  Value range_of(Span span) const;

  const Catalog& catalog;
  Draft draft;
  std::vector<Symbol> symbols;
  bool is_open_program = false;
  // An Open Program's diagnostics, as `open::CheckReport` has them.
  std::vector<Value> open_diagnostics;

 private:
  std::vector<Positions> positions_;
};

// A place in an analysed file.
struct Cursor {
  const Analysis& analysis;
  const SourceFile& file;
  // As in spans.
  std::uint32_t offset = 0;
};

}  // namespace nexa::lsp
