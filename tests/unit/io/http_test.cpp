#include <fmt/core.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <list>

#include "io/addresses.h"
#include "io/curl_client.h"
#include "io/files.h"
#include "support/text.h"

namespace nexa::io {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using Cause = HttpFailure::Cause;

struct Reply {
  std::string bytes;
  bool hang_up = false;
};

Reply reply(int status, std::string_view body, std::string_view headers = "") {
  return {fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body)};
}

// A loopback server on the client's own loop.
class Server {
 public:
  explicit Server(EventLoop& loop) : loop_(loop), listener_(::socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(::listen(listener_.get(), 1024), 0);
    ::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    host = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    watch_ = loop.watch(listener_.get(), {.read = true}, [this](Readiness) { accept(); });
  }

  std::string url(std::string_view path = "/") const { return fmt::format("http://{}{}", host, path); }
  std::size_t connections() const { return connections_.size(); }

  std::string host;
  std::function<Reply(const std::string& request)> answer = [](const std::string&) {
    return reply(200, "ok");
  };
  std::vector<std::string> requests;
  std::size_t closed_by_client = 0;

 private:
  struct Connection {
    Descriptor socket;
    std::unique_ptr<Watch> watch;
    std::string input;
  };

  void accept() {
    if (Descriptor socket{::accept(listener_.get(), nullptr, nullptr)}) {
      Connection& connection = connections_.emplace_back(Connection{std::move(socket)});
      connection.watch = loop_.watch(connection.socket.get(), {.read = true},
                                     [this, &connection](Readiness) { read(connection); });
    }
  }

  void read(Connection& connection) {
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(connection.socket.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) {
      return;
    }
    if (count <= 0) {
      ++closed_by_client;
      connection.watch.reset();
      return;
    }
    connection.input.append(buffer.data(), count);
    const auto [head, body] = cut(connection.input, "\r\n\r\n");
    const std::size_t length = std::stoul(fmt::format("0{}", cut(head, "Content-Length: ").second));
    if (head.size() < connection.input.size() && body.size() == length) {
      requests.push_back(std::exchange(connection.input, {}));
      const Reply next = answer(requests.back());
      EXPECT_FALSE(write_all(connection.socket.get(), next.bytes));
      if (next.hang_up) {
        connection.watch.reset();
        connection.socket = {};
      }
    }
  }

  EventLoop& loop_;
  Descriptor listener_;
  std::unique_ptr<Watch> watch_;
  std::list<Connection> connections_;
};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

class Http : public testing::Test {
 protected:
  HttpResult fetch(HttpRequest request) {
    std::optional<HttpResult> result;
    Pending pending;
    pending = client->send(std::move(request), [&](HttpResult given) {
      result = std::move(given);
      pending.reset();
    });
    EXPECT_FALSE(result);
    loop.run_until([&] { return result.has_value(); });
    return *result;
  }

  HttpResponse response_to(HttpRequest request) {
    HttpResult result = fetch(std::move(request));
    if (const auto* failure = std::get_if<HttpFailure>(&result)) {
      throw std::runtime_error(failure->message);
    }
    return std::get<HttpResponse>(result);
  }

  HttpFailure failure_of(HttpRequest request) { return std::get<HttpFailure>(fetch(std::move(request))); }

  void always_answer(const Reply& fixed) {
    server.answer = [fixed](const std::string&) { return fixed; };
  }

  EventLoop loop;
  Server server{loop};
  std::unique_ptr<HttpClient> client = make_http_client(loop);
};

TEST_F(Http, CarriesHeadersAndLargeBodiesWithoutExtras) {
  always_answer({"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\n" + reply(201, "made", "X-Id:  7 \r\n").bytes});
  const std::string body(3'000'000, '\0');
  const HttpResponse response =
      response_to({"PUT", server.url("/a b"), {{"X-Empty", ""}, {"content-length", "1"}}, body});

  EXPECT_EQ(response.status, 201);
  EXPECT_EQ(response.body, "made");
  EXPECT_EQ(find_header(response.headers, "x-id"), "7");
  EXPECT_FALSE(find_header(response.headers, "link"));
  const auto [head, received] = cut(server.requests.at(0), "\r\n\r\n");
  EXPECT_TRUE(head.starts_with("PUT /a%20b HTTP/1.1\r\n")) << head;
  EXPECT_TRUE(contains(head, "X-Empty:"));
  EXPECT_FALSE(contains(head, "Expect") || contains(head, "Content-Type") ||
               contains(head, "content-length"));
  EXPECT_TRUE(received == body);
}

TEST_F(Http, RequestsShareAConnectionAndNothingElse) {
  server.answer = [](const std::string& request) {
    return reply(200, request.starts_with("HEAD") ? "" : "ok");
  };
  response_to({"POST", fmt::format("http://me:secret@{}/one", server.host), {{"X-Key", "1"}}, "body"});
  response_to({"HEAD", server.url("/two")});
  EXPECT_EQ(response_to({"GET", server.url("/three")}).body, "ok");

  EXPECT_EQ(server.connections(), 1);
  EXPECT_TRUE(contains(server.requests.at(0), "Authorization"));
  const std::string& last = server.requests.at(2);
  EXPECT_TRUE(last.starts_with("GET /three ") && last.ends_with("\r\n\r\n")) << last;
  EXPECT_FALSE(contains(last, "X-Key") || contains(last, "Authorization") || contains(last, "Length"))
      << last;
}

TEST_F(Http, PostThatIsReadAndHungUpOnIsSentOnce) {
  server.answer = [](const std::string& request) {
    return request.starts_with("POST") ? Reply{.hang_up = true} : reply(200, "ok");
  };
  for (const bool fresh : {false, true}) {
    server.requests.clear();
    response_to({"GET", server.url()});
    const HttpFailure failure =
        failure_of({.method = "POST", .url = server.url(), .body = "pay", .fresh_connection = fresh});
    response_to({"GET", server.url()});

    EXPECT_EQ(failure.cause, Cause::Connection);
    EXPECT_TRUE(failure.maybe_sent);
    EXPECT_EQ(server.requests.size(), 3);
  }
}

TEST_F(Http, FreshConnectionIsNotTakenFromThePool) {
  response_to({"GET", server.url()});
  response_to({.method = "POST", .url = server.url(), .fresh_connection = true});
  EXPECT_EQ(server.connections(), 2);
}

TEST_F(Http, RefusedConnectionSentNothingAndShowsNoPassword) {
  const std::string host = Server(loop).host;
  const HttpFailure failure = failure_of({"POST", fmt::format("http://me:secret@{}/?key=secret", host)});
  EXPECT_EQ(failure.cause, Cause::Connection);
  EXPECT_FALSE(failure.maybe_sent);
  EXPECT_TRUE(contains(failure.message, host));
  EXPECT_FALSE(contains(failure.message, "secret"));
}

TEST_F(Http, MalformedRequestsAreRefusedUnsent) {
  for (const HttpRequest& request : std::vector<HttpRequest>{
           {"GET", server.url(), {{"X", "secret\r\nY: b"}}},
           {"GET", server.url(), {{"X\nY", "a"}}},
           {"GET /\r\n", server.url()},
           {"GET", server.url("/a\r\nb")},
           {"GET", server.url("/a\0b"s)},
           {"GET", "file:///no/such/file"},
           {"GET", "ftp://me:secret@" + server.host},
           {"GET", server.host},
           {"GET", ""},
       }) {
    const HttpFailure failure = failure_of(request);
    EXPECT_EQ(failure.cause, Cause::InvalidRequest) << failure.message;
    EXPECT_FALSE(failure.maybe_sent || contains(failure.message, "secret"));
  }
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(Http, SilentServerTimesOutAfterALongerRequest) {
  response_to({.method = "GET", .url = server.url(), .timeout = 1h});
  always_answer({});
  const HttpFailure failure = failure_of({.method = "POST", .url = server.url(), .timeout = 50ms});
  EXPECT_EQ(failure.cause, Cause::Timeout);
  EXPECT_TRUE(failure.maybe_sent);
}

TEST_F(Http, CutOffBodyIsAFailure) {
  always_answer({"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf", true});
  EXPECT_TRUE(failure_of({"GET", server.url()}).maybe_sent);
}

TEST_F(Http, SizeLimitCountsDecodedBytes) {
  const std::string thousand_zeros =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x33\x30\x18\x05\xa3\x60\x14\x0c\x77\x00\x00\x83\x99\x5f\xa8\xe8\x03\x00\x00"s;
  always_answer(reply(200, thousand_zeros, "Content-Encoding: gzip\r\n"));
  EXPECT_EQ(response_to({.method = "GET", .url = server.url(), .max_body_bytes = 1000}).body,
            std::string(1000, '0'));
  EXPECT_EQ(failure_of({.method = "GET", .url = server.url(), .max_body_bytes = 999}).cause, Cause::TooLarge);
}

TEST_F(Http, RedirectDropsHeadersWhenTheOriginChanges) {
  Server other(loop);
  server.answer = [&](const std::string& request) {
    return reply(302, "",
                 fmt::format("Location: {}\r\n", request.starts_with("GET /a") ? "b" : other.url("/c")));
  };
  const HttpRequest request{
      .method = "GET", .url = server.url("/a"), .headers = {{"X-Key", "1"}}, .max_redirects = 2};

  EXPECT_EQ(response_to(request).body, "ok");
  EXPECT_TRUE(server.requests.at(1).starts_with("GET /b") && contains(server.requests.at(1), "X-Key"));
  EXPECT_FALSE(contains(other.requests.at(0), "X-Key"));
}

TEST_F(Http, RedirectsAreBoundedAndNeverRepeatAPost) {
  always_answer(reply(307, "", "Location: /\r\n"));
  EXPECT_EQ(response_to({.method = "POST", .url = server.url(), .max_redirects = 3}).status, 307);
  EXPECT_TRUE(
      contains(failure_of({.method = "GET", .url = server.url(), .max_redirects = 3}).message, "3 times"));
  EXPECT_EQ(server.requests.size(), 5);

  always_answer(reply(302, "", "Location: file:///no/such/file\r\n"));
  EXPECT_TRUE(
      contains(failure_of({.method = "GET", .url = server.url(), .max_redirects = 3}).message, "http://"));
}

TEST_F(Http, OnlyASuccessIsStreamedAndTheReaderMayStop) {
  std::string streamed;
  const HttpRequest request{
      .method = "GET", .url = server.url(), .on_body = [&](const HttpResponse&, std::string_view bytes) {
        streamed += bytes;
        return false;
      }};
  always_answer(reply(500, "broken"));
  EXPECT_EQ(response_to(request).body, "broken");
  always_answer({"HTTP/1.1 200 OK\r\n\r\nendless"});
  EXPECT_EQ(response_to(request).body, "");
  EXPECT_EQ(streamed, "endless");
}

TEST_F(Http, AbandoningFromTheCallbackClosesTheConnection) {
  always_answer({"HTTP/1.1 200 OK\r\n\r\nendless"});
  Pending pending;
  const auto abandon = [&](const HttpResponse&, std::string_view) {
    pending.reset();
    return false;
  };
  pending = client->send({.method = "GET", .url = server.url(), .on_body = abandon},
                         [](const HttpResult&) { FAIL(); });
  loop.run_until([&] { return server.closed_by_client == 1; });
  EXPECT_FALSE(pending);
}

TEST_F(Http, HundredsOfRequestsAtOnceReuseTheirConnections) {
  constexpr std::size_t count = 300;
  for (int round = 0; round < 2; ++round) {
    std::vector<Pending> pending(count);
    std::size_t ended = 0;
    for (Pending& one : pending) {
      one = client->send({"GET", server.url()}, [&](const HttpResult& result) {
        EXPECT_TRUE(std::holds_alternative<HttpResponse>(result));
        ++ended;
      });
    }
    loop.run_until([&] { return ended == count; });
  }
  EXPECT_EQ(server.connections(), count);
}

TEST_F(Http, LoopbackIsNeverProxied) {
  Server proxy(loop);
  ::setenv("http_proxy", proxy.url().c_str(), 1);
  ::setenv("no_proxy", "", 1);
  response_to({"GET", server.url()});
  response_to({"GET", replace_all(server.url(), "127.0.0.1", "localhost")});
  ::unsetenv("http_proxy");
  EXPECT_EQ(server.requests.size(), 2);
  EXPECT_EQ(proxy.connections(), 0);
}

TEST(Addresses, AreRecognisedInEachSpelling) {
  for (const char* host : {"169.254.0.1", "[::ffff:169.254.0.1]", "[fe80::1]", "fe80::1%eth0",
                           "169.254.255.255", "[::ffff:a9fe:1]", "[FEBF::1]"}) {
    EXPECT_TRUE(is_link_local(host) && !is_loopback(host)) << host;
  }
  for (const char* host : {"127.0.0.1", "127.8.8.8", "[::1]", "LocalHost", "app.localhost"}) {
    EXPECT_TRUE(is_loopback(host) && !is_link_local(host)) << host;
  }
  for (const char* host : {"127.0.0.1.example", "192.0.2.1", "[2001:db8::1]", "", "169.253.255.255",
                           "169.255.0.0", "[fec0::1]"}) {
    EXPECT_FALSE(is_loopback(host) || is_link_local(host)) << host;
  }
}

}  // namespace
}  // namespace nexa::io
