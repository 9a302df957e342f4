#include "value/schema.h"

#include <algorithm>

#include "support/text.h"
#include "value/display.h"
#include "value/limits.h"
#include "value/operators.h"
#include "value/schema_assertions.h"
#include "value/schema_graph.h"

namespace nexa {
namespace schema {
namespace {

// More would not help a person or a model.
constexpr std::size_t most_problems = 20;
// Alternatives within alternatives can take exponential time.
constexpr std::size_t most_steps = 10'000'000;
constexpr std::size_t deepest = 2 * limits::nesting;

// The way from the root to a value, last step first.
struct Place {
  const Place* parent = nullptr;
  Value step;
};

std::string describe(const Place* place) {
  if (place == nullptr) return "";
  std::string path = describe(place->parent);
  constexpr std::string_view word_letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  const std::string_view name = place->step.is(Tag::String) ? place->step.text() : "";
  if (name.empty() || name.size() > 60 || name.find_first_not_of(word_letters) != std::string_view::npos) {
    return path.append("[").append(abbreviate(place->step)).append("]");
  }
  return path.append(path.empty() ? "" : ".").append(name);
}

// What all the checks of one validation share.
struct Effort {
  bool tracks_evaluation = false;
  std::size_t steps = 0;
  std::size_t depth = 0;
};

// Checks one value against one node.
class Check {
 public:
  // Without `problems`, it only finds out whether the value fits.
  Check(Effort& effort, const Value& value, const Place* place, std::vector<std::string>* problems)
      : effort_{effort}, value_{as_json(value)}, place_{place}, problems_{problems} {}

  bool run(const Node& node) {
    if (++effort_.steps > most_steps) raise(kinds::runtime, "the value takes too long to check");
    if (++effort_.depth > deepest) raise(kinds::recursion, "the value is nested too deeply to check");
    if (node.refuses_all) {
      fail([] { return "nothing is allowed here"; });
    } else if (!has_any_type(value_, node.types)) {
      fail([&] { return describe_wrong_type(value_, node.types); });
    } else {
      apply_keywords(node);
    }
    --effort_.depth;
    return fits_;
  }

 private:
  void apply_keywords(const Node& node) {
    if (effort_.tracks_evaluation && value_.is_sequence()) evaluated_.resize(value_.items().size());
    if (effort_.tracks_evaluation && value_.is(Tag::Map)) evaluated_.resize(value_.as_map().size());

    for (const std::string& problem : check_assertions(node, value_)) fail([&] { return problem; });
    if (value_.is_sequence()) check_items(node);
    if (value_.is(Tag::Map)) check_properties(node);
    for (const Node* part : node.all_of) require(part);
    if (!node.any_of.empty()) check_alternatives(node.any_of, false);
    if (!node.one_of.empty()) check_alternatives(node.one_of, true);
    if (node.condition != nullptr)
      require(try_in_place(*node.condition, nullptr) ? node.consequence : node.alternative);
    if (node.negation != nullptr && is_fit(value_, *node.negation)) {
      fail([&] { return abbreviate(value_) + " is ruled out here"; });
    }
    if (fits_ && effort_.tracks_evaluation) check_unevaluated(node);
  }

  bool has_said_enough() const {
    return !fits_ && (problems_ == nullptr || problems_->size() >= most_problems);
  }

  template <class Describe>
  void fail(const Describe& describe_problem) {
    fits_ = false;
    if (has_said_enough()) return;
    problems_->push_back((place_ != nullptr ? describe(place_) + ": " : "") + describe_problem());
  }

  bool is_fit(const Value& value, const Node& node) {
    return Check{effort_, value, nullptr, nullptr}.run(node);
  }

  // What a subschema that fits has evaluated counts as evaluated here too.
  bool try_in_place(const Node& node, std::vector<std::string>* problems) {
    Check inner{effort_, value_, place_, problems};
    if (!inner.run(node)) return false;
    for (std::size_t position = 0; position < inner.evaluated_.size(); ++position) {
      if (inner.evaluated_[position]) evaluated_[position] = true;
    }
    return true;
  }

  void require(const Node* node) {
    if (node != nullptr && !has_said_enough() && !try_in_place(*node, problems_)) fits_ = false;
  }

  void require_child(const Node* node, std::size_t position, Value step, const Value& child) {
    if (node == nullptr || has_said_enough()) return;
    mark(position);
    const Place place{place_, std::move(step)};
    if (!Check{effort_, child, &place, problems_}.run(*node)) fits_ = false;
  }

  void mark(std::size_t position) {
    if (effort_.tracks_evaluation) evaluated_[position] = true;
  }

  void check_items(const Node& node) {
    std::size_t contained = 0;
    for (std::size_t position = 0; position < value_.items().size(); ++position) {
      const Value& item = value_.items()[position];
      require_child(position < node.prefix_items.size() ? node.prefix_items[position] : node.items, position,
                    position, item);
      if (node.contains != nullptr && is_fit(item, *node.contains)) {
        ++contained;
        mark(position);
      }
    }
    if (node.contains == nullptr) return;
    std::string problem = check_count(contained, node.contains_count, "matching item");
    if (!problem.empty()) fail([&] { return problem; });
  }

  void check_properties(const Node& node) {
    std::size_t position = 0;
    for (const Map::Item& item : value_.as_map()) {
      if (has_said_enough()) return;
      check_property(node, position++, item);
    }
    for (const auto& [trigger, schema] : node.dependent_schemas) {
      if (contains(value_, trigger)) require(schema);
    }
  }

  void check_property(const Node& node, std::size_t position, const Map::Item& item) {
    const Value name = item.key.is(Tag::String) ? item.key : Value{display(item.key)};
    if (node.property_names != nullptr && !is_fit(name, *node.property_names)) {
      fail([&] { return abbreviate(name) + " is not allowed as the name of a property"; });
    }
    const Value* declared = node.properties.find(name);
    bool is_known = declared != nullptr;
    if (is_known)
      require_child(node.property_schemas[static_cast<std::size_t>(declared->as_int())], position, name,
                    item.value);
    for (const auto& [pattern, schema] : node.pattern_properties) {
      if (!pattern.regex.find(name.text())) continue;
      is_known = true;
      require_child(schema, position, name, item.value);
    }
    if (!is_known) check_extra_property(node, node.additional_properties, position, item);
  }

  void check_extra_property(const Node& node, const Node* schema, std::size_t position,
                            const Map::Item& item) {
    if (schema == nullptr || !schema->refuses_all)
      return require_child(schema, position, item.key, item.value);
    fail([&] {
      const std::string problem = "unexpected property " + abbreviate(item.key);
      std::vector<Value> known;
      for (const Map::Item& property : node.properties) known.push_back(property.key);
      return known.empty() ? problem : problem + "; the known ones are " + abbreviate(make_list(known), 400);
    });
  }

  void check_unevaluated(const Node& node) {
    if (value_.is_sequence()) {
      for (std::size_t position = 0; position < evaluated_.size(); ++position) {
        if (!evaluated_[position])
          require_child(node.unevaluated_items, position, position, value_.items()[position]);
      }
    } else if (value_.is(Tag::Map)) {
      std::size_t position = 0;
      for (const Map::Item& item : value_.as_map()) {
        if (!evaluated_[position]) check_extra_property(node, node.unevaluated_properties, position, item);
        ++position;
      }
    }
  }

  void check_alternatives(const std::vector<const Node*>& alternatives, bool only_one) {
    if (has_said_enough()) return;
    std::size_t fitting = 0;
    for (const Node* alternative : alternatives) {
      if (try_in_place(*alternative, nullptr)) ++fitting;
      if (fitting > 0 && !only_one && !effort_.tracks_evaluation) return;
    }
    if (fitting == 0) return explain_alternatives(alternatives);
    if (fitting > 1 && only_one)
      fail([&] { return fmt::format("fits {} of the alternatives, but must fit only one", fitting); });
  }

  // Speaks only of the alternatives that take a value of this type.
  void explain_alternatives(const std::vector<const Node*>& alternatives) {
    std::vector<const Node*> plausible;
    std::vector<std::string> types;
    for (const Node* alternative : alternatives) {
      const bool is_reference = alternative->types.empty() && alternative->all_of.size() == 1;
      const std::vector<std::string>& accepted =
          (is_reference ? alternative->all_of.front() : alternative)->types;
      if (has_any_type(value_, accepted)) plausible.push_back(alternative);
      for (const std::string& type : accepted) {
        if (std::ranges::find(types, type) == types.end()) types.push_back(type);
      }
    }
    if (plausible.empty()) return fail([&] { return describe_wrong_type(value_, types); });
    if (plausible.size() == 1 && problems_ != nullptr) return require(plausible.front());
    fail([&] { return "fits none of the alternatives: " + first_problem_of_each(plausible); });
  }

  std::string first_problem_of_each(const std::vector<const Node*>& alternatives) {
    constexpr std::size_t most_reasons = 5;
    constexpr std::size_t reason_characters = 200;
    std::vector<std::string> reasons;
    for (const Node* alternative :
         std::span{alternatives}.first(std::min(alternatives.size(), most_reasons))) {
      std::vector<std::string> problems;
      Check{effort_, value_, nullptr, &problems}.run(*alternative);
      reasons.push_back(fmt::format("({}) {:.{}}", reasons.size() + 1, problems.front(), reason_characters));
    }
    return join(reasons, "; ");
  }

  Effort& effort_;
  Value value_;
  const Place* place_;
  std::vector<std::string>* problems_;
  bool fits_ = true;
  // For each item or property, whether a keyword has looked at it. Empty unless that is tracked.
  std::vector<bool> evaluated_;
};

}  // namespace
}  // namespace schema

struct Schema::Compiled {
  schema::Graph graph;
};

Schema::Schema(const Value& document)
    : compiled_{std::make_shared<Compiled>(Compiled{schema::compile(document)})} {}

std::vector<std::string> Schema::problems(const Value& value) const {
  std::vector<std::string> problems;
  schema::Effort effort{.tracks_evaluation = compiled_->graph.tracks_evaluation};
  try {
    schema::Check{effort, value, nullptr, &problems}.run(compiled_->graph.nodes.front());
  } catch (const Raised& raised) {
    // What cannot be checked does not fit.
    problems.push_back(raised.error.as_error().message);
  }
  return problems;
}

}  // namespace nexa
