#pragma once

#include <memory>
#include <string>

#include "providers/script.h"

namespace nexa::agent {

// An attachment, through which `nexa test` takes over a run's model requests. Set it before the run starts.
struct ModelOverride {
  // If set, this script file answers every request, whatever its model.
  std::string script_path;
  // If set, each reply is added to it. It also answers the requests that it already covers, so that the run
  // which makes a recording is the one that the recording replays. Several runs may share it.
  std::shared_ptr<providers::Script> recording;
  // The running test. Two tests may send the same message and yet need different replies.
  std::string test;
};

}  // namespace nexa::agent
