"""Bad clients and busy handlers leave `nexa serve` free for everybody else."""

import resource
import select
import signal
import socket
import subprocess

import pytest
from served import Served, serve
from workspace import PATIENCE_SECONDS, wait_until

PROGRAM = """
    fn spin() {
        std.fs.write("spinning", "")
        while true { }
    }
    server 8080 {
        route GET "/" => fn() => "fine"
        route POST "/" => fn(req) => [len(req.body), req.headers.get("x-late")]
        route GET "/spin" => spin
        route POST "/hold" => fn() { while true { time.sleep(9) } }
    }
"""
HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"


def status_of(answer):
    return int(answer.split()[1])


def test_malformed_and_oversized_requests_are_refused_while_others_are_served(nexa):
    nexa.environment["NEXA_MAX_BODY_SIZE"] = "1KB"
    server = serve(nexa, PROGRAM)
    many_fields = b"".join(b"x-%d: %s\r\n" % (number, b"v" * 1000) for number in range(70))
    for request, status in [
        (HEAD + b"Content-Length: 1024\r\n\r\n" + b"x" * 1024, 200),
        (HEAD + b"Content-Length: 1025\r\n\r\n", 413),
        (HEAD + b"Expect: 100-continue\r\nContent-Length: 9999999999\r\n\r\n", 413),
        (CHUNKED + (b"200\r\n" + b"x" * 512 + b"\r\n") * 3, 413),
        (HEAD + b"x: " + b"v" * 65000 + b"\r\n\r\n", 200),
        (HEAD + b"x: " + b"v" * 65536 + b"\r\n\r\n", 431),
        (HEAD + many_fields + b"\r\n", 431),
        (HEAD + b"Cookie: " + b"; ".join(b"c%d=value%d" % (n, n) for n in range(300)) + b"\r\n\r\n", 431),
        (HEAD + b"Cookie: " + b"c=v; " * 300 + b"\r\nContent-Length: 1\r\n\r\nv", 431),
        (b"\x16\x03\x01\x02\x00\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (b"GET nowhere HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", 400),
        (HEAD + b"Host: localhost\r\n\r\n", 400),
        (HEAD + b"no colon\r\n\r\n", 400),
        (HEAD + b"Content-Length: -1\r\n\r\n", 400),
        (HEAD + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx", 400),
        (HEAD + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        (HEAD + b"Transfer-Encoding: gzip\r\n\r\n", 400),
        (CHUNKED + b"zz\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nHost: rebound.example\r\n\r\n", 403),
        (b"GET / HTTP/1.0\r\n\r\n", 200),
    ]:
        assert status_of(server.raw(request)) == status, request[:120]
        assert server.get("/").text == "fine"
    assert server.raw(CHUNKED + b"2\r\nab\r\n1\r\nc\r\n0\r\nx-late: v\r\n\r\n").endswith(b"[3, null]")


def test_a_body_may_have_ten_megabytes(nexa):
    server = serve(nexa, PROGRAM)
    assert server.post("/", b"x" * (10 << 20)).json[0] == 10 << 20
    assert status_of(server.raw(HEAD + b"Content-Length: %d\r\n\r\n" % ((10 << 20) + 1))) == 413


def test_unfinished_uploads_cannot_take_all_memory(nexa):
    nexa.environment["NEXA_MAX_BODY_SIZE"] = "256KB"
    server = serve(nexa, PROGRAM, "--read-timeout", 600)
    uploads = [server.open(HEAD + b"Content-Length: 260000\r\n\r\n" + b"x" * 250000) for _ in range(140)]
    refused, _, _ = select.select(uploads, [], [], PATIENCE_SECONDS)
    assert status_of(refused[0].recv(100)) == 503
    assert server.post("/", "small").json[0] == 5
    for upload in uploads:
        upload.close()
    wait_until(lambda: server.post("/", b"x" * 250000).status == 200)


def test_runs_at_work_cannot_take_all_memory(nexa):
    nexa.environment["NEXA_MAX_BODY_SIZE"] = "66000"
    server = serve(nexa, PROGRAM, "--read-timeout", 600)
    request = HEAD.replace(b"/", b"/hold", 1) + b"Content-Length: 66000\r\n\r\n" + b"x" * 66000
    uploads = [server.open(request) for _ in range(101)]
    refused, _, _ = select.select(uploads, [], [], PATIENCE_SECONDS)
    assert status_of(refused[0].recv(100)) == 503
    assert server.post("/", "small").json[0] == 5


def test_a_slow_request_is_refused_while_others_are_served(nexa):
    server = serve(nexa, PROGRAM, "--read-timeout", 2)
    slow = [server.open(start) for start in (b"GET / HT", HEAD, HEAD + b"Content-Length: 9\r\n\r\nxx")]
    silent = server.open(b"")
    assert server.get("/").text == "fine"
    assert [status_of(each.makefile("rb").read()) for each in slow] == [408] * 3
    assert silent.recv(1) == b""


def test_idle_connections_give_way_when_there_is_no_room(nexa):
    nexa.program(PROGRAM)
    server = Served(
        nexa, "--read-timeout", 600, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (80, 80))
    )
    idle = [server.open(b"GET") for _ in range(60)]
    assert server.get("/").text == "fine"
    assert idle[0].recv(1) == b""


def test_requests_may_be_pipelined_and_the_client_may_close_its_half(nexa):
    server = serve(nexa, PROGRAM)
    paths = (b"/", b"/none", b"/")
    with server.open(
        b"".join(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % path for path in paths)
    ) as connection:
        connection.shutdown(socket.SHUT_WR)
        answers = connection.makefile("rb").read().split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"200", b"404", b"200"]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_busy_loop_delays_no_other_request_nor_the_end(nexa, number, code):
    server = serve(nexa, PROGRAM, "--grace", 0)
    busy = server.connect()
    busy.request("GET", "/spin")
    wait_until((nexa.folder / "spinning").exists)
    assert [server.get("/").text for _ in range(20)] == ["fine"] * 20

    server.process.send_signal(number)
    assert busy.getresponse().status == 202
    nexa.finish(server.process, code)
    assert [run["status"] for run in nexa.json("runs")] == ["interrupted"]


def test_the_port_comes_from_the_option_then_the_environment_then_the_program(nexa):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        program = nexa.program(f"server {port} {{ }}")
        assert f"cannot listen on http://127.0.0.1:{port}" in nexa("serve", program, code=2).stderr
        nexa.environment["NEXA_PORT"] = "0"
        assert nexa.start("serve", program, stderr=subprocess.STDOUT).stdout.readline().startswith("Serving")
        nexa("serve", program, "--port", port, code=2)
    for name, value in (("NEXA_MAX_BODY_SIZE", "ten"), ("NEXA_PORT", "http")):
        assert name in nexa("serve", program, code=2, env=nexa.environment | {name: value}).stderr
