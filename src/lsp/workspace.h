#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lsp/analysis.h"
#include "runtime/program.h"

namespace nexa::lsp {

// The editor's buffers, in front of the disk. A program is checked when an answer needs it, and not again
// until one of its files changes.
class Workspace final : public runtime::DiskReader {
 public:
  struct Document {
    std::string path;
    std::string text;
    Value version;
    // With this document as the main file. Null if it is out of date.
    std::unique_ptr<Analysis> analysis;
  };

  explicit Workspace(const Catalog& catalog) : DiskReader{"/"}, catalog_(catalog) {}

  // Each takes the parameters of its notification.
  void open(const Value& parameters);
  void change(const Value& parameters);
  void close(const Value& parameters);
  // For when files may have changed on the disk.
  void forget_analyses();

  // By URI.
  const std::map<std::string, Document, std::less<>>& documents() const { return documents_; }
  // Null if the document is not open.
  const Document* find(std::string_view uri) const;
  // Of the largest open program that the document is a part of: files share one namespace, so an included one
  // may use its includer's names.
  const Analysis& analyse(const Document& document);
  std::string uri_of(const SourceFile& file) const;

  std::optional<std::string> read(std::string_view canonical_path) const override;

 private:
  std::map<std::string, Document, std::less<>> documents_;
  const Catalog& catalog_;
};

std::string uri_in(const Value& parameters);

}  // namespace nexa::lsp
