#include "vm/machine/guards.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "value/operators.h"
#include "vm/machine/callable.h"

namespace nexa::vm {
namespace {

void do_nothing() {}

Undo undo_list_pop(Value& list, const Value& index) {
  std::optional<Value> item = try_get_index(list, index);
  if (!item) return do_nothing;
  const std::size_t position = resolve_index(index, list.as_list().size(), "list");
  return [&list, position, item = std::move(*item)] {
    std::vector<Value>& items = list.own_items();
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(position), item);
  };
}

Undo undo_map_pop(Value& map, const Value& key) {
  std::optional<Value> item = try_get_index(map, key);
  if (!item) return do_nothing;
  return [&map, key, item = std::move(*item)] { map.own_map().unerase(key, item); };
}

// `arguments` are the source and the named ones.
Undo undo_update(Value& map, Arguments arguments) {
  std::vector<Undo> undos;
  for (const Value& source : arguments) {
    if (source.is_unset()) continue;
    if (!source.is(Tag::Map)) return undo_anything(map);
    for (const Map::Item& item : source.as_map()) undos.push_back(undo_item(map, item.key));
  }
  return [undos = std::move(undos)] {
    for (const Undo& undo : undos) undo();
  };
}

Routine<Value> check(Fiber& fiber, const Guards& guards) {
  if (Value violation = find_violation(guards); !violation.is_null()) raise(std::move(violation));
  for (std::size_t index = guards.size(); index-- > 0;) {
    const Guard& guard = guards[index];
    if (guard.layout->invariant.is_null()) continue;
    const std::span<const Value> held = guard.record->as_record().fields();
    std::vector<Value> fields{held.begin(), held.end()};
    co_await fiber.call(guard.layout->invariant, std::move(fields));
  }
  co_return Value{};
}

}  // namespace

bool have_invariants(const Guards& guards) {
  return std::ranges::any_of(guards, [](const Guard& guard) { return !guard.layout->invariant.is_null(); });
}

Value find_violation(const Guards& guards) {
  for (std::size_t index = guards.size(); index-- > 0;) {
    const auto& [layout, record, field] = guards[index];
    const TypeCheck& annotation = layout->checks[field];
    const Value& value = record->as_record().fields()[field];
    if (!fits(value, *annotation.type))
      return make_error(kinds::type_violation, describe_violation(annotation, value));
  }
  return {};
}

Undo undo_anything(Value& target) {
  return [&target, old = target] { target = old; };
}

Undo undo_addition(Value& target) {
  if (!target.is(Tag::List) && !target.is(Tag::String)) return undo_anything(target);
  const std::size_t length = target.is(Tag::List) ? target.as_list().size() : target.as_string().length();
  return [&target, length] { target = get_slice(target, 0, length, {}); };
}

Undo undo_item(Value& container, const Value& key) {
  if (!container.is(Tag::List) && !container.is(Tag::Map)) return do_nothing;
  if (std::optional<Value> old = try_get_index(container, key))
    return [&container, key, old = std::move(*old)] { set_index(container, key, old); };
  if (container.is(Tag::List)) return do_nothing;
  return [&container, key] { container.own_map().erase(key); };
}

// The methods that are not named here take time in proportion to their receiver anyway.
Undo undo_method(std::string_view name, Value& receiver, Arguments arguments) {
  if (name == "list.append" || name == "list.extend") return undo_addition(receiver);
  if (name == "list.pop") return undo_list_pop(receiver, arguments[0]);
  if (name == "dict.pop") return undo_map_pop(receiver, arguments[0]);
  if (name == "dict.setdefault") return undo_item(receiver, arguments[0]);
  if (name == "dict.update") return undo_update(receiver, arguments);
  return undo_anything(receiver);
}

Routine<Value> uphold(Fiber& fiber, Routine<Value> change, Guards guards, Undo undo) {
  Completion changed = co_await capture(std::move(change));
  Completion checked = changed;
  if (!changed.stopped()) checked = co_await capture(check(fiber, guards));
  if (checked.failed) undo();
  // The change's own error says more than what it left behind.
  if (checked.stopped() || (checked.failed && !changed.failed)) raise(std::move(checked.value));
  co_return std::move(changed).unwrap();
}

}  // namespace nexa::vm
