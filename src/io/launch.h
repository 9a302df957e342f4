#pragma once

#include <sys/types.h>

#include <span>

#include "io/files.h"
#include "io/process.h"

// The Linux side of starting a child.
namespace nexa::io {

struct Pipe {
  Descriptor read;
  Descriptor write;
};

// Throws std::system_error.
Pipe make_pipe();

struct Launched {
  pid_t id = 0;
  // Becomes readable when the child has exited.
  Descriptor exit_notice;
  // When this closes, as it does however its owner dies, the kernel itself kills the child's process group.
  // PR_SET_PDEATHSIG would reach only the child, and a watchdog process could be killed along with its owner.
  Pipe lifeline;
};

// Gives the child `descriptors` as 0, 1, 2 and so on, and no others. Throws std::system_error if nothing ran.
Launched launch(const ProcessRequest& request, std::span<const Descriptor> descriptors);

}  // namespace nexa::io
