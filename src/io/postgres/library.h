#pragma once

#include <libpq-fe.h>

namespace nexa::io::postgres {

// The functions of libpq that we call, without their `PQ`.
// clang-format off
#define NEXA_PQ_FUNCTIONS(X) \
  X(conninfoParse) X(conninfoFree) X(connectdbParams) X(finish) X(status) X(errorMessage) X(socket) \
  X(setnonblocking) X(setNoticeProcessor) X(transactionStatus) X(sendQuery) X(sendQueryParams) X(flush) \
  X(consumeInput) X(isBusy) X(getResult) X(notifies) X(freemem) X(getCancel) X(cancel) X(freeCancel) \
  X(clear) X(resultStatus) X(resultErrorField) X(ntuples) X(nfields) X(fname) X(ftype) X(getisnull) \
  X(getvalue) X(getlength) X(cmdTuples) X(cmdStatus) X(setSingleRowMode)
// clang-format on

struct Library {
#define NEXA_DECLARE(name) decltype(&::PQ##name) name;  // NOLINT(bugprone-macro-parentheses): a declarator
  NEXA_PQ_FUNCTIONS(NEXA_DECLARE)
#undef NEXA_DECLARE
};

// Loads libpq on the first call, for good. Throws Error if it is missing.
const Library& pq();

}  // namespace nexa::io::postgres
