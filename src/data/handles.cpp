#include "data/handles.h"

#include <array>
#include <optional>

#include "data/builtins.h"
#include "data/effects.h"
#include "io/postgres.h"
#include "journal/sqlite_path.h"
#include "run/sandbox/confinement.h"
#include "stdlib/outside.h"
#include "support/duration.h"
#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"
#include "vm/intrinsics.h"

namespace nexa::data {
namespace {

// In a task's inherited map, while it works out a declaration's value: the declared handle.
constexpr std::string_view declaring_key = "declaring";

std::string_view name_of(HandleKind kind) {
  return kind == HandleKind::Db ? "db" : "kv";
}

struct DataHandle final : Handle {
  DataHandle(HandleKind handle_kind, Value handle_label)
      : kind{handle_kind}, label{std::move(handle_label)} {}

  std::string_view type_name() const override { return name_of(kind); }
  std::string display() const override { return fmt::format("<{} {}>", type_name(), label.text()); }

  HandleKind kind;
  // The declared name, or else the URL without its password.
  Value label;
  // Null for a declared one that has not been used.
  std::shared_ptr<Session> session;

  // The rest is for a declared one.
  Value thunk;
  Value file;
  const run::Task* opener = nullptr;
  int openings = 0;
  run::WaitList waiting;
};

// An attachment.
struct DeclaredHandles {
  std::vector<Value> all;
};

Address to_address(std::string_view url) {
  url = trim(url);
  if (io::postgres::is_url(url)) return {Engine::Postgres, std::string{url}};
  if (url.starts_with("sqlite://")) url = cut(url, "://").second;
  if (url == ":memory:" || url == "/:memory:") return {};
  if (const std::optional<std::string_view> fault = journal::find_fault_in_sqlite_path(url)) {
    raise(kinds::database, "the URL {}; give `postgres://...`, the path of a SQLite file, or `:memory:`",
          *fault);
  }
  return {Engine::Sqlite, std::string{url}};
}

Value find_declared(run::Task& task, HandleKind kind, const Value& name) {
  std::vector<std::string_view> names;
  for (const Value& declared : task.attachments().get<DeclaredHandles>().all) {
    const auto* handle = handle_cast<DataHandle>(declared);
    if (handle->kind != kind) continue;
    if (handle->label.text() == name.text()) return declared;
    names.push_back(handle->label.text());
  }
  raise(kinds::database, "no `{}` of that name is declared; {}", name_of(kind),
        names.empty() ? "the program has none" : fmt::format("there is `{}`", join(names, "`, `")));
}

// Whoever uses a declared handle first works its value out. That is the program's own doing, even in a
// model's call, and it takes none of the numbers by which the effects of that call are known.
class Opening {
 public:
  Opening(run::Task& task, const Value& declared)
      : task_{task},
        handle_{*handle_cast<DataHandle>(declared)},
        level_{task, id_of(handle_)},
        inherited_{task.inherited()} {
    handle_.opener = &task;
    task.inherited().own_map().erase("model_call");
    task.inherited().own_map().set(declaring_key, declared);
  }
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;
  ~Opening() {
    task_.inherited() = std::move(inherited_);
    handle_.opener = nullptr;
    handle_.waiting.wake_all();
  }

 private:
  static run::EffectId id_of(DataHandle& handle) {
    const std::string id = fmt::format("{}:{}", handle.label.text(), ++handle.openings);
    return {id, id};
  }

  run::Task& task_;
  DataHandle& handle_;
  run::Task::Level level_;
  Value inherited_;
};

vm::Routine<std::shared_ptr<Session>> resolve(run::Task& task, HandleKind kind, Value value) {
  auto* handle = handle_cast<DataHandle>(value);
  if (handle == nullptr || handle->kind != kind) {
    raise(kinds::type, "expected a `{}` handle, not {}", name_of(kind), type_name(value));
  }
  while (!handle->session) {
    if (handle->opener == &task)
      raise(kinds::database, "`{}` is used in its own declaration", handle->label.text());
    if (handle->opener != nullptr) {
      co_await handle->waiting.wait(task);
      continue;
    }
    const Opening opening{task, value};
    Value opened = co_await task.fiber().call(handle->thunk);
    handle->session = co_await resolve(task, kind, std::move(opened));
  }
  co_return handle->session;
}

template <HandleKind Kind>
vm::Routine<Value> declare(vm::Fiber& fiber, vm::Arguments arguments) {
  Value declared = make_handle<DataHandle>(Kind, arguments[0]);
  auto* handle = handle_cast<DataHandle>(declared);
  handle->thunk = arguments[1];
  handle->file = arguments[2];
  run::Task::of(fiber).attachments().get<DeclaredHandles>().all.push_back(declared);
  co_return declared;
}

constexpr std::array intrinsics{
    vm::Builtin{{vm::intrinsics::declare_db, "name, value, file"}, declare<HandleKind::Db>},
    vm::Builtin{{vm::intrinsics::declare_kv, "name, value, file"}, declare<HandleKind::Kv>}};

constexpr std::array methods{vm::Builtin{{"db.$close", "self"}, close_handle},
                             vm::Builtin{{"kv.$close", "self"}, close_handle}};

}  // namespace

vm::Routine<Value> open_handle(run::Task& task, HandleKind kind, Value url) {
  if (stdlib::is_model_call(task)) raise(kinds::permission, "a model may use only declared databases");
  run::refuse_if_confined(task, "use a database");
  Address address = to_address(url.text());
  const Value declaring = member(task.inherited(), declaring_key);
  const auto* declared = handle_cast<DataHandle>(declaring);

  Value label = address.is_memory() ? Value{":memory:"} : Value{address.place};
  if (address.engine == Engine::Postgres) label = io::postgres::without_password(address.place);
  std::string memory_key;
  if (declared != nullptr) {
    label = declared->label;
    memory_key = fmt::format("{} {}", label.text(), declared->file.text());
  }
  const auto session = std::make_shared<Session>(std::move(address), label, std::move(memory_key));
  Value handle = make_handle<DataHandle>(kind, label);
  handle_cast<DataHandle>(handle)->session = session;
  // The call that is opening a declared one finds out soon enough whether it works.
  if (declared != nullptr) co_return handle;

  Call call{kind == HandleKind::Db ? "db.connect" : "kv.open", make_map({{"url", label}}),
            share({.run = [](Connection&) { return "true"; }})};
  co_await read(task, *session, std::move(call));
  co_return handle;
}

vm::Routine<std::shared_ptr<Session>> session_of(run::Task& task, HandleKind kind, Value handle) {
  run::refuse_if_confined(task, "use a database");
  if (handle.is(Tag::String)) handle = find_declared(task, kind, handle);
  std::shared_ptr<Session> session = co_await resolve(task, kind, std::move(handle));
  co_await session->wait_for_turn(task);
  co_return session;
}

vm::Routine<Value> close_handle(vm::Fiber& fiber, vm::Arguments arguments) {
  auto* handle = handle_cast<DataHandle>(arguments[0]);
  if (handle == nullptr)
    raise(kinds::type, "expected a `db` or `kv` handle, not {}", type_name(arguments[0]));
  if (!handle->session) handle->session = std::make_shared<Session>(Address{}, handle->label, "");
  handle->session->close(run::Task::of(fiber));
  co_return true;
}

Value to_container(const Value& argument, Tag tag, std::string_view name) {
  if (argument.is_null()) return tag == Tag::Map ? make_map() : make_list();
  if (argument.is(Tag::Tuple)) return make_list(argument.items());
  Value container = argument.is(Tag::String) ? try_parse_json(argument.text()).value_or(Value{}) : argument;
  if (!container.is(tag)) {
    raise(kinds::type, "`{}` must be a {} or its JSON text, not {}", name, tag == Tag::Map ? "map" : "list",
          abbreviate(argument));
  }
  return container;
}

double current_time(run::Task& task, bool is_recorded) {
  const auto now = [&] { return Value{in_seconds(task.world().loop.wall_time())}; };
  return (is_recorded ? run::observe(task, "db.clock", make_map(), now) : now()).as_float();
}

vm::Builtins handle_builtins() {
  return intrinsics;
}

vm::Builtins handle_methods() {
  return methods;
}

}  // namespace nexa::data
