#include "cli/source_view.h"

#include "support/render.h"

namespace nexa::cli {

std::string SourceView::snippet(const Location& location, const Palette& palette) const {
  const journal::StoredFile* file = file_of(location);
  return file == nullptr ? "" : render_snippet(location, file->text, {.colour = palette.is_on});
}

}  // namespace nexa::cli
