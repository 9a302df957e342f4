#pragma once

#include "io/process.h"

namespace nexa::io {

// The id of the child's process group. 0 unless the child came from `make_processes`.
int group_of(const Process& child);

}  // namespace nexa::io
