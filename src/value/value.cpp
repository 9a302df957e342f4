#include "value/value.h"

#include <memory>
#include <new>

#include "support/invariant.h"
#include "value/integer.h"
#include "value/limits.h"
#include "value/objects.h"

namespace nexa {
namespace {

static_assert(sizeof(Value) == 16);
static_assert(sizeof(Record) % alignof(Value) == 0);

// Destroying an object destroys what it holds, by way of destructors that take no arguments. So the state
// that keeps this from overflowing the stack has to belong to the thread.
struct Demolition {
  static constexpr int deepest = 64;

  int depth = 0;
  std::vector<std::pair<Tag, Object*>> postponed;
};
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
constinit thread_local Demolition* current_demolition = nullptr;

// The fields are left for the caller to construct.
Record* allocate_record(const RecordType& type, std::size_t field_count) {
  auto* record = new (::operator new(sizeof(Record) + (field_count * sizeof(Value)))) Record;
  record->field_count = static_cast<std::uint32_t>(field_count);
  record->type = &type;
  return record;
}

void free_record(Record* record) {
  std::ranges::destroy(record->fields());
  ::operator delete(record);
}

void free_holder(Tag tag, Object* object) {
  switch (tag) {
    case Tag::List:
    case Tag::Tuple: delete static_cast<List*>(object); break;
    case Tag::Map: delete static_cast<Map*>(object); break;
    case Tag::Struct:
    case Tag::Variant: free_record(static_cast<Record*>(object)); break;
    case Tag::Ok:
    case Tag::Err:
    case Tag::Some: delete static_cast<Box*>(object); break;
    case Tag::Error: delete static_cast<Error*>(object); break;
    case Tag::Function:
    case Tag::Handle: delete static_cast<Handle*>(object); break;
    default: broken_invariant("only an object is destroyed");
  }
}

void demolish(Tag tag, Object* object) {
  Demolition demolition;
  current_demolition = &demolition;
  free_holder(tag, object);
  while (!demolition.postponed.empty()) {
    const auto [next_tag, next_object] = demolition.postponed.back();
    demolition.postponed.pop_back();
    free_holder(next_tag, next_object);
  }
  current_demolition = nullptr;
}

Value make_sequence(Tag tag, std::vector<Value> items) {
  limits::check_container(items.size());
  return Value::adopt(tag, new List{std::move(items)});
}

}  // namespace

void Value::destroy(Tag tag, Object* object) noexcept {
  if (tag == Tag::String) {
    std::destroy_at(static_cast<String*>(object));
    ::operator delete(object);
  } else if (tag == Tag::BigInt) {
    integers::free_big(object);
  } else if (Demolition* demolition = current_demolition; demolition == nullptr) {
    demolish(tag, object);
  } else if (demolition->depth == Demolition::deepest) {
    demolition->postponed.emplace_back(tag, object);
  } else {
    ++demolition->depth;
    free_holder(tag, object);
    --demolition->depth;
  }
}

void Value::unshare() {
  Object* copy = nullptr;
  if (is_sequence()) {
    copy = new List{items()};
  } else if (is(Tag::Map)) {
    copy = new Map{as_map()};
    copy->references = 1;
  } else {
    Record* record = allocate_record(*as_record().type, as_record().field_count);
    std::uninitialized_copy_n(as_record().fields().data(), record->field_count, record->fields().data());
    copy = record;
  }
  --std::exchange(payload_.object, copy)->references;
}

Value make_list(std::vector<Value> items) {
  return make_sequence(Tag::List, std::move(items));
}

Value make_tuple(std::vector<Value> items) {
  return make_sequence(Tag::Tuple, std::move(items));
}

Value make_map(std::initializer_list<Map::Item> items) {
  Value result = Value::adopt(Tag::Map, new Map);
  Map& map = result.own_map();
  map.reserve(items.size());
  for (const auto& [key, value] : items) map.set(key, value);
  return result;
}

Value make_box(Tag tag, Value content) {
  return Value::adopt(tag, new Box{{}, std::move(content)});
}

Value make_record(const RecordType& type, std::span<Value> fields) {
  Record* record = allocate_record(type, fields.size());
  std::uninitialized_move_n(fields.data(), fields.size(), record->fields().data());
  return Value::adopt(type.variant.empty() ? Tag::Struct : Tag::Variant, record);
}

Value member(const Value& container, std::string_view key) {
  const Value* found = container.is(Tag::Map) ? container.as_map().find_text(key) : nullptr;
  return found != nullptr ? *found : Value{};
}

std::string_view member_text(const Value& container, std::string_view key) {
  const Value* found = container.is(Tag::Map) ? container.as_map().find_text(key) : nullptr;
  return found != nullptr && found->is(Tag::String) ? found->text() : std::string_view{};
}

}  // namespace nexa
