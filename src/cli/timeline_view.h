#pragma once

#include <string>
#include <vector>

#include "cli/format.h"
#include "cli/source_view.h"
#include "journal/entry.h"

namespace nexa::cli {

// A row for each step, with its source line and outcome under it.
Table timeline_table(const std::vector<journal::Entry>& entries, std::int64_t created_us,
                     const SourceView& sources);

}  // namespace nexa::cli
