#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "syntax/parse.h"
#include "syntax/walk.h"

namespace nexa::format {

// One file's tokens and tree, without its includes.
struct ParsedFile {
  ParsedFile(const std::string& path, std::string text);
  ParsedFile(const ParsedFile&) = delete;
  ParsedFile& operator=(const ParsedFile&) = delete;
  ~ParsedFile() = default;

  // The indexes of the tokens in which a span begins and ends.
  std::size_t first_token(Span span) const { return token_at(span.begin); }
  std::size_t last_token(Span span) const { return token_at(span.end - 1); }
  std::string_view text(Span span) const {
    return {file.text.data() + (span.begin - file.base), span.size()};
  }

  SourceSet sources;
  const SourceFile& file;
  Diagnostics diagnostics;
  Tokens lexed;
  Arena arena;
  ast::File tree;

 private:
  std::size_t token_at(std::uint32_t offset) const;
};

// Whether they have the same tokens, line breaks, comments and tree.
bool is_same_program(const ParsedFile& before, const ParsedFile& after);

}  // namespace nexa::format
