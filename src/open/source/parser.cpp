#include <algorithm>
#include <array>
#include <span>

#include "open/source/program.h"
#include "open/source/token_reader.h"
#include "support/nearest_name.h"
#include "support/text.h"

namespace nexa::open::tree {
namespace {

// Also the bound on how deep a walk of the dependencies goes.
constexpr std::size_t most_declarations = 1000;

constexpr std::array<std::string_view, 3> label_keywords{"environment", "sandbox", "acceptance"};
constexpr std::array<std::string_view, 8> clause_keywords{
    "intent", "stage", "context", "ensure", "review", "implementation", "capabilities", "depends"};

class Parser {
 public:
  Parser(const SourceFile& file, Findings& findings) : reader_{file, findings}, findings_{findings} {}

  Program run() && {
    if (read_header()) read_body();
    return std::move(program_);
  }

 private:
  bool is_at(std::span<const std::string_view> keywords) const {
    return std::ranges::find(keywords, reader_.token().text) != keywords.end();
  }
  bool is_at_end() const { return reader_.token().kind == Token::Kind::End || findings_.is_full(); }
  // Keywords are contextual, so it takes more than one token to be sure.
  bool is_at_declaration() const {
    return (reader_.token().is("goal") && reader_.ahead(2).is("(")) ||
           (reader_.token().is("on") && reader_.ahead(2).is("as"));
  }

  // False if the rest is in some other language.
  bool read_header() {
    try {
      reader_.expect("language");
      const std::optional<Word> version = reader_.string();
      if (version && version->text != language_version) {
        findings_.add("unsupported_language", version->span,
                      R"(unknown language version; an Open Program starts with `language "{}"`)",
                      language_version);
        return false;
      }
      reader_.expect("program");
      program_.name = reader_.name("the program's name");
      if (reader_.token().is("(")) program_.parameters = read_parameters();
      reader_.expect("{");
      program_.has_whole_header = true;
    } catch (const Derailed&) {
      skip_to_declaration();
      return !is_at_end();
    }
    return true;
  }

  void read_body() {
    while (!reader_.accept("}")) {
      if (program_.goals.size() + program_.handlers.size() > most_declarations) {
        findings_.add("source_limit", reader_.token().span, "a program may have {} goals and handlers",
                      most_declarations);
        return;
      }
      try {
        read_member();
      } catch (const Derailed&) {
        skip_to_declaration();
        if (is_at_end()) return;
      }
    }
    if (!is_at_end()) reader_.report_unexpected("the end of the file");
  }

  void read_member() {
    if (reader_.token().is("goal")) return read_goal();
    if (reader_.token().is("on")) return read_handler();
    if (!is_at(label_keywords)) reader_.derail("`goal`, `on`, `environment`, `sandbox`, `acceptance` or `}`");
    Clause label{.keyword = reader_.name("a label")};
    label.words.push_back(reader_.name("a name"));
    program_.labels.push_back(std::move(label));
  }

  void skip_to_declaration() {
    while (!is_at_end() && !is_at_declaration()) reader_.take();
  }

  std::vector<TypedWord> read_parameters() {
    std::vector<TypedWord> parameters;
    reader_.expect("(");
    while (!reader_.accept(")")) {
      if (!parameters.empty() && !reader_.accept(",")) reader_.derail("`,` or `)`");
      Word name = reader_.name("a parameter's name");
      reader_.expect(":");
      parameters.push_back({std::move(name), reader_.name("a type")});
    }
    return parameters;
  }

  void read_goal() {
    const Span first = reader_.take().span;
    Word name = reader_.name("the goal's name");
    Goal& goal = program_.goals.emplace_back(Goal{.name = std::move(name), .span = reader_.since(first)});
    try {
      goal.parameters = read_parameters();
      reader_.expect("->");
      goal.return_type = reader_.name("a type");
      reader_.expect("{");
      goal.is_whole = true;
      read_clauses(goal);
    } catch (const Derailed&) {
      goal.span = first.to(reader_.token().span);
      throw;
    }
    goal.span = reader_.since(first);
  }

  void read_clauses(Goal& goal) {
    while (!reader_.accept("}")) {
      try {
        read_clause(goal);
      } catch (const Derailed&) {
        goal.is_whole = false;
        // A brace may close a value as well as the goal, so only a keyword is a safe place to go on from.
        while (!is_at_end() && !is_at_declaration() && !is_at(clause_keywords)) reader_.take();
        if (is_at_end() || is_at_declaration()) throw;
      }
    }
  }

  void read_clause(Goal& goal) {
    if (!is_at(clause_keywords)) {
      const auto meant = NearestName{reader_.token().text}.among(clause_keywords).best();
      reader_.derail(meant ? fmt::format("`{}`", *meant)
                           : fmt::format("`{}` or `}}`", join(clause_keywords, "`, `")));
    }
    Clause clause{.keyword = reader_.name("a clause")};
    if (read_words(clause.keyword.text, clause.words)) {
      goal.clauses.push_back(std::move(clause));
    } else {
      goal.is_whole = false;
    }
  }

  // False if a literal was malformed.
  bool read_words(std::string_view keyword, std::vector<Word>& words) {
    const auto add = [&](std::optional<Word> word) {
      if (word) words.push_back(std::move(*word));
      return word.has_value();
    };
    if (keyword == "intent") return add(reader_.string());
    if (keyword == "stage") return add(reader_.name("`build` or `runtime`"));
    if (keyword == "context" || keyword == "ensure") return add(reader_.dotted_name("a name"));
    if (keyword == "review") {
      reader_.expect("model");
      reader_.expect("(");
      const bool is_valid = add(reader_.string());
      reader_.expect(")");
      return is_valid;
    }
    if (keyword == "implementation") {
      const Token kind = reader_.token();
      if (!kind.is("open") && !kind.is("value") && !kind.is("python") && !kind.is("nexa"))
        reader_.derail("`open`, `value`, `python` or `nexa`");
      add(reader_.name("a kind"));
      if (kind.is("open")) return !reader_.token().is("nexa") || add(reader_.name("a kind"));
      return add(kind.is("value") ? reader_.json() : reader_.string());
    }
    reader_.expect("[");
    while (!reader_.accept("]")) {
      if (!words.empty() && !reader_.accept(",")) reader_.derail("`,` or `]`");
      add(keyword == "depends" ? reader_.name("a goal's name") : reader_.dotted_name("a capability"));
    }
    return true;
  }

  void expect_all(std::initializer_list<std::string_view> spellings) {
    for (const std::string_view spelling : spellings) reader_.expect(spelling);
  }

  void read_handler() {
    const Span first = reader_.take().span;
    Handler handler{.event = reader_.name("an event's name")};
    reader_.expect("as");
    handler.parameter = reader_.name("a name");
    expect_all({"{", "let"});
    handler.result = reader_.name("a name");
    expect_all({"=", "resolve"});
    handler.goal = reader_.name("a goal's name");
    reader_.expect("(");
    handler.resolved = reader_.name("a name");
    expect_all({")", "propose"});
    handler.repository = reader_.name("a repository's name");
    expect_all({".", "apply", "("});
    handler.applied = reader_.name("a name");
    expect_all({")", "requires", "human", ".", "approval", "}"});
    handler.span = reader_.since(first);
    program_.handlers.push_back(std::move(handler));
  }

  TokenReader reader_;
  Findings& findings_;
  Program program_;
};

}  // namespace

Program parse(const SourceFile& file, Findings& findings) {
  return Parser{file, findings}.run();
}

}  // namespace nexa::open::tree
