#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "io/event_loop.h"
#include "journal/store.h"

namespace nexa::journal {

constexpr io::Duration default_lease = std::chrono::seconds(10);

// Opens the store in that database, or creates its tables. Workers take over this process's runs once it
// has been silent for `lease`.
std::unique_ptr<Store> open_postgres_store(const std::string& url, io::EventLoop& loop,
                                           io::Duration lease = default_lease);

}  // namespace nexa::journal
