#pragma once

#include <string>

// Each takes a host name or a numeric address, with or without brackets, and looks no name up.
namespace nexa::io {

bool is_loopback(const std::string& host);
bool is_link_local(const std::string& host);

}  // namespace nexa::io
