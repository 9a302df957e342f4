#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

#include "value/value.h"

// Exact arithmetic. Each Value here is an Int or a BigInt, and no divisor is zero.
// A result past the size limit is an OverflowError.
namespace nexa::integers {

Value add(const Value& left, const Value& right);
Value subtract(const Value& left, const Value& right);
Value multiply(const Value& left, const Value& right);

// The quotient is rounded down, so the remainder has the divisor's sign.
struct Division {
  Value quotient;
  Value remainder;
};
Division divide(const Value& dividend, const Value& divisor);
// The nearest double to the exact quotient.
double ratio(const Value& dividend, const Value& divisor);

// The exponent is not negative.
Value power(const Value& base, const Value& exponent);
// A negative exponent takes the inverse, or raises a ValueError if there is none.
Value power_modulo(const Value& base, const Value& exponent, const Value& modulus);

bool is_negative(const Value& integer);
Value absolute(const Value& integer);
std::size_t bit_length(const Value& integer);
// The nearest value that fits, for counts and bounds.
std::int64_t saturate(const Value& integer);

std::strong_ordering compare(const Value& left, const Value& right);
std::partial_ordering compare_with_float(const Value& integer, double number);

// Rounds towards zero. NaN is a ValueError, and infinity an OverflowError.
Value from_double(double number);
// In lower case, after a `-` if it is negative.
std::string to_text(const Value& integer, int base = 10);

// These two are for a BigInt only.
std::uint32_t hash_big(const Value& integer);
void free_big(Object* object) noexcept;

}  // namespace nexa::integers
