#pragma once

#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "io/files.h"
#include "run/effect.h"
#include "stdlib/files/guard.h"
#include "stdlib/files/refusal.h"
#include "support/unicode.h"

// Between a builtin and the blocking code that works on files.
namespace nexa::stdlib {

// Raises a ValueError for a NUL character.
std::string to_path(const Value& argument);

// With `as_for_model`, the stricter rules hold whoever has made the call.
PathGuard guard_of(run::Task& task, bool as_for_model = false);

// Runs `work` on another thread, and settles with what `present` makes of its result on this one. `action` is
// for the error, as in "read notes.txt".
template <class Work, class Present>
io::Pending work_on_disk(run::Task& task, std::string action, Work work, Present present,
                         run::Settle settle) {
  const auto result = std::make_shared<std::variant<Refusal, std::invoke_result_t<Work>>>();
  auto attempt = [result, action = std::move(action), work = std::move(work)] {
    try {
      result->template emplace<1>(work());
    } catch (Refusal& refusal) {
      *result = std::move(refusal);
    } catch (const io::FileError& error) {
      const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
      *result = Refusal{is_missing ? &kinds::file_not_found : &kinds::os,
                        fmt::format("cannot {}: {}", action, error.code().message())};
    } catch (const std::bad_alloc&) {
      *result = Refusal{&kinds::os, fmt::format("cannot {}: out of memory", action)};
    }
  };
  auto finish = [result, present = std::move(present), settle = std::move(settle)] {
    run::Outcome outcome;
    try {
      if (const auto* refusal = std::get_if<0>(result.get()))
        raise(*refusal->kind, "{}", repair_utf8(refusal->message));
      outcome = present(std::get<1>(*result));
    } catch (Raised& raised) {
      outcome = run::Failed{std::move(raised.error)};
    }
    settle(std::move(outcome));
  };
  return task.world().loop.offload(std::move(attempt), std::move(finish));
}

}  // namespace nexa::stdlib
