#pragma once

#include "cli/session.h"

namespace nexa::cli {

// Cancels the run if it is a job that awaits an attempt, and so has no cleanup to do. False if it is not.
bool cancel_queued_job(Session& session, const journal::RunOrigin& origin);

}  // namespace nexa::cli
