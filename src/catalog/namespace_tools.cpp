#include "catalog/namespace_tools.h"

namespace nexa {

std::string_view closed_namespace_of(std::string_view path) {
  for (const std::string_view closed : {"std.concurrent", "std.auth"}) {
    if (path == closed || (path.starts_with(closed) && path[closed.size()] == '.')) return closed;
  }
  return {};
}

std::vector<const Declaration*> tools_under(const Catalog& catalog, std::string_view path) {
  if (path != "std.template") return declarations_under(catalog, path);
  return {catalog.find("std.template.render"), catalog.find("std.template.template"),
          catalog.find("std.template.filter_apply")};
}

}  // namespace nexa
