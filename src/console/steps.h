#pragma once

#include <cstddef>
#include <string>

#include "runtime/runtime.h"

// A run's journal for the page; `web/types.d.ts` has the shapes.
namespace nexa::console {

// `{steps, entry_count}`: the steps that are new or changed for a page which knows that many entries.
Value view_steps(runtime::Runtime& runtime, const std::string& run_id, std::size_t known_entries);
// All that one step sent and got, and the source around it.
Value view_step(runtime::Runtime& runtime, const std::string& run_id, std::size_t number);

}  // namespace nexa::console
