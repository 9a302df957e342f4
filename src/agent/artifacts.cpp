#include "agent/artifacts.h"

#include <sys/stat.h>

#include <algorithm>

#include "agent/file_effects.h"
#include "io/digest.h"
#include "support/unicode.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

constexpr std::string_view reader_name = "__nexa_read_artifact";
constexpr std::int64_t preview_characters = 512;
constexpr std::int64_t default_read_characters = 4000;
constexpr std::int64_t max_read_characters = 8000;

// Saving counts as a read: a file that is named after its content can be saved any number of times.
constexpr Declaration saving{"artifact.save", "", "Keeps a long tool result.", EffectClass::Read};
constexpr Declaration reading{"artifact.read", "", "Reads part of a long tool result.", EffectClass::Read};

constexpr std::string_view reader_schema = R"({
  "type": "object",
  "properties": {"artifact_id": {"type": "string"}, "offset": {"type": "integer", "minimum": 0},
                 "limit": {"type": "integer", "minimum": 1}},
  "required": ["artifact_id"], "additionalProperties": false})";

const ArtifactSettings& settings_of(const run::Task& task) {
  return task.attachments().get<ArtifactSettings>();
}

std::string path_of(const run::Task& task, std::string_view id) {
  return resolve_path(task, fmt::format("{}/{}", settings_of(task).folder, id));
}

std::int64_t count_in(const Value& arguments, std::string_view name, std::int64_t otherwise) {
  const Value count = member(arguments, name);
  return count.is_null() ? otherwise : static_cast<std::int64_t>(std::min(to_double(count), 1e15));
}

Value read_part(const run::Task& task, const Value& arguments) {
  const std::string_view id = member_text(arguments, "artifact_id");
  if (id.size() != 64 || id.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    raise(kinds::value, "an artifact's id is 64 lower-case hexadecimal digits");
  }
  const std::string path = path_of(task, id);
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    raise(kinds::permission, "artifact {} is not a regular file", id);
  }
  std::optional<std::string> text = read_if_present(path);
  if (!text) raise(kinds::file_not_found, "there is no artifact {}", id);
  const std::int64_t offset = count_in(arguments, "offset", 0);
  const std::int64_t limit = std::min({count_in(arguments, "limit", default_read_characters),
                                       max_read_characters, settings_of(task).threshold_characters});
  return get_slice(repair_utf8(std::move(*text)), offset, offset + limit, {});
}

}  // namespace

bool needs_artifact(const run::Task& task, std::string_view text) {
  const auto threshold = static_cast<std::size_t>(settings_of(task).threshold_characters);
  return text.size() > threshold && count_code_points(text) > threshold;
}

vm::Routine<std::string> save_artifact(run::Task& task, const std::string& text) {
  std::function<FileToSave()> describe = [&] {
    const Value kept = task.secrets().redact_text(text);
    const std::string id = io::sha256_hex(kept.text());
    const std::int64_t shown = std::min(preview_characters, settings_of(task).threshold_characters / 4);
    return FileToSave{path_of(task, id), std::string{kept.text()},
                      make_map({{"artifact_id", id},
                                {"characters", kept.as_string().length()},
                                {"preview", get_slice(kept, 0, shown, {})}})};
  };
  Value notice = co_await save_effect(task, saving, make_map(), std::move(describe));
  notice.own_map().set("read_tool", reader_name);
  co_return to_json(notice, spaced_json);
}

ToolPointer artifact_reader() {
  Tool tool{.definition = {.name = std::string{reader_name},
                           .description = "Reads part of a long tool result that was saved as an artifact. "
                                          "`offset` and `limit` count characters.",
                           .parameters = parse_json(reader_schema)}};
  tool.body = [](run::Task& task, const run::ToolCall& call) {
    return load_effect(task, reading, call.arguments, [&] { return read_part(task, call.arguments); });
  };
  return std::make_shared<const Tool>(std::move(tool));
}

}  // namespace nexa::agent
