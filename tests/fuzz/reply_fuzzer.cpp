#include <cstddef>
#include <cstdint>

#include "providers/anthropic.h"
#include "providers/chat.h"
#include "providers/responses.h"
#include "support/invariant.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::providers {
namespace {

Answer read_in_pieces(Provider& provider, std::string_view bytes, std::size_t piece_bytes) {
  const auto reader = provider.prepare({.stream = true}, {}).reader;
  try {
    std::size_t at = 0;
    while (at < bytes.size() && reader->feed({.status = 200}, bytes.substr(at, piece_bytes)))
      at += piece_bytes;
    return reader->finish({.status = 200}, {});
  } catch (const Raised& raised) {
    return Failure{.message = raised.error.as_error().message};
  }
}

std::string describe(const Answer& answer) {
  const auto* reply = std::get_if<Reply>(&answer);
  std::string text =
      reply != nullptr ? to_json(to_record(*reply), {.allow_nan = true}) : std::get<Failure>(answer).message;
  invariant(!find_invalid_utf8(text), "an answer is UTF-8");
  return text;
}

void send_back(Provider& provider, const Reply& reply) {
  const std::vector<MessagePointer> messages{
      std::make_shared<Message>(reply_from_record(to_record(reply)).message)};
  const std::string body = provider.prepare({.messages = messages}, {}).request.body;
  invariant(try_parse_json(body).has_value(), "a reply can be sent back");
}

void read_as_error(Provider& provider, std::string_view bytes) {
  const std::string first_line{bytes.substr(0, bytes.find('\n'))};
  describe(
      provider.prepare({}, {}).reader->finish({429, {{"Retry-After", first_line}}, std::string{bytes}}, {}));
}

void check(std::string_view bytes) {
  for (const auto make : {make_chat_provider, make_responses_provider, make_anthropic_provider}) {
    const auto provider = make({.base_url = "http://127.0.0.1/v1", .model_id = "m"});
    const Answer whole = read_in_pieces(*provider, bytes, bytes.size());
    invariant(describe(whole) == describe(read_in_pieces(*provider, bytes, 1 + (bytes.size() % 61))),
              "an answer does not depend on how its bytes arrive");
    if (const auto* reply = std::get_if<Reply>(&whole)) send_back(*provider, *reply);
    if (make == make_chat_provider) read_as_error(*provider, bytes);
  }
}

}  // namespace
}  // namespace nexa::providers

// Takes the bytes as a response of each API, and so through the SSE, JSON and reply parsers.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  nexa::providers::check({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
