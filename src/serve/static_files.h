#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.h"
#include "web/site.h"

namespace nexa::serve {

inline constexpr std::string_view index_name = "index.html";

struct StaticFile {
  io::Descriptor descriptor;
  std::uint64_t size = 0;
  std::string_view content_type;
  // Changes when the file does.
  std::string entity_tag;
  // The path was that of its folder.
  bool is_index = false;
};

// The `static` folders of one server.
class StaticFiles {
 public:
  // The folders outlive it. `hidden` has the real paths of files that are never served.
  StaticFiles(const std::vector<web::Rule>& folders, std::string working_folder,
              std::vector<std::string> hidden)
      : folders_{folders}, working_folder_{std::move(working_folder)}, hidden_{std::move(hidden)} {}

  // A folder stands for its `index.html`. Nothing for a dot file, a `.nxs` file, or one that really lies
  // elsewhere.
  std::optional<StaticFile> open(const web::Segments& path) const;

 private:
  std::optional<StaticFile> open_in(const web::Rule& folder, const web::Segments& path) const;

  const std::vector<web::Rule>& folders_;
  std::string working_folder_;
  std::vector<std::string> hidden_;
};

}  // namespace nexa::serve
