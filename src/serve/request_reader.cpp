// The only file that includes Beast's parser, which is slow to compile. Our own loop moves the bytes.
#include "serve/request_reader.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>

#include "support/text.h"

namespace nexa::serve {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

class RequestReader::Parser final : public http::basic_parser<true> {
 public:
  explicit Parser(IncomingRequest& request) : request_{request} {}

  int version() const { return version_; }

 private:
  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                       error_code& /*failure*/) override {
    request_.method = method;
    request_.target = target;
    version_ = version;
  }
  void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*failure*/) override {
    // A trailer has passed no proxy's checks, so it must not pass for a header.
    if (!is_header_done()) request_.headers.emplace_back(name, value);
  }
  std::size_t on_body_impl(Text bytes, error_code& /*failure*/) override {
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*remain*/, Text bytes, error_code& failure) override {
    return on_body_impl(bytes, failure);
  }
  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, error_code& /*failure*/) override {}
  void on_header_impl(error_code& /*failure*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*size*/, error_code& /*failure*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, error_code& /*failure*/) override {}
  void on_finish_impl(error_code& /*failure*/) override {}

  IncomingRequest& request_;
  int version_ = 0;
};

RequestReader::RequestReader(const HttpLimits& limits)
    : limits_{limits}, parser_{std::make_unique<Parser>(request_)} {
  parser_->header_limit(static_cast<std::uint32_t>(limits.max_head_bytes));
  parser_->body_limit(limits.max_body_bytes);
}

RequestReader::~RequestReader() = default;

RequestReader::Step RequestReader::read(std::string_view& input) {
  constexpr std::string_view head_too_large = "the request's headers are too large";
  while (!parser_->is_done()) {
    // Some clients end a body with a line break that its length leaves out.
    while (!parser_->got_some() && input.starts_with("\r\n")) input.remove_prefix(2);
    if (input.empty()) return Step::NeedsMore;

    const bool had_head = parser_->is_header_done();
    error_code failure;
    const std::size_t taken = parser_->put(boost::asio::const_buffer{input.data(), input.size()}, failure);
    input.remove_prefix(taken);
    // Beast's own limit holds for each piece, and not for chunk headers or trailers.
    head_bytes_ += had_head ? 0 : taken;
    if (failure == http::error::header_limit || head_bytes_ > limits_.max_head_bytes)
      return refuse(431, head_too_large);
    if (failure == http::error::need_more)
      return input.size() > limits_.max_head_bytes ? refuse(431, head_too_large) : Step::NeedsMore;
    if (failure == http::error::body_limit) return refuse(413, "the request's body is too large");
    if (failure) return refuse(400, failure.message());
    if (!had_head && parser_->is_header_done()) return check_head();
  }
  return Step::Done;
}

// A proxy in front may read such a request otherwise than we do.
RequestReader::Step RequestReader::check_head() {
  const auto hosts = std::ranges::count_if(request_.headers, [](const auto& header) {
    return header.first.size() == 4 && to_lower(header.first) == "host";
  });
  if (hosts > 1 || (hosts == 0 && !is_old_version())) return refuse(400, "a request has one Host header");
  const auto encoding = io::find_header(request_.headers, "transfer-encoding");
  if (encoding && (!parser_->chunked() || to_lower(*encoding) != "chunked"))
    return refuse(400, "the only Transfer-Encoding is chunked");
  return Step::HeadRead;
}

RequestReader::Step RequestReader::refuse(int status, std::string_view reason) {
  refusal_ = plain_response(status, reason);
  return Step::Refused;
}

bool RequestReader::is_old_version() const {
  return parser_->version() < 11;
}

bool RequestReader::keeps_alive() const {
  return parser_->keep_alive() && !is_old_version();
}

}  // namespace nexa::serve
