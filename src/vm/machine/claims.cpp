#include "vm/machine/claims.h"

#include <algorithm>
#include <optional>

#include "support/text.h"
#include "value/json.h"
#include "value/limits.h"
#include "value/operators.h"
#include "vm/intrinsics.h"
#include "vm/machine/callable.h"

namespace nexa::vm {
namespace {

// Nothing if the claim is not one that can be decided here.
using Verdict = std::optional<bool>;

// Decides `OP N`.
Verdict compare_with(const Value& number, std::string_view symbol, std::string_view operand) {
  const std::optional<Value> bound = try_parse_json(operand);
  if (!bound || !bound->is_number()) return std::nullopt;
  const std::partial_ordering order = compare(number, *bound);
  return (std::is_lt(order) && symbol.starts_with('<')) || (std::is_gt(order) && symbol.starts_with('>')) ||
         (std::is_eq(order) && symbol.ends_with('='));
}

Verdict decide_length(std::string_view claim, std::size_t length) {
  if (claim == "not empty" || claim == "is not empty") return length > 0;
  if (!claim.starts_with("length")) return std::nullopt;
  const std::string_view comparison = trim(cut(claim, "length").second);
  for (const std::string_view symbol : {">=", "<=", "==", ">", "<"}) {
    if (comparison.starts_with(symbol)) return compare_with(length, symbol, comparison.substr(symbol.size()));
  }
  return std::nullopt;
}

Verdict decide_number(std::string_view claim, const Value& number) {
  if (claim == "is positive") return compare_with(number, ">", "0");
  if (claim == "is negative") return compare_with(number, "<", "0");
  if (claim == "is zero") return !is_true(number);
  if (claim == "is nonzero" || claim == "is non-zero") return is_true(number);
  if (claim.starts_with("greater than ")) return compare_with(number, ">", cut(claim, "than ").second);
  if (claim.starts_with("less than ")) return compare_with(number, "<", cut(claim, "than ").second);
  return std::nullopt;
}

Verdict decide_contains(std::string_view written, std::string_view text) {
  const std::string_view quoted = trim(cut(written, " ").second);
  if (quoted.size() < 2 || quoted.front() != '"' || quoted.find('"', 1) != quoted.size() - 1)
    return std::nullopt;
  return text.find(quoted.substr(1, quoted.size() - 2)) != std::string_view::npos;
}

Verdict decide(std::string_view written, const Value& subject) {
  const std::string claim = to_lower(written);
  if (subject.is_number()) return decide_number(claim, subject);
  if (subject.is_sequence()) return decide_length(claim, subject.items().size());
  if (subject.is(Tag::Map)) return decide_length(claim, subject.as_map().size());
  if (subject.is(Tag::String)) {
    if (claim.starts_with("contains ")) return decide_contains(written, subject.text());
    return decide_length(claim, subject.as_string().length());
  }
  if (subject.is(Tag::Bool) && (claim == "is true" || claim == "is false")) {
    return subject.as_bool() == (claim == "is true");
  }
  return std::nullopt;
}

struct Claim {
  std::string_view text;
  Value subject;
};

void gather_claims(const Type& type, const Value& value, std::vector<Claim>& claims, std::size_t depth) {
  if (depth == limits::nesting) return;
  const auto gather = [&](const Type* part_type, const Value& part) {
    gather_claims(*part_type, part, claims, depth + 1);
  };
  if (type.kind == Type::Kind::Protocol) {
    for (const Type::Field& field : type.fields) gather(field.type, member(value, field.name));
  }
  if (type.arguments.empty()) return;
  if (type.kind == Type::Kind::Alias) {
    gather(type.arguments[0], value);
    if (!type.claim.empty()) claims.push_back({type.claim, value});
  } else if (type.kind == Type::Kind::List && value.is(Tag::List)) {
    for (const Value& item : value.items()) gather(type.arguments[0], item);
  } else if ((type.kind == Type::Kind::Optional || type.kind == Type::Kind::Option) && !value.is_null()) {
    gather(type.arguments[0], value.is(Tag::Some) ? value.unboxed() : value);
  } else if (type.kind == Type::Kind::Union) {
    const auto fitting =
        std::ranges::find_if(type.arguments, [&](const Type* each) { return fits(value, *each); });
    if (fitting != type.arguments.end()) gather(*fitting, value);
  }
}

}  // namespace

Routine<bool> claim_holds(Fiber& fiber, Value claim, Value subject) {
  if (const Verdict verdict = decide(trim(claim.text()), subject)) co_return *verdict;
  if (!has_intrinsic(fiber, intrinsics::verdict)) {
    raise(kinds::judge, "there is no model to judge the claim \"{}\"", claim.text());
  }
  std::vector<Value> arguments{claim, subject};
  co_return is_true(co_await call_intrinsic(fiber, intrinsics::verdict, std::move(arguments)));
}

Routine<bool> type_claims_hold(Fiber& fiber, const Type& type, Value value) {
  std::vector<Claim> claims;
  gather_claims(type, value, claims, 0);
  for (const Claim& claim : claims) {
    const bool holds = co_await claim_holds(fiber, claim.text, claim.subject);
    if (!holds) co_return false;
  }
  co_return true;
}

}  // namespace nexa::vm
