#include "serve/static_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>

#include "config/sandbox_note.h"
#include "support/text.h"

namespace nexa::serve {
namespace {

namespace fs = std::filesystem;

using Type = std::pair<std::string_view, std::string_view>;
constexpr auto types = std::to_array<Type>({
    {".html", "text/html; charset=utf-8"},
    {".htm", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".mjs", "text/javascript; charset=utf-8"},
    {".txt", "text/plain; charset=utf-8"},
    {".md", "text/markdown; charset=utf-8"},
    {".csv", "text/csv; charset=utf-8"},
    {".json", "application/json"},
    {".map", "application/json"},
    {".webmanifest", "application/manifest+json"},
    {".xml", "application/xml"},
    {".pdf", "application/pdf"},
    {".wasm", "application/wasm"},
    {".zip", "application/zip"},
    {".gz", "application/gzip"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".avif", "image/avif"},
    {".svg", "image/svg+xml"},
    {".ico", "image/x-icon"},
    {".woff", "font/woff"},
    {".woff2", "font/woff2"},
    {".ttf", "font/ttf"},
    {".otf", "font/otf"},
    {".mp3", "audio/mpeg"},
    {".wav", "audio/wav"},
    {".ogg", "audio/ogg"},
    {".mp4", "video/mp4"},
    {".webm", "video/webm"},
});

std::string_view type_of(const fs::path& path) {
  const auto* found = std::ranges::find(types, to_lower(path.extension().string()), &Type::first);
  return found == types.end() ? "application/octet-stream" : found->second;
}

// An escaped slash would slip a path past the guards, which look at whole segments.
bool is_plain_name(const std::string& name) {
  return !name.starts_with('.') && name.find_first_of(std::string_view{"/\\\0", 3}) == std::string::npos;
}

}  // namespace

std::optional<StaticFile> StaticFiles::open(const web::Segments& path) const {
  for (const web::Rule& folder : folders_) {
    if (!folder.covers(path)) continue;
    if (std::optional<StaticFile> file = open_in(folder, path)) return file;
  }
  return std::nullopt;
}

std::optional<StaticFile> StaticFiles::open_in(const web::Rule& folder, const web::Segments& path) const {
  const auto names = std::span{path}.subspan(folder.pattern.segments.size());
  std::error_code failure;
  const fs::path root = fs::canonical(fs::path{working_folder_} / folder.folder, failure);
  if (failure || !std::ranges::all_of(names, is_plain_name)) return std::nullopt;
  fs::path asked = root / join(names, "/");
  const bool is_index = fs::is_directory(asked, failure);
  if (is_index) asked /= index_name;

  const fs::path real = fs::canonical(asked, failure);
  // One that lies outside starts with `..`.
  const auto is_plain = [](const fs::path& name) { return is_plain_name(name.string()); };
  if (failure || !std::ranges::all_of(real.lexically_relative(root), is_plain) ||
      config::is_settings_name(real) || std::ranges::count(hidden_, real.string()) != 0) {
    return std::nullopt;
  }
  // Opening a pipe must not block.
  io::Descriptor file{::open(real.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return StaticFile{
      std::move(file), static_cast<std::uint64_t>(status.st_size), type_of(asked),
      fmt::format(R"("{:x}-{:x}-{:x}")", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
      is_index};
}

}  // namespace nexa::serve
