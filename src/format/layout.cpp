#include "format/layout.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/unicode.h"

namespace nexa::format {
namespace {

constexpr std::size_t indent_cells = 4;
// What follows a bracket further right than this is indented, not aligned.
constexpr std::size_t max_alignment_cells = 72;

// A line that ends in a `//` comment.
struct Remark {
  // Where the comment goes in the output.
  std::size_t offset = 0;
  std::size_t line = 0;
  std::size_t code_cells = 0;
  std::size_t least_gap = 1;
  std::size_t source_column = 0;
};

std::size_t cells_in_last_line(std::string_view text) {
  return display_width(text.substr(text.rfind('\n') + 1));
}

// Comments that the author has put in one column, in consecutive lines, stay in one column.
std::string space_remarks(std::string_view text, const std::vector<Remark>& remarks) {
  const auto parts = [](const Remark& one, const Remark& next) {
    return next.line != one.line + 1 || next.source_column != one.source_column;
  };
  std::string spaced;
  std::size_t done = 0;
  for (auto first = remarks.begin(); first != remarks.end();) {
    auto end = std::adjacent_find(first, remarks.end(), parts);
    if (end != remarks.end()) ++end;
    std::size_t column = 0;
    for (const Remark& remark : std::span(first, end))
      column = std::max(column, remark.code_cells + remark.least_gap);
    for (; first != end; ++first) {
      spaced.append(text.substr(done, first->offset - done)).append(column - first->code_cells, ' ');
      done = first->offset;
    }
  }
  return spaced.append(text.substr(done));
}

class Layout {
 public:
  Layout(const SourceFile& file, std::span<const Piece> pieces)
      : source_(file.text),
        base_(file.base),
        pieces_(pieces),
        offset_(file.line_starts.front()),
        output_(source_.substr(0, offset_)) {
    line_indents_.reserve(pieces.size());
  }

  std::string run() {
    for (const Piece& piece : pieces_) {
      write_comments(piece.span.begin - base_, &piece);
      write_piece(piece);
    }
    write_comments(source_.size(), nullptr);
    if (last_ != Last::Nothing) output_ += line_end();
    return space_remarks(output_, remarks_);
  }

 private:
  enum class Last : std::uint8_t { Nothing, Opener, Token, BlockComment, LineComment };

  struct Frame {
    // Of the closing bracket, and of the lines inside.
    std::size_t outer = 0;
    std::size_t inner = 0;
    bool is_group = false;
  };

  std::string_view line_end() const { return is_crlf_.value_or(false) ? "\r\n" : "\n"; }

  std::size_t indent_of(const Piece& piece) const {
    const Frame& frame = frames_.back();
    if (piece.bracket == Piece::Bracket::Closes) return frame.outer;
    if (piece.owner) return line_indents_[*piece.owner];
    switch (piece.start) {
      case Piece::Start::Item: break;
      case Piece::Start::Continuation: return frame.inner + indent_cells;
      case Piece::Start::Operation: return frame.inner + (frame.is_group ? 0 : indent_cells);
      case Piece::Start::Sequel: return std::max(last_closed_, frame.inner);
    }
    return frame.inner;
  }

  // Skips white space up to `end`, and counts its line breaks.
  void skip_space(std::size_t end) {
    const std::size_t begin = offset_;
    offset_ = std::min(source_.find_first_not_of(" \t\r\n\f", offset_), end);
    gap_ = source_.substr(begin, offset_ - begin);
    breaks_ = static_cast<std::size_t>(std::ranges::count(gap_, '\n'));
    if (breaks_ > 0 && !is_crlf_.has_value()) is_crlf_ = gap_.substr(0, gap_.find('\n')).ends_with('\r');
    if (last_ == Last::LineComment || last_ == Last::Nothing) breaks_ = std::max<std::size_t>(breaks_, 1);
  }

  void start_line(std::size_t indent, bool allows_blank) {
    if (last_ != Last::Nothing) {
      const bool keeps_blank = breaks_ > 1 && allows_blank && last_ != Last::Opener;
      for (int count = keeps_blank ? 2 : 1; count > 0; --count, ++line_) output_ += line_end();
    }
    output_.append(indent, ' ');
    column_ = line_indent_ = indent;
  }

  void write(std::string_view text) {
    output_ += text;
    const auto breaks = static_cast<std::size_t>(std::ranges::count(text, '\n'));
    column_ = (breaks == 0 ? column_ : 0) + cells_in_last_line(text);
    line_ += breaks;
  }

  // Those before `next`, which is null at the end of the file.
  void write_comments(std::size_t end, const Piece* next) {
    const bool is_last_inside = next == nullptr || next->bracket == Piece::Bracket::Closes;
    for (skip_space(end); offset_ < end; skip_space(end)) {
      const std::string_view rest = source_.substr(offset_, end - offset_);
      const bool is_block = rest.starts_with("/*");
      std::string_view comment = rest.substr(0, is_block ? rest.find("*/", 2) + 2 : rest.find('\n'));
      while (comment.ends_with('\r')) comment.remove_suffix(1);

      if (breaks_ > 0) {
        start_line(is_last_inside ? frames_.back().inner : indent_of(*next), true);
      } else if (!is_block) {
        remarks_.push_back({output_.size(), line_, column_, std::max<std::size_t>(gap_.size(), 1),
                            cells_in_last_line(source_.substr(0, offset_))});
      } else if (last_ != Last::Opener || output_.back() == '{') {
        write(" ");
      }
      write(comment);
      offset_ += comment.size();
      last_ = is_block ? Last::BlockComment : Last::LineComment;
    }
  }

  void write_piece(const Piece& piece) {
    const std::string_view text = source_.substr(offset_, piece.span.size());
    const bool closes = piece.bracket == Piece::Bracket::Closes;
    const bool hugs_comment = text == "," || text == ";" || text == ")" || text == "]";
    if (breaks_ > 0) {
      start_line(indent_of(piece), !closes);
    } else if (last_ == Last::BlockComment ? !hugs_comment : piece.is_spaced) {
      write(" ");
    }
    if (breaks_ == 0 && last_ == Last::Opener && column_ <= max_alignment_cells)
      frames_.back().inner = column_;
    line_indents_.push_back(line_indent_);
    write(text);
    offset_ += text.size();

    last_ = Last::Token;
    if (closes) {
      last_closed_ = frames_.back().outer;
      line_indent_ = std::min(line_indent_, last_closed_);
      frames_.pop_back();
    } else if (piece.bracket != Piece::Bracket::None) {
      const std::size_t outer = piece.owner ? line_indents_[*piece.owner] : line_indent_;
      frames_.push_back({outer, outer + indent_cells, piece.bracket == Piece::Bracket::OpensGroup});
      last_ = Last::Opener;
    }
  }

  std::string_view source_;
  std::uint32_t base_;
  std::span<const Piece> pieces_;
  std::size_t offset_;
  // The white space that was skipped last.
  std::string_view gap_;
  std::size_t breaks_ = 0;

  std::string output_;
  // The first line break outside a string or comment decides.
  std::optional<bool> is_crlf_;
  std::size_t line_ = 0;
  std::size_t column_ = 0;
  Last last_ = Last::Nothing;
  // Of this line; but once a bracket has closed in it, of the line that opened that bracket.
  std::size_t line_indent_ = 0;
  // What it was at each piece so far.
  std::vector<std::size_t> line_indents_;
  std::vector<Frame> frames_{Frame()};
  std::size_t last_closed_ = 0;
  std::vector<Remark> remarks_;
};

}  // namespace

std::string lay_out(const SourceFile& file, std::span<const Piece> pieces) {
  return Layout(file, pieces).run();
}

}  // namespace nexa::format
