#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "failure.h"
#include "value/display.h"
#include "value/floats.h"
#include "value/format.h"
#include "value/integer.h"
#include "value/json.h"
#include "value/letters.h"
#include "value/limits.h"
#include "value/operators.h"
#include "value/portable.h"

namespace nexa {
namespace {

using Random = std::mt19937_64;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Value plus(Value left, const Value& right) {
  add_to(left, right);
  return left;
}

Value random_integer(Random& random, std::size_t most_digits) {
  std::string digits(1 + (random() % most_digits), '0');
  for (char& digit : digits) digit = static_cast<char>('0' + (random() % 10));
  return random() % 2 == 0 ? parse_integer(digits) : negate(parse_integer(digits));
}

double random_float(Random& random) {
  const auto number = std::bit_cast<double>(random());
  return std::isfinite(number) ? number : 0.5;
}

std::string random_text(Random& random) {
  constexpr std::array pieces{"a", "$", "\"", "\\", "\n", "\x01", "é", "😀", "plain text"};
  std::string text;
  for (auto count = random() % 6; count > 0; --count) text += pieces.at(random() % pieces.size());
  return text;
}

Value random_value(Random& random, int depth, bool only_json) {
  const auto inner = [&] { return random_value(random, depth - 1, only_json); };
  const std::uint64_t choices = only_json ? 7 : 13;
  switch (random() % (depth == 0 ? 5 : choices)) {
    case 0: return {};
    case 1: return random() % 2 == 0;
    case 2: return random_integer(random, 30);
    case 3: return random_float(random);
    case 4: return random_text(random);
    case 5: return make_list({inner(), inner(), make_list()});
    case 6: return make_map({{random_text(random), inner()}, {random_text(random), inner()}});
    case 7: return make_tuple({inner()});
    case 8: return make_map({{make_tuple({1, "a"}), inner()}, {2.5, Value::none()}});
    case 9: return make_box(Tag::Ok, inner());
    case 10: return make_box(Tag::Err, inner());
    case 11: return make_box(Tag::Some, inner());
    default: return make_list({not_a_number, -std::numeric_limits<double>::infinity()});
  }
}

Value nest(std::size_t depth, Value core) {
  for (; depth > 0; --depth) core = make_list({core});
  return core;
}

Value double_up(int times) {
  Value value = 1;
  for (; times > 0; --times) value = make_list({value, value});
  return value;
}

TEST(Values, ChangingACopyLeavesTheOriginal) {
  const Value original = parse_json(R"([1, {"a": "text"}])");
  Value copy = original;
  set_index(copy.own_items()[1], "b", 2);
  copy.own_items()[1].own_map().slot("a").append_text("!");
  add_to(copy, copy);

  EXPECT_EQ(display(original), R"([1, {"a": "text"}])");
  EXPECT_EQ(display(copy), R"([1, {"a": "text!", "b": 2}, 1, {"a": "text!", "b": 2}])");
}

TEST(Values, RecordsDisplayByTheirType) {
  const RecordType point{"P", "", {"x", "y"}};
  const RecordType box{"Shape", "Box", {"", ""}};
  std::vector<Value> fields{1, "a", 2, 3};
  const Value record = make_record(point, std::span{fields}.first(2));

  EXPECT_EQ(display(record), R"(P(x: 1, y: "a"))");
  EXPECT_EQ(to_json(record), R"({"x":1,"y":"a"})");
  EXPECT_EQ(display(make_record(box, std::span{fields}.last(2))), "Shape::Box(2, 3)");
}

TEST(Strings, AreIndexedByCodePointWhileTheyGrow) {
  Random random{1};
  std::vector<std::string> characters;
  Value text = "";
  for (int step = 0; step < 2000; ++step) {
    characters.emplace_back(std::array{"a", "é", "€", "😀"}.at(random() % 4));
    text.append_text(characters.back());
    const std::size_t index = random() % characters.size();
    ASSERT_EQ(display(get_index(text, index)), characters[index]);
  }
}

TEST(Strings, CanBeAppendedToThemselves) {
  Value text = "ab";
  for (int step = 0; step < 6; ++step) text.append_text(text.text());
  EXPECT_EQ(text.text(), display(multiply("ab", 64)));
}

TEST(Strings, OneLetterMayBecomeSeveral) {
  EXPECT_EQ(letters::upper("straße ﬁn"), "STRASSE FIN");
  EXPECT_EQ(letters::lower("ΟΔΟΣ Σ"), "οδος σ");
  EXPECT_EQ(letters::title("ßa élan"), "Ssa Élan");
}

TEST(Maps, BehaveAsAListOfPairsWould) {
  Random random{2};
  for (const std::uint64_t key_count : {5, 14, 200}) {
    Map map;
    std::vector<Map::Item> model;
    for (int step = 0; step < 4000; ++step) {
      const std::uint64_t number = random() % key_count;
      const Value key =
          std::array{Value{number << 32}, Value{std::to_string(number)}, make_tuple({number})}.at(number % 3);
      const auto known =
          std::ranges::find_if(model, [&](const Map::Item& item) { return equal(item.key, key); });
      ASSERT_EQ(map.find(key) != nullptr, known != model.end());

      if (random() % 10 < (step / 500 % 2 == 0 ? 2 : 8)) {
        ASSERT_EQ(map.erase(key).has_value(), known != model.end());
        if (known != model.end()) model.erase(known);
      } else {
        map.set(key, step);
        (known != model.end() ? *known : model.emplace_back(Map::Item{key, {}})).value = step;
      }

      ASSERT_EQ(map.size(), model.size());
      std::size_t position = 0;
      for (const Map::Item& item : map) ASSERT_EQ(item.value.as_int(), model.at(position++).value.as_int());
      ASSERT_EQ(position, model.size());
    }
  }
}

TEST(Maps, EqualValuesAreOneKeyAtAnySize) {
  for (const int others : {0, 50}) {
    Value map = make_map({{1, "one"}, {Value{}, "nothing"}, {integers::power(2, 80), "large"}});
    for (int key = 0; key < others; ++key) set_index(map, key + 100, key);

    EXPECT_EQ(display(get_index(map, 1.0)), "one");
    EXPECT_EQ(display(get_index(map, Value::none())), "nothing");
    EXPECT_EQ(display(get_index(map, 0x1p80)), "large");
    EXPECT_RAISES(get_index(map, true), "KeyError: true");
    EXPECT_RAISES(get_index(map, make_tuple({make_list()})), "TypeError: unhashable type: 'list'");
  }
}

TEST(Maps, ServeAsALongQueue) {
  constexpr std::int64_t count = 200'000;
  Map map;
  for (std::int64_t key = 0; key < count; ++key) map.set(key << 20, key);
  for (std::int64_t key = 0; key < count; ++key)
    ASSERT_EQ(map.erase(Value{map.begin()->key}).value_or(-1).as_int(), key);
  EXPECT_TRUE(map.empty());
}

TEST(Integers, PassSixtyFourBitsAndComeBack) {
  const Value least = std::numeric_limits<std::int64_t>::min();
  EXPECT_EQ(display(negate(least)), "9223372036854775808");
  EXPECT_EQ(display(modulo(least, -1)), "0");
  EXPECT_TRUE(negate(negate(least)).is(Tag::Int));
  EXPECT_EQ(display(parse_integer("010")), "10");
}

TEST(Integers, DivisionAndTextAreExactAtAnySize) {
  Random random{3};
  for (int round = 0; round < 300; ++round) {
    const std::size_t digits = round < 290 ? 45 : 9000;
    const Value dividend = random_integer(random, digits);
    const Value divisor = plus(multiply(random_integer(random, digits / 2), 2), 1);
    const auto [quotient, remainder] = integers::divide(dividend, divisor);

    ASSERT_TRUE(equal(plus(multiply(quotient, divisor), remainder), dividend));
    ASSERT_TRUE(std::is_lt(compare(integers::absolute(remainder), integers::absolute(divisor))));
    ASSERT_TRUE(!is_true(remainder) || integers::is_negative(remainder) == integers::is_negative(divisor));
    ASSERT_TRUE(equal(parse_json(display(dividend)), dividend));
  }
}

TEST(Integers, BecomeTheNearestFloat) {
  Random random{4};
  for (int round = 0; round < 1000; ++round) {
    const Value integer = random_integer(random, 300);
    ASSERT_EQ(to_double(integer), floats::parse(display(integer)));
    ASSERT_EQ(divide(integer, integers::power(10, 330)).as_float(),
              floats::parse(display(integer) + "e-330"));
  }
  EXPECT_RAISES(to_double(integers::power(2, 1024)), "OverflowError");
}

TEST(Integers, CompareExactlyWithFloats) {
  const Value odd = (std::int64_t{1} << 53) + 1;
  EXPECT_FALSE(equal(odd, 0x1p53));
  EXPECT_TRUE(std::is_gt(compare(odd, 0x1p53)));
  EXPECT_TRUE(std::is_lt(compare(-0.5, 0)));
  EXPECT_EQ(compare(odd, not_a_number), std::partial_ordering::unordered);
}

TEST(Floats, DisplayAsInPython) {
  EXPECT_EQ(display(make_list({2.0, -0.0, 0.1, 1e15, 1e16, 0.0001, 0.00001, 5e-324, not_a_number})),
            "[2.0, -0.0, 0.1, 1000000000000000.0, 1e+16, 0.0001, 1e-05, 5e-324, nan]");
}

TEST(Floats, SurviveJsonToTheLastBit) {
  Random random{5};
  for (int round = 0; round < 10'000; ++round) {
    const double number = random_float(random);
    ASSERT_EQ(parse_json(to_json(number)).as_float(), number);
  }
  EXPECT_EQ(display(parse_json("[1e999, -1e-999]")), "[inf, -0.0]");
}

TEST(Json, GivesBackWhatWasWrittenInAnyStyle) {
  Random random{6};
  for (int round = 0; round < 1000; ++round) {
    const Value value = random_value(random, 4, true);
    for (const JsonStyle& style : {compact_json, indented_json(2), JsonStyle{.ascii_only = true}}) {
      ASSERT_EQ(represent(parse_json(to_json(value, style))), represent(value));
    }
  }
}

TEST(Json, IndentsASharedPartByWhereItStands) {
  const Value shared = multiply(make_list({"item"}), 1000);
  const Value value = make_list({shared, make_list({shared}), make_box(Tag::Ok, shared)});
  EXPECT_EQ(to_json(value, indented_json(1)), to_json(parse_json(to_json(value)), indented_json(1)));
}

TEST(Json, NamesThePlaceOfAMistake) {
  EXPECT_RAISES(parse_json("{\"a\": 1,\n \"é\": x}"),
                R"(JSONDecodeError: invalid JSON at line 2, column 7: unexpected "x}")");
  EXPECT_RAISES(parse_json("[1] 2"), "JSONDecodeError: invalid JSON at line 1, column 5: extra text");
  EXPECT_RAISES(parse_json("\"\xFF\""), "JSONDecodeError");
  EXPECT_FALSE(try_parse_json("").has_value());
}

TEST(Portable, GivesBackWhatWasWritten) {
  Random random{7};
  for (int round = 0; round < 2000; ++round) {
    const Value value = random_value(random, 4, false);
    ASSERT_EQ(represent(from_portable(to_portable(value))), represent(value));
  }
}

TEST(Portable, ReadsTheDeepestValueThatItWrites) {
  Value value = Value::none();
  for (std::size_t depth = 0; depth < limits::nesting; ++depth) value = make_map({{1, value}});
  EXPECT_TRUE(equal(from_portable(to_portable(value)), value));
}

TEST(Portable, KeepsWhatAnErrorMatches) {
  const Value error = make_error(kinds::key, "gone");
  error.as_error().also_match(kinds::tool);
  error.as_error().payload = make_tuple({7});
  const std::string text = to_portable(error);
  EXPECT_EQ(
      text,
      R"({"$error":{"kind":"KeyError","message":"gone","also_matches":["ToolError"],"value":{"$tuple":[7]}}})");

  const Value revived = from_portable(text);
  for (const auto* kind : {"KeyError", "LookupError", "ToolError", "Error"})
    EXPECT_TRUE(revived.as_error().matches(kind));
  EXPECT_FALSE(revived.as_error().matches("ValueError"));
}

TEST(Portable, RefusesWhatItCannotHaveWritten) {
  for (const auto* text :
       {R"({"$what":1})", R"({"$tuple":1})", R"({"a":1,"$ok":1})", R"({"$map":[[[],1]]})"}) {
    EXPECT_RAISES(from_portable(text), "JSONDecodeError");
  }
}

TEST(Limits, RefuseWhatIsTooLargeBeforeMakingIt) {
  const Value trillion = integers::power(10, 12);
  EXPECT_RAISES(multiply("a", integers::power(10, 14)), "OverflowError: the text would be too long");
  EXPECT_RAISES(multiply(make_list({0}), integers::power(10, 40)), "OverflowError: too many items");
  EXPECT_RAISES(integers::power(10, trillion), "OverflowError: the integer would be too large");
  EXPECT_RAISES(parse_integer(std::string(2'000'000, '7')), "OverflowError");
  EXPECT_RAISES(format_value(1, "1000000000000d"), "OverflowError");
  EXPECT_RAISES(modulo("%.*f", make_tuple({trillion, 1.5})), "OverflowError");
  EXPECT_EQ(display(multiply("", trillion)), "");
  EXPECT_EQ(display(integers::power(-1, trillion)), "1");
}

TEST(Limits, AStringCanReachTheLimitButNotPassIt) {
  Value text = "a";
  while (text.text().size() < limits::string_bytes) add_to(text, text);
  EXPECT_RAISES(add_to(text, "b"), "OverflowError");
  EXPECT_EQ(text.text().size(), limits::string_bytes);
}

TEST(Limits, AMillionLevelsAreComparedAndDestroyed) {
  const Value deep = nest(1'000'000, 1);
  const Value twin = nest(1'000'000, 1);
  EXPECT_TRUE(equal(deep, twin));
  EXPECT_FALSE(equal(deep, make_list({twin})));
  EXPECT_RAISES(display(deep), "RecursionError");
  EXPECT_RAISES(to_json(deep), "RecursionError");
  EXPECT_RAISES(to_portable(deep), "RecursionError");
  EXPECT_RAISES(compare(deep, twin), "RecursionError");
  EXPECT_EQ(abbreviate(deep, 4), "[[[[...");
}

TEST(Limits, NestingIsAllowedUpToTheLimit) {
  const std::string text = to_json(nest(limits::nesting, 1));
  EXPECT_EQ(display(parse_json(text)), text);
  EXPECT_RAISES(parse_json("[" + text + "]"), "RecursionError: the JSON is nested too deeply");

  Value key = 1;
  for (std::size_t depth = 0; depth < limits::nesting; ++depth) key = make_tuple({key});
  EXPECT_FALSE(contains(make_map(), key));
  EXPECT_RAISES(contains(make_map(), make_tuple({key})), "RecursionError");
}

TEST(Limits, ExponentialSharingNeverHangs) {
  const Value shared = double_up(100);
  EXPECT_TRUE(equal(shared, double_up(100)));
  EXPECT_TRUE(std::is_eq(compare(shared, double_up(100))));
  EXPECT_RAISES(display(shared), "OverflowError");
  EXPECT_RAISES(to_json(shared), "OverflowError");
  EXPECT_RAISES(to_portable(shared), "OverflowError");
  EXPECT_EQ(abbreviate(shared).size(), 63);
}

}  // namespace
}  // namespace nexa
