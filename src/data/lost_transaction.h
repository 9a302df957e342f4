#pragma once

#include <memory>

#include "data/session.h"

// What a resume does about a transaction that its journal begins and never ends. It depends on what the run
// did after `begin`:
//
//   Nothing that costs anything   The journal is rewound to `begin`, and all of it runs live again.
//   A model request, or a sleep   Its steps are tried out. Only if a result differs is the journal rewound.
//   An outside write, an          The journal stands. The next live call takes the steps again, and a result
//   approval, a signal or input   that differs is a fault.
namespace nexa::data {

// Call it just before the session's new transaction performs its `begin`. Does nothing unless that is
// replayed.
void look_for_loss(run::Task& task, const std::shared_ptr<Session>& session);

}  // namespace nexa::data
