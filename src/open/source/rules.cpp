#include "open/source/rules.h"

#include <algorithm>
#include <map>
#include <set>

#include "open/execute/executor.h"
#include "open/execute/python_syntax.h"
#include "open/source/types.h"
#include "support/nearest_name.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::open {
namespace {

using tree::Clause;
using tree::Word;

template <class Names>
bool is_among(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

template <class Names>
std::string hint(const Names& names, std::string_view misspelt) {
  const auto meant = NearestName{misspelt}.among(names).best();
  return meant ? fmt::format("did you mean `{}`?", *meant) : fmt::format("there are: {}", join(names, ", "));
}

class Rules {
 public:
  Rules(const tree::Program& written, Findings& findings) : written_{written}, findings_{findings} {}

  Program run() && {
    program_.name = written_.name.text;
    program_.parameters = read_parameters(written_.parameters);
    read_labels();
    for (const tree::Goal& goal : written_.goals) {
      if (!places_.emplace(goal.name.text, program_.goals.size()).second)
        findings_.add("duplicate_goal", goal.name.span, "there is already a goal `{}`", goal.name.text);
      program_.goals.push_back(read_goal(goal));
    }
    check_python_bodies();
    visits_.resize(program_.goals.size());
    for (std::size_t place = 0; place < visits_.size(); ++place) check_dependencies(place);
    for (const tree::Handler& handler : written_.handlers) read_handler(handler);
    return std::move(program_);
  }

 private:
  enum class Visit : std::uint8_t { Due, UnderWay, Done };

  void check_type(const Word& type) {
    if (type.text.empty() || is_among(type_names, type.text)) return;
    findings_.add("unknown_type", type.span, "unknown type `{}`; {}", type.text, hint(type_names, type.text));
  }

  std::vector<TypedName> read_parameters(const std::vector<tree::TypedWord>& written) {
    std::vector<TypedName> parameters;
    std::set<std::string_view> seen;
    for (const auto& [name, type] : written) {
      if (!seen.insert(name.text).second)
        findings_.add("duplicate_parameter", name.span, "there is already a parameter `{}`", name.text);
      check_type(type);
      parameters.push_back({name.text, type.text});
    }
    return parameters;
  }

  bool is_first(std::set<std::string_view>& seen, const Word& keyword) {
    if (seen.insert(keyword.text).second) return true;
    findings_.add("duplicate_field", keyword.span, "`{}` is given twice", keyword.text);
    return false;
  }

  void read_labels() {
    std::set<std::string_view> seen;
    for (const auto& [keyword, words] : written_.labels) {
      if (!is_first(seen, keyword)) continue;
      if (keyword.text == "environment") program_.environment = words.front().text;
      if (keyword.text == "sandbox") program_.sandbox = words.front().text;
      if (keyword.text == "acceptance") program_.acceptance = words.front().text;
    }
  }

  Goal read_goal(const tree::Goal& written) {
    Goal goal{.name = written.name.text,
              .parameters = read_parameters(written.parameters),
              .return_type = written.return_type.text};
    check_type(written.return_type);
    std::set<std::string_view> seen;
    std::set<std::pair<std::string_view, std::string_view>> requirements;
    for (const Clause& clause : written.clauses) {
      const std::string& keyword = clause.keyword.text;
      if (keyword != "ensure" && keyword != "review") {
        if (is_first(seen, clause.keyword)) read_clause(clause, goal);
      } else if (requirements.emplace(keyword, clause.words.front().text).second) {
        read_requirement(clause, goal);
      } else {
        findings_.add("duplicate_requirement", clause.words.front().span, "this `{}` is given twice",
                      keyword);
      }
    }
    if (written.is_whole && !seen.contains("intent")) {
      findings_.add("invalid_contract", written.name.span,
                    R"(the goal `{}` must say what it is for, with `intent "..."`)", goal.name);
    }
    return goal;
  }

  void read_requirement(const Clause& clause, Goal& goal) {
    const Word& word = clause.words.front();
    if (clause.keyword.text == "review") {
      if (trim(word.text).empty()) findings_.add("invalid_contract", word.span, "the review has no rule");
      goal.reviews.push_back(word.text);
      return;
    }
    if (word.text == "typecheck")
      findings_.add("reserved_requirement", word.span, "every goal has `typecheck`, so leave this out");
    goal.checks.push_back(word.text);
  }

  void read_clause(const Clause& clause, Goal& goal) {
    const std::string& keyword = clause.keyword.text;
    if (keyword == "implementation") return read_implementation(clause, goal);
    for (const Word& word : clause.words) {
      if (keyword == "intent") {
        if (trim(word.text).empty()) findings_.add("invalid_contract", word.span, "the intent is empty");
        goal.intent = word.text;
      } else if (keyword == "stage") {
        if (word.text != "build" && word.text != "runtime")
          findings_.add("invalid_contract", word.span, "the stage is `build` or `runtime`, not `{}`",
                        word.text);
        goal.stage = word.text;
      } else if (keyword == "context") {
        check_context(word);
        goal.context.push_back(word.text);
      } else if (keyword == "depends") {
        goal.depends_on.push_back(word.text);
      } else if (!is_among(capability_names, word.text)) {
        findings_.add("unknown_capability", word.span, "unknown capability `{}`; {}", word.text,
                      hint(capability_names, word.text));
      } else if (!goal.has_capability(word.text)) {
        goal.capabilities.push_back(word.text);
      }
    }
  }

  void read_implementation(const Clause& clause, Goal& goal) {
    const std::string& kind = clause.words.front().text;
    const Word& body = clause.words.back();
    if (kind == "open") {
      goal.asks_for_nexa = body.text == "nexa";
      return;
    }
    goal.implementation = {kind, body.text};
    if (kind == "python") {
      python_bodies_.push_back(&body);
    } else if (kind != "value") {
      if (const std::optional<std::string> problem = find_implementation_problem(kind, body.text))
        findings_.add("invalid_implementation", body.span, "{}", *problem);
    } else if (is_among(type_names, goal.return_type) && !has_type(parse_json(body.text), goal.return_type)) {
      findings_.add("type_mismatch", body.span, "this value is no `{}`", goal.return_type);
    }
  }

  void check_python_bodies() {
    std::vector<std::string_view> texts;
    texts.reserve(python_bodies_.size());
    for (const Word* body : python_bodies_) texts.emplace_back(body->text);
    const std::vector<std::string> problems = find_python_problems(texts);
    for (std::size_t index = 0; index < problems.size(); ++index) {
      if (!problems[index].empty())
        findings_.add("invalid_implementation", python_bodies_[index]->span, "{}", problems[index]);
    }
  }

  // A parameter of an unknown type has been reported already.
  bool may_be_repository(std::string_view name) const {
    return !written_.has_whole_header ||
           std::ranges::any_of(program_.parameters, [&](const TypedName& given) {
             return given.name == name && (given.type == "Repository" || !is_among(type_names, given.type));
           });
  }

  void check_context(const Word& word) {
    const auto [owner, part] = cut(word.text, ".");
    if (part == "snapshot" && may_be_repository(owner)) return;
    findings_.add("unknown_context", word.span,
                  "a context is `NAME.snapshot`, for a `Repository` parameter of the program");
  }

  std::optional<std::size_t> find_goal(const Word& name, std::string_view code) {
    if (const auto found = places_.find(name.text); found != places_.end()) return found->second;
    if (findings_.is_full()) return std::nullopt;
    NearestName nearest{name.text};
    for (const auto& [known, place] : places_) nearest.consider(known);
    findings_.add(code, name.span, "there is no goal `{}`{}", name.text,
                  nearest.best() ? fmt::format("; did you mean `{}`?", nearest.best().value_or("")) : "");
    return std::nullopt;
  }

  void check_dependencies(std::size_t place) {
    if (visits_[place] != Visit::Due) return;
    visits_[place] = Visit::UnderWay;
    const std::vector<Clause>& clauses = written_.goals[place].clauses;
    const auto depends =
        std::ranges::find_if(clauses, [](const Clause& clause) { return clause.keyword.text == "depends"; });
    if (depends != clauses.end()) {
      for (const Word& name : depends->words) check_dependency(program_.goals[place], name);
    }
    visits_[place] = Visit::Done;
  }

  void check_dependency(const Goal& goal, const Word& name) {
    const std::optional<std::size_t> place = find_goal(name, "unknown_dependency");
    if (!place) return;
    if (goal.is_built() && program_.goals[*place].stage == "runtime") {
      findings_.add("stage_mismatch", name.span, "the build goal `{}` cannot depend on the runtime goal `{}`",
                    goal.name, name.text);
    }
    if (visits_[*place] == Visit::UnderWay) {
      findings_.add("goal_cycle", name.span, "`{}` depends on itself{}", goal.name,
                    goal.name == name.text ? "" : fmt::format(", by way of `{}`", name.text));
    }
    check_dependencies(*place);
  }

  void check_handled_goal(const Word& name) {
    const std::optional<std::size_t> place = find_goal(name, "unknown_goal");
    if (!place || !written_.goals[*place].is_whole) return;
    const Goal& goal = program_.goals[*place];
    const auto fits = [](const std::string& type, std::string_view wanted) {
      return type == wanted || !is_among(type_names, type);
    };
    if (goal.is_built()) findings_.add("stage_mismatch", name.span, "a handler's goal needs `stage runtime`");
    if (goal.parameters.size() != 1 || !fits(goal.parameters.front().type, "ChangeRequest") ||
        !fits(goal.return_type, "Patch")) {
      findings_.add("type_mismatch", name.span,
                    "a handler's goal takes one `ChangeRequest` and gives a `Patch`");
    }
  }

  void read_handler(const tree::Handler& handler) {
    check_handled_goal(handler.goal);
    if (!may_be_repository(handler.repository.text)) {
      findings_.add("unknown_repository", handler.repository.span,
                    "`{}` is no `Repository` parameter of the program", handler.repository.text);
    }
    if (handler.result.text == handler.parameter.text)
      findings_.add("binding_conflict", handler.result.span, "`{}` already names the event",
                    handler.result.text);
    if (handler.resolved.text != handler.parameter.text)
      findings_.add("binding_conflict", handler.resolved.span, "the goal must be given `{}`",
                    handler.parameter.text);
    if (handler.applied.text != handler.result.text)
      findings_.add("binding_conflict", handler.applied.span, "`apply` must be given `{}`",
                    handler.result.text);
    program_.handlers.push_back({.event = handler.event.text,
                                 .parameter = handler.parameter.text,
                                 .goal = handler.goal.text,
                                 .result = handler.result.text,
                                 .repository = handler.repository.text});
  }

  const tree::Program& written_;
  Findings& findings_;
  Program program_;
  // Where the first goal of each name is.
  std::map<std::string_view, std::size_t> places_;
  std::vector<Visit> visits_;
  std::vector<const Word*> python_bodies_;
};

}  // namespace

Program apply_rules(const tree::Program& written, Findings& findings) {
  return Rules{written, findings}.run();
}

}  // namespace nexa::open
