#include "lsp/server.h"

#include <algorithm>
#include <exception>
#include <map>
#include <string>
#include <utility>

#include "lsp/answers.h"
#include "lsp/channel.h"
#include "lsp/diagnostics.h"
#include "mcp/messages.h"
#include "open/source/format.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::lsp {
namespace {

// MCP is JSON-RPC too, so its messages serve. These codes are the Language Server Protocol's own.
using mcp::ErrorCode;
constexpr auto not_initialised = static_cast<ErrorCode>(-32002);
constexpr auto request_failed = static_cast<ErrorCode>(-32803);

struct RequestFailure {
  ErrorCode code{};
  std::string message;
};

Value capabilities() {
  constexpr int incremental = 2;
  return make_map(
      {{"textDocumentSync", make_map({{"openClose", true}, {"change", incremental}, {"save", true}})},
       {"completionProvider", make_map({{"triggerCharacters", make_list({"."})}})},
       {"hoverProvider", true},
       {"definitionProvider", true},
       {"documentSymbolProvider", true},
       {"documentFormattingProvider", true}});
}

// One edit, of whole lines, from the first that differs to the last. None for a file with syntax errors.
Value format_document(const Workspace::Document& document) {
  const format::Outcome outcome = open::format_any_source(document.path, document.text);
  if (outcome.kind == format::Outcome::Kind::Unverified) throw RequestFailure{request_failed, outcome.text};
  if (outcome.kind == format::Outcome::Kind::HasSyntaxErrors || outcome.text == document.text)
    return make_list();

  std::string_view before = document.text;
  std::string_view after = outcome.text;
  const auto same_start = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  const std::size_t begin = before.substr(0, same_start).rfind('\n') + 1;
  before.remove_prefix(begin);
  after.remove_prefix(begin);
  const auto same_end =
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first.base();
  const std::size_t line_end = before.find('\n', static_cast<std::size_t>(same_end - before.begin()));
  const std::size_t kept = line_end == std::string_view::npos ? 0 : before.size() - line_end - 1;
  return make_list(
      {make_map({{"range", Positions(document.text).range_of(begin, document.text.size() - kept)},
                 {"newText", after.substr(0, after.size() - kept)}})});
}

class Server {
 public:
  Server(int input, int output, const Catalog& catalog) : channel_(input, output), workspace_(catalog) {}

  bool run() {
    while (const std::optional<Value> message = channel_.receive()) {
      const std::string_view method = member_text(*message, "method");
      if (method == "exit") break;
      switch (mcp::kind_of(*message)) {
        case mcp::MessageKind::Request: channel_.send(respond(*message)); break;
        case mcp::MessageKind::Notification: note(method, member(*message, "params")); break;
        case mcp::MessageKind::Response: break;
        case mcp::MessageKind::Malformed:
          channel_.send(mcp::make_error_response(
              {}, message->is_null() ? ErrorCode::NotJson : ErrorCode::InvalidRequest,
              "this is no JSON-RPC message"));
      }
      // Keys that were typed meanwhile would make these out of date at once.
      if (has_news_ && !channel_.has_input()) publish();
    }
    return phase_ == Phase::ShutDown;
  }

 private:
  enum class Phase : std::uint8_t { New, Running, ShutDown };

  Value respond(const Value& request) {
    const Value id = member(request, "id");
    try {
      return mcp::make_response(id, answer(member_text(request, "method"), member(request, "params")));
    } catch (const RequestFailure& failure) {
      return mcp::make_error_response(id, failure.code, failure.message);
    } catch (const std::exception& failure) {
      return mcp::make_error_response(id, request_failed, repair_utf8(failure.what()));
    }
  }

  Value answer(std::string_view method, const Value& parameters) {
    if (method == "initialize" && phase_ == Phase::New) {
      phase_ = Phase::Running;
      return make_map({{"capabilities", capabilities()}, {"serverInfo", mcp::own_identity()}});
    }
    if (phase_ == Phase::New) throw RequestFailure{not_initialised, "`initialize` comes first"};
    if (phase_ == Phase::ShutDown)
      throw RequestFailure{ErrorCode::InvalidRequest, "the server has been shut down"};
    if (method == "shutdown") {
      phase_ = Phase::ShutDown;
      return {};
    }
    if (method == "textDocument/formatting") return format_document(document_in(parameters));
    if (method == "textDocument/completion") return complete(cursor_in(parameters));
    if (method == "textDocument/hover") return hover(cursor_in(parameters));
    if (method == "textDocument/definition") return find_definition(workspace_, cursor_in(parameters));
    if (method == "textDocument/documentSymbol") {
      const Cursor cursor = cursor_in(parameters);
      return list_symbols(cursor.analysis, cursor.file);
    }
    throw RequestFailure{ErrorCode::UnknownMethod, fmt::format("there is no method `{}`", method)};
  }

  const Workspace::Document& document_in(const Value& parameters) const {
    const Workspace::Document* document = workspace_.find(uri_in(parameters));
    if (document == nullptr) throw RequestFailure{ErrorCode::InvalidParameters, "the document is not open"};
    return *document;
  }

  Cursor cursor_in(const Value& parameters) {
    const Workspace::Document& document = document_in(parameters);
    const Analysis& analysis = workspace_.analyse(document);
    const SourceFile* file = analysis.find_file(document.path);
    if (file == nullptr) throw RequestFailure{request_failed, "the document cannot be checked"};
    const std::size_t offset = analysis.positions(*file).offset_of(member(parameters, "position"));
    return {analysis, *file, static_cast<std::uint32_t>(file->base + offset)};
  }

  void note(std::string_view method, const Value& parameters) {
    if (phase_ != Phase::Running) return;
    if (method == "textDocument/didOpen") {
      workspace_.open(parameters);
    } else if (method == "textDocument/didChange") {
      workspace_.change(parameters);
    } else if (method == "textDocument/didClose") {
      workspace_.close(parameters);
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      workspace_.forget_analyses();
    } else {
      return;
    }
    has_news_ = true;
  }

  // Sends what differs from the last time.
  void publish() {
    has_news_ = false;
    auto found = collect_diagnostics(workspace_);
    for (const auto& [uri, sent] : published_) found.try_emplace(uri);
    for (auto& [uri, diagnostics] : found) {
      const Workspace::Document* document = workspace_.find(uri);
      const bool is_forgotten = document == nullptr && diagnostics.empty();
      Value parameters = make_map({{"uri", uri}, {"diagnostics", make_list(std::move(diagnostics))}});
      if (document != nullptr) parameters.own_map().set("version", document->version);
      const std::string json = to_json(parameters);
      if (std::exchange(published_[uri], json) != json)
        channel_.send(mcp::make_notification("textDocument/publishDiagnostics", parameters));
      if (is_forgotten) published_.erase(uri);
    }
  }

  Channel channel_;
  Workspace workspace_;
  Phase phase_ = Phase::New;
  bool has_news_ = false;
  // By URI, as JSON.
  std::map<std::string, std::string> published_;
};

}  // namespace

bool serve(int input, int output, const Catalog& catalog) {
  return Server(input, output, catalog).run();
}

}  // namespace nexa::lsp
