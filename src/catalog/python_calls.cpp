#include "catalog/python_calls.h"

#include <algorithm>

#include "support/text.h"

namespace nexa {
namespace {

bool is_among(std::string_view name, std::string_view names) {
  const std::vector<std::string_view> list = split(names, " ");
  return std::ranges::find(list, name) != list.end();
}

}  // namespace

// An object can do anything, even as it is iterated, so with one only a plain look counts as a read.
bool python_call_only_reads(std::string_view name, bool has_objects) {
  if (has_objects) {
    return is_among(
               name,
               "abs bool callable dir float format getattr hasattr hash id int isinstance issubclass len "
               "repr round str type json.dumps time.mktime time.strftime") ||
           name.starts_with("os.path.");
  }
  if (name.starts_with("os.")) {
    return name.starts_with("os.path.") || name.starts_with("os.get") ||
           is_among(name.substr(3),
                    "access cpu_count environ.get environ.copy fspath listdir lstat readlink scandir "
                    "stat strerror uname urandom walk");
  }
  if (name.starts_with("sys.")) return name.starts_with("sys.get");
  return !is_among(name, "exec eval __import__ time.clock_settime time.clock_settime_ns");
}

}  // namespace nexa
