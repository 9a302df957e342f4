#include "vm/code/signature.h"

#include <algorithm>
#include <array>

#include "support/invariant.h"
#include "support/text.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::vm {
namespace {

constexpr auto python_twins = std::to_array<std::string_view>(
    {"abs",    "all",   "any",    "bool", "chr",        "dict",       "divmod", "enumerate",
     "filter", "float", "format", "int",  "isinstance", "json.dumps", "len",    "list",
     "map",    "max",   "min",    "ord",  "pow",        "range",      "repr",   "reversed",
     "round",  "set",   "sorted", "str",  "sum",        "tuple",      "zip"});

TagSet tags_named(std::string_view type) {
  if (type == "str") return tags(Tag::String);
  if (type == "int") return tags(Tag::Int, Tag::BigInt);
  if (type == "float") return tags(Tag::Float, Tag::Int, Tag::BigInt);
  if (type == "bool") return tags(Tag::Bool);
  if (type == "list") return tags(Tag::List);
  if (type == "tuple") return tags(Tag::Tuple);
  if (type == "dict") return tags(Tag::Map);
  invariant(type == "null", "a builtin's parameter has a known type");
  return tags(Tag::Null, Tag::None);
}

TagSet accepted_tags(const Parameter& parameter) {
  if (parameter.types.empty()) return all_tags;
  TagSet accepted = tags(Tag::Place);
  for (const std::string_view type : parameter.types) accepted |= tags_named(type);
  return accepted;
}

Value default_of(const Parameter& parameter) {
  if (parameter.form == Parameter::Form::Rest) return make_list();
  if (parameter.form == Parameter::Form::NamedRest) return make_map();
  return parameter.default_json.empty() ? Value::unset() : parse_json(parameter.default_json);
}

bool collects(const Parameter& parameter) {
  return parameter.form == Parameter::Form::Rest || parameter.form == Parameter::Form::NamedRest;
}

// A receiver is no argument to whoever wrote the call.
[[noreturn]] void refuse_count(std::string_view function, std::size_t most, std::size_t given,
                               bool has_self) {
  const std::size_t hidden = has_self ? 1 : 0;
  raise(kinds::type, "`{}` takes at most {} positional argument{}, but got {}", function, most - hidden,
        most - hidden == 1 ? "" : "s", given - hidden);
}

[[noreturn]] void refuse_name(std::string_view function, const Value& name) {
  raise(kinds::type, "`{}` has no parameter `{}`", function, name.text());
}

[[noreturn]] void refuse_missing(std::string_view function, std::string_view parameter) {
  raise(kinds::type, "`{}` is missing its argument `{}`", function, parameter);
}

void fill_by_name(std::string_view function, Value& slot, const Map::Item& argument) {
  if (!slot.is_unset()) raise(kinds::type, "`{}` got two values for `{}`", function, argument.key.text());
  slot = argument.value;
}

}  // namespace

Signature::Signature(const Builtin& builtin)
    : builtin_{builtin}, has_python_twin_{std::ranges::find(python_twins, name()) != python_twins.end()} {
  for (Parameter& parameter : parse_parameters(builtin.declaration.parameters)) {
    const TagSet accepted = accepted_tags(parameter);
    if (positional_count_ == slots_.size() && !collects(parameter)) ++positional_count_;
    if (parameter.form == Parameter::Form::Required) quick_count_ = slots_.size() + 1;
    slots_.push_back({.accepted_tags = accepted,
                      .quick_tags = has_python_twin_ ? accepted & ~tags(Tag::Handle) : accepted,
                      .default_value = default_of(parameter),
                      .parameter = std::move(parameter)});
  }
  size_ = slots_.size();
  invariant(size_ <= max_builtin_parameters, "a builtin's parameters fit the spare registers");
}

void Signature::bind(Value* slots, std::size_t count, const Value& named) const {
  if (count > positional_count_) {
    if (positional_count_ == size_ || slots_[positional_count_].parameter.form != Parameter::Form::Rest) {
      refuse_count(name(), positional_count_, count, size_ > 0 && slots_[0].parameter.name == "self");
    }
    Value* const rest = slots + positional_count_;
    *rest = make_list({std::make_move_iterator(rest), std::make_move_iterator(slots + count)});
    count = positional_count_ + 1;
  }
  std::fill(slots + count, slots + std::max(count, size_), Value::unset());
  if (named.is(Tag::Map)) bind_named(slots, named.as_map());
  for (std::size_t index = 0; index < size_; ++index) complete(slots[index], slots_[index]);
}

void Signature::bind_named(Value* slots, const Map& named) const {
  for (const Map::Item& argument : named) {
    const auto found = std::ranges::find_if(slots_, [&](const Slot& slot) {
      return slot.parameter.name == argument.key.text() && !collects(slot.parameter);
    });
    if (found != slots_.end()) {
      fill_by_name(name(), slots[found - slots_.begin()], argument);
      continue;
    }
    if (size_ == 0 || slots_.back().parameter.form != Parameter::Form::NamedRest) {
      refuse_name(name(), argument.key);
    }
    Value& others = slots[size_ - 1];
    if (others.is_unset()) others = make_map();
    others.own_map().set(argument.key, argument.value);
  }
}

void Signature::complete(Value& argument, const Slot& slot) const {
  const Parameter& parameter = slot.parameter;
  const auto check = [&](const Value& value) {
    if (is_among(value, slot.accepted_tags)) return;
    raise(kinds::type, "argument `{}` of `{}` must be {}, not {}", parameter.name, name(),
          join(parameter.types, " or "), type_name(value));
  };
  if (argument.is_unset()) {
    if (parameter.form == Parameter::Form::Required) refuse_missing(name(), parameter.name);
    argument = slot.default_value;
  } else if (parameter.form == Parameter::Form::Rest) {
    std::ranges::for_each(argument.items(), check);
  } else if (parameter.form != Parameter::Form::NamedRest) {
    check(argument);
  }
}

void bind_arguments(const FunctionInfo& function, std::vector<Value>& arguments, const Value& named) {
  const auto& parameters = function.parameters;
  if (arguments.size() > parameters.size()) {
    refuse_count(function.name, parameters.size(), arguments.size(),
                 !parameters.empty() && parameters[0].name == "self");
  }
  arguments.resize(parameters.size(), Value::unset());
  if (named.is(Tag::Map)) {
    for (const Map::Item& argument : named.as_map()) {
      const auto found = std::ranges::find(parameters, argument.key.text(), &FunctionInfo::Parameter::name);
      if (found == parameters.end()) refuse_name(function.name, argument.key);
      fill_by_name(function.name, arguments[found - parameters.begin()], argument);
    }
  }
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (arguments[index].is_unset() && !parameters[index].has_default) {
      refuse_missing(function.name, parameters[index].name);
    }
  }
}

}  // namespace nexa::vm
