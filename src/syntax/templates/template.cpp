#include "syntax/templates/template.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "syntax/templates/tag_reader.h"

namespace nexa::templates {
namespace {

// A name is looked for in each enclosing loop.
constexpr std::size_t max_open_blocks = 256;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_{text} {}

  Template run() {
    for (std::size_t offset = 0; offset < text_.size();) offset = read_at(offset);
    if (!blocks_.empty()) {
      const Block& block = blocks_.back();
      throw Mistake{Code::UnclosedDelimiter, block.tag,
                    fmt::format("`{}` has no `{{{{/{}}}}}`", text_of(block.tag), block.keyword)};
    }
    here();
    return {std::move(steps_)};
  }

 private:
  struct Block {
    // `if` or `for`.
    std::string_view keyword;
    Range tag;
    // The Test or BeginLoop that is to lead past the part being read. Nothing after `#else` and `#empty`.
    std::optional<std::size_t> guard;
    // The jumps to the block's end.
    std::vector<std::size_t> exits;
  };

  // Gives the offset after what it has read.
  std::size_t read_at(std::size_t offset) {
    const std::string_view rest = text_.substr(offset);
    if (rest.starts_with("\\{") || rest.starts_with("\\}")) {
      pending_text_ += rest[1];
      return offset + 2;
    }
    // Of a longer run of braces, the last three open the tag.
    if (rest.starts_with("{{") && !rest.starts_with("{{{{")) return tag(offset, rest.starts_with("{{{"));
    const std::string_view plain = rest.substr(0, rest.find_first_of("{\\", 1));
    pending_text_ += plain;
    return offset + plain.size();
  }

  std::size_t tag(std::size_t offset, bool is_triple) {
    // In `{{{#if a}}`, the first brace is text.
    if (is_triple && text_.substr(offset + 3, 1).find_first_of("#/>") == 0) {
      pending_text_ += '{';
      return offset + 1;
    }
    TagReader reader{text_, {offset, offset + (is_triple ? 3 : 2)}};
    if (!is_triple && reader.take("#")) return opening_tag(reader).end;
    if (!is_triple && reader.take("/")) return closing_tag(reader).end;
    if (!is_triple && reader.take(">")) return partial(reader).end;

    Show show{.path = path(reader), .filters = reader.filters(), .escapes = !is_triple};
    if (show.path.parts.front() == "else" && !blocks_.empty())
      throw Mistake{Code::ForeignSyntax, show.path.root, "write `{{#else}}` for `{{else}}`"};
    if (!show.filters.empty()) {
      const Filter last = show.filters.back().callee->filter;
      show.escapes &= last != Filter::Raw && last != Filter::Escape;
    }
    add(std::move(show));
    return reader.close().end;
  }

  Range partial(TagReader& reader) {
    Partial step{.name = reader.literal().text};
    if (reader.is_at_word()) step.overlay = path(reader);
    add(std::move(step));
    return reader.close();
  }

  Range opening_tag(TagReader& reader) {
    constexpr std::string_view keywords = "`if`, `elif`, `else`, `for` or `empty`";
    const std::string_view keyword = reader.word(keywords);
    if (keyword == "if") return open(keyword, reader, add(test(reader)));
    if (keyword == "for") return open(keyword, reader, add(loop(reader)));
    if (keyword != "elif" && keyword != "else" && keyword != "empty") {
      throw Mistake{Code::UnexpectedToken, reader.word_range(),
                    fmt::format("unknown tag `#{}`; after `#` comes {}", keyword, keywords)};
    }
    std::optional<Test> condition;
    if (keyword == "elif") condition = test(reader);
    const Range range = reader.close();
    Block& block = innermost(keyword == "empty" ? "for" : "if", range);
    if (!block.guard) {
      throw Mistake{
          Code::UnexpectedToken, range,
          fmt::format("`{}` comes after the last part of `{}`", text_of(range), text_of(block.tag))};
    }
    end_part(block, true);
    if (condition) block.guard = add(std::move(*condition));
    return range;
  }

  Range open(std::string_view keyword, TagReader& reader, std::size_t guard) {
    const Range range = reader.close();
    if (blocks_.size() == max_open_blocks)
      throw Mistake{Code::LimitExceeded, range, fmt::format("tags nest more than {} deep", max_open_blocks)};
    blocks_.push_back({.keyword = keyword, .tag = range, .guard = guard});
    return range;
  }

  Range closing_tag(TagReader& reader) {
    const std::string_view keyword = reader.word("`if` or `for`");
    const Range range = reader.close();
    Block& block = innermost(keyword, range);
    if (block.guard) end_part(block, false);
    const std::size_t end = here();
    for (const std::size_t exit : block.exits) std::get<Jump>(steps_[exit]).target = end;
    blocks_.pop_back();
    return range;
  }

  Block& innermost(std::string_view keyword, Range tag) {
    if (!blocks_.empty() && blocks_.back().keyword == keyword) return blocks_.back();
    throw Mistake{Code::UnexpectedToken, tag,
                  blocks_.empty() ? fmt::format("`{}` belongs to no `{{{{#{}}}}}`", text_of(tag), keyword)
                                  : fmt::format("`{}` does not belong to `{}`, which is still open",
                                                text_of(tag), text_of(blocks_.back().tag))};
  }

  void end_part(Block& block, bool has_more_parts) {
    const std::size_t guard = std::exchange(block.guard, std::nullopt).value();
    const bool is_loop = block.keyword == "for";
    if (is_loop) add(NextItem{guard + 1});
    if (has_more_parts) block.exits.push_back(add(Jump{}));
    const std::size_t next = here();
    (is_loop ? std::get<BeginLoop>(steps_[guard]).if_empty : std::get<Test>(steps_[guard]).otherwise) = next;
  }

  Test test(TagReader& reader) const {
    Test step{.path = path(reader), .comparison = reader.comparison()};
    if (step.comparison == Comparison::None) return step;
    const std::size_t begin = reader.offset();
    step.literal = reader.literal();
    if (step.comparison >= Comparison::Less && !step.literal.as_number()) {
      throw Mistake{Code::LiteralMismatch,
                    {begin, reader.offset()},
                    fmt::format("`<` and `>` compare with a number, not `{}`", step.literal.text)};
    }
    return step;
  }

  BeginLoop loop(TagReader& reader) const {
    const Path variable = reader.path();
    if (variable.parts.size() > 1 || variable.fact != LoopFact::None || reader.word("`in`") != "in")
      throw Mistake{Code::UnexpectedToken, reader.word_range(), "write a loop as `{{#for item in items}}`"};
    return {.variable = variable.parts.front(), .path = path(reader)};
  }

  Path path(TagReader& reader) const {
    Path path = reader.path();
    path.is_free = std::ranges::none_of(blocks_, [&](const Block& block) {
      const auto* loop = block.guard ? std::get_if<BeginLoop>(&steps_[*block.guard]) : nullptr;
      return loop != nullptr && (path.fact != LoopFact::None || loop->variable == path.parts.front());
    });
    return path;
  }

  // The position of the next step, once the text before it has had its own.
  std::size_t here() {
    if (!pending_text_.empty()) steps_.emplace_back(Text{std::exchange(pending_text_, {})});
    return steps_.size();
  }

  std::size_t add(Step step) {
    const std::size_t position = here();
    steps_.push_back(std::move(step));
    return position;
  }

  std::string_view text_of(Range range) const { return text_.substr(range.begin, range.end - range.begin); }

  std::string_view text_;
  std::string pending_text_;
  std::vector<Step> steps_;
  std::vector<Block> blocks_;
};

const Path* path_of(const Step& step) {
  if (const auto* show = std::get_if<Show>(&step)) return &show->path;
  if (const auto* test = std::get_if<Test>(&step)) return &test->path;
  if (const auto* loop = std::get_if<BeginLoop>(&step)) return &loop->path;
  const auto* partial = std::get_if<Partial>(&step);
  return partial == nullptr || partial->overlay.parts.empty() ? nullptr : &partial->overlay;
}

}  // namespace

std::vector<const Path*> Template::free_paths() const {
  std::vector<const Path*> paths;
  for (const Step& step : steps) {
    if (const Path* path = path_of(step); path != nullptr && path->is_free) paths.push_back(path);
  }
  return paths;
}

bool Template::has_partials() const {
  return std::ranges::any_of(steps, [](const Step& step) { return std::holds_alternative<Partial>(step); });
}

std::variant<Template, Mistake> parse_template(std::string_view text) {
  try {
    return Parser{text}.run();
  } catch (Mistake& mistake) {
    return std::move(mistake);
  }
}

}  // namespace nexa::templates
