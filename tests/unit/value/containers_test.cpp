#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "value/display.h"
#include "value/operators.h"

namespace nexa {
namespace {

// Passes what is no string, and counts the items that it is shown.
struct Examiner {
  bool passes(const Value& container) {
    const auto test = [this](const Value& item) {
      ++looks;
      return !item.is(Tag::String);
    };
    if (container.is(Tag::List)) return container.as_list().all_pass(1, test);
    return container.as_map().all_pass(1, [&](const Map::Item& item) { return test(item.value); });
  }

  std::size_t looks = 0;
};

constexpr int steps = 20'000;

TEST(Lists, AQueueKeepsItsOrderAndIsReviewedByItsChanges) {
  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  Value list = make_list();
  std::deque<Value> model;
  Examiner examiner;
  for (int step = 0; step < steps; ++step) {
    List& items = list.own_list();
    const std::size_t choice = model.size() < 500 ? 0 : random() % 4;
    if (choice < 2) {
      items.append(model.emplace_back(step));
    } else if (choice == 2) {
      ASSERT_TRUE(equal(items.take_first(), model.front()));
      model.pop_front();
    } else {
      ASSERT_TRUE(equal(items.take_last(), model.back()));
      model.pop_back();
    }
    const std::size_t index = random() % model.size();
    ASSERT_TRUE(equal(get_index(list, index), model[index]));
    ASSERT_TRUE(examiner.passes(list));
  }
  EXPECT_LT(examiner.looks, 2 * steps);
  EXPECT_TRUE(std::ranges::equal(list.items(), model, equal));
}

TEST(Reviews, NoChangeEscapesOne) {
  std::mt19937 random{2};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  Value list = make_list(std::vector<Value>(20));
  Value map = make_map();
  Examiner examiner;
  const auto has_text = [](const Value& container) {
    return display(container).find('"') != std::string::npos;
  };
  for (int step = 0; step < steps / 4; ++step) {
    const Value item = random() % 40 == 0 ? Value{"text"} : Value{step};
    const Value key = random() % 20;
    switch (random() % 6) {
      case 0: set_index(list, key, item); break;
      case 1: list.own_items()[key.as_int()] = item; break;
      case 2:
        if (random() % 2 == 0) {
          list.own_list().take_first();
        } else {
          list.own_list().take_last();
        }
        list.own_list().append(item);
        break;
      case 3: map.own_map().erase(key); break;
      default: set_index(map, key, item);
    }
    if (random() % 3 != 0) continue;
    const bool list_passes = examiner.passes(list);
    ASSERT_EQ(examiner.passes(map), !has_text(map));
    // Not `display`, which would close the list's gap.
    bool is_clean = true;
    for (std::size_t index = 0; index < 20; ++index)
      is_clean = is_clean && !list.as_list()[index].is(Tag::String);
    ASSERT_EQ(list_passes, is_clean);
  }
}

TEST(Maps, AnErasureCanBeUndone) {
  for (const int size : {3, 40}) {
    Value map = make_map();
    for (int key = 0; key < size; ++key) map.own_map().set(key, key);
    for (int key = size - 1; key >= 0; --key) {
      const Value doomed = key % 2 == 0 ? map.as_map().begin()->key : to_sequence(map).items().back();
      const std::string before = display(map);
      map.own_map().unerase(doomed, map.own_map().erase(doomed).value());
      ASSERT_EQ(display(map), before);
      ASSERT_TRUE(map.own_map().erase(doomed));
    }
  }
}

TEST(Strings, IndexesAreRightInAnyOrder) {
  std::mt19937 random{3};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  const std::vector<std::string> alphabet{"a", "é", "東", "😀"};
  std::vector<std::string> characters{"é"};
  Value text = "é";
  std::size_t index = 0;
  for (int step = 0; step < steps; ++step) {
    if (step % 20 == 0) text.append_text(characters.emplace_back(alphabet[random() % alphabet.size()]));
    index = (random() % 10 == 0 ? random() : index + (characters.size() * 40) + (random() % 80) - 40) %
            characters.size();
    ASSERT_EQ(get_index(text, index).text(), characters[index]);
  }
}

}  // namespace
}  // namespace nexa
