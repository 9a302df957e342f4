import asyncio
import http.client
import json
import shlex
import signal
import socket
from urllib.parse import urlsplit

import pytest
from workspace import BINARY, wait_until

from mcp import Client, StdioServerParameters

SHOP = """
protocol Item { name: str, cents: int }
struct Secret { code: int }

// Adds up a cart.
// The discount is in cents.
flow total(items: list[Item], discount: int = 0): int {
    print("adding up")
    sum = 0
    for item in items { sum += item.cents }
    return sum - discount
}

flow sell(name: str): str { return Err("no #{name} in stock ☹") }

flow refund(order: str) {
    std.fs.append("ledger", "#{order}\\n")
    if approve("Refund #{order}?") { return "refunded #{order}" }
}

flow nap(name: str) {
    defer std.fs.write("#{name}.woke", "")
    std.fs.write("#{name}.asleep", "")
    time.sleep(3600)
}

flow meet(name: str, other: str): str {
    std.fs.write(name, "")
    while not std.fs.exists(other) { time.sleep(0.02) }
    return "met #{other}"
}

flow pay(order: str) { return std.http.post(os.getenv("LEDGER"), {order: order}).status }
flow greet { print("hello") }
flow _helper { return 1 }
flow unlock(secret: Secret) { return 1 }
"""
VERSION = "io.modelcontextprotocol/protocolVersion"


def request(identifier, method, **parameters):
    return {"jsonrpc": "2.0", "id": identifier, "method": method, "params": parameters}


def call(identifier, tool, **arguments):
    return request(identifier, "tools/call", name=tool, arguments=arguments)


def cancellation(identifier):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": identifier}}


def text_of(response):
    return response["result"]["content"][0]["text"]


def statuses(nexa):
    return [run["status"] for run in nexa.json("runs")]


def wait_for_file(nexa, name):
    wait_until((nexa.folder / name).exists)


class StdioServer:
    def __init__(self, nexa, source=SHOP):
        self.process = nexa.start("mcp", nexa.program(source))

    def send(self, message):
        self.process.stdin.write((message if isinstance(message, str) else json.dumps(message)) + "\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.receive()


class HttpServer:
    def __init__(self, nexa):
        self.process = nexa.start("mcp", nexa.program(SHOP), "--http", 0)
        self.url = self.process.stdout.readline().strip()
        self.port = urlsplit(self.url).port

    def send(self, message, headers=(), method="POST", path="/mcp"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        body = message if isinstance(message, str) else json.dumps(message)
        connection.request(method, path, body, {"Content-Type": "application/json", **dict(headers)})
        return connection

    def ask(self, *arguments, **options):
        return self.send(*arguments, **options).getresponse()

    def open_session(self):
        return {"Mcp-Session-Id": self.ask(request(0, "initialize")).headers["Mcp-Session-Id"]}


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_sdk_lists_and_calls_the_flows(nexa, transport, mode, version):
    child = StdioServerParameters(command=BINARY, args=["mcp", nexa.program(SHOP)], cwd=nexa.folder)
    server = HttpServer(nexa).url if transport == "http" else child

    async def converse():
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == version
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools) == ["total", "sell", "refund", "nap", "meet", "pay", "greet"]
            assert tools["total"].description == "Adds up a cart.\nThe discount is in cents."
            assert tools["total"].input_schema["required"] == ["items"]
            assert tools["sell"].description == "flow sell(name: str): str"

            total = await client.call_tool(
                "total", {"items": [{"name": "mug", "cents": 700}], "discount": 50}
            )
            assert (total.is_error, total.content[0].text) == (False, "650")
            assert total.structured_content == {"run_id": None, "status": "completed", "result": 650}
            sold = await client.call_tool("sell", {"name": "kettle"})
            assert sold.is_error and "no kettle in stock ☹" in sold.content[0].text
            invalid = await client.call_tool("total", {"items": [{"name": "mug"}]})
            assert invalid.is_error and "cents" in invalid.content[0].text

            # Neither can end before the other has begun.
            pairs = [{"name": "a", "other": "b"}, {"name": "b", "other": "a"}]
            met = await asyncio.gather(*(client.call_tool("meet", pair) for pair in pairs))
            assert [result.content[0].text for result in met] == ["met b", "met a"]

            napping = asyncio.create_task(client.call_tool("nap", {"name": "cat"}))
            await asyncio.to_thread(wait_for_file, nexa, "cat.asleep")
            napping.cancel()
            await asyncio.to_thread(wait_until, lambda: "cancelled" in statuses(nexa))

    asyncio.run(converse())
    assert (nexa.folder / "cat.woke").exists()


def test_prints_go_to_error_output_and_stand_in_for_a_missing_result(nexa):
    server = StdioServer(nexa)

    assert text_of(server.ask(call(1, "total", items=[]))) == "0"
    assert text_of(server.ask(call(2, "greet"))) == "hello\n"

    finished = nexa.finish(server.process, code=0)
    assert finished.stdout == ""
    assert "adding up\nhello\n" in finished.stderr and "`unlock` is not served" in finished.stderr


def test_a_flow_that_exits_ends_its_own_run_and_not_the_server(nexa):
    server = StdioServer(nexa, "flow leave { exit(3) }")

    for identifier in range(2):
        assert "exit(3)" in text_of(server.ask(call(identifier, "leave")))


def test_bad_messages_get_errors_and_the_server_goes_on(nexa):
    server = StdioServer(nexa)
    for message, code in [
        ("not json", -32700),
        ("[" * 100_000, -32700),
        ("[]", -32600),
        ({"id": None, "method": "ping"}, -32600),
        (request(1, "resources/list"), -32601),
        (call(2, "_helper"), -32602),
        ({"id": 3, "method": "tools/call", "params": 7}, -32602),
        (request(4, "tools/list", _meta={VERSION: "2099-01-01"}), -32022),
    ]:
        assert server.ask(message)["error"]["code"] == code

    server.send(cancellation([]))
    assert server.ask(request(5, "tools/call", name="sell", arguments=[1]))["result"]["isError"]
    assert server.ask(request(0, "ping")) == {"jsonrpc": "2.0", "id": 0, "result": {}}


def test_a_suspended_call_gives_a_command_that_works_in_any_folder(nexa):
    result = StdioServer(nexa).ask(call(1, "refund", order="A1"))["result"]

    run_id = result["structuredContent"]["run_id"]
    assert result["isError"] and result["structuredContent"]["status"] == "waiting_approval"
    command = shlex.split(result["content"][0]["text"].splitlines()[-1])
    assert command[:3] == ["nexa", "approve", run_id]
    (nexa.folder / "elsewhere").mkdir()
    assert nexa(*command[1:], cwd=nexa.folder / "elsewhere").stdout == "refunded A1\n"
    assert nexa.read("ledger") == "A1\n"


def test_a_call_is_refused_while_its_twin_is_unfinished(nexa):
    server = StdioServer(nexa)
    run_id = server.ask(call(1, "refund", order="A1"))["result"]["structuredContent"]["run_id"]

    again = text_of(server.ask(call(2, "refund", order="A1")))
    server.ask(call(3, "refund", order="B2"))

    assert "was not started" in again and f"nexa approve {run_id}" in again
    assert nexa.read("ledger") == "A1\nB2\n"


def test_a_call_is_refused_while_its_twin_is_running_and_after_that_is_killed(nexa):
    server = StdioServer(nexa)
    server.send(call(1, "nap", name="cat"))
    wait_for_file(nexa, "cat.asleep")

    assert "is running" in text_of(server.ask(call(2, "nap", name="cat")))
    nexa.kill(server.process)
    assert "nexa resume" in text_of(StdioServer(nexa).ask(call(1, "nap", name="cat")))
    assert statuses(nexa) == ["interrupted"]


def test_an_unknown_outcome_is_reported_and_resolved_from_outside(nexa, ledger):
    ledger.plan.append("hang up")
    details = StdioServer(nexa).ask(call(1, "pay", order="A1"))["result"]["structuredContent"]

    assert details["status"] == "outcome_unknown" and "nexa resolve" in details["message"]
    item = nexa.json("show", details["run_id"])["pending"][0]["id"]
    assert (
        nexa("resolve", details["run_id"], item, "--result", '{"status": 201, "body": ""}').stdout == "201\n"
    )
    assert len(ledger.headers) == 1


def test_a_cancelled_call_cleans_up_and_gets_no_response(nexa):
    server = StdioServer(nexa)
    server.send(call("one", "nap", name="cat"))
    wait_for_file(nexa, "cat.asleep")

    server.send(cancellation("one"))
    server.send(cancellation("one"))
    wait_until(lambda: statuses(nexa) == ["cancelled"])

    assert (nexa.folder / "cat.woke").exists()
    assert nexa.finish(server.process, code=0).stdout == ""


@pytest.mark.parametrize("ending", ["end of input", "SIGTERM"])
def test_a_server_that_stops_parks_its_runs_and_they_can_be_resumed(nexa, ending):
    server = StdioServer(nexa)
    server.send(call(1, "meet", name="a", other="b"))
    wait_for_file(nexa, "a")

    if ending == "SIGTERM":
        server.process.send_signal(signal.SIGTERM)
        server.process.wait()
    finished = nexa.finish(server.process, code=143 if ending == "SIGTERM" else 0)

    assert "nexa resume" in text_of(json.loads(finished.stdout))
    nexa.write("b", "")
    assert nexa("resume").stdout == "met b\n"


def test_an_http_server_answers_its_calls_before_it_stops(nexa):
    server = HttpServer(nexa)
    napping = server.send(call(1, "nap", name="cat"), server.open_session())
    wait_for_file(nexa, "cat.asleep")

    server.process.send_signal(signal.SIGTERM)

    assert json.load(napping.getresponse())["result"]["structuredContent"]["status"] == "interrupted"
    nexa.finish(server.process, code=143)


def test_neither_another_session_nor_a_lost_connection_cancels_a_call(nexa):
    server = HttpServer(nexa)
    meeting = server.send(call(1, "meet", name="a", other="b"), server.open_session())
    wait_for_file(nexa, "a")

    meeting.close()
    assert server.ask(cancellation(1), server.open_session()).status == 202
    nexa.write("b", "")

    wait_until(lambda: statuses(nexa) != ["running"])
    assert statuses(nexa) == ["completed"]


def test_http_requests_that_are_foreign_or_malformed_are_turned_away(nexa):
    server = HttpServer(nexa)
    session, ping = server.open_session(), request(1, "ping")
    assert server.url.startswith("http://127.0.0.1:")

    for headers, status in [
        ({"Origin": f"http://127.0.0.1:{server.port}"}, 200),
        ({"Host": f"localhost:{server.port}"}, 200),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "elsewhere.example", "Origin": "http://elsewhere.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"MCP-Protocol-Version": "1999-01-01"}, 400),
        ({"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/list"}, 400),
        ({"Mcp-Session-Id": ""}, 400),
        ({"Mcp-Session-Id": "0" * 32}, 404),
        ({"Padding": "x" * 70_000}, 431),
    ]:
        assert server.ask(ping, session | headers).status == status, list(headers)
    assert server.ask("{", session).status == 400
    assert server.ask(" " * (11 << 20), session).status == 413
    assert server.ask("", session, method="GET").status == 405
    assert server.ask(ping, session, path="/").status == 404
    assert server.ask("", session, method="DELETE").status == 200
    assert server.ask(ping, session).status == 404


def test_http_takes_chunks_and_pipelined_requests_however_they_are_split(nexa):
    server = HttpServer(nexa)
    body = json.dumps(request(1, "initialize"))
    head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    chunked = f"{head}Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    plain = f"{head}Content-Length: {len(body)}\r\n\r\n{body}"

    with socket.create_connection(("127.0.0.1", server.port), timeout=120) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for letter in chunked:
            connection.sendall(letter.encode())
        connection.sendall(f"{plain}{plain}nonsense\r\n\r\n".encode())
        received = connection.makefile("rb").read()

    assert (received.count(b"HTTP/1.1 200 OK"), received.count(b"HTTP/1.1 400 ")) == (3, 1)


def test_what_cannot_be_served_is_refused_at_the_start(nexa):
    taken = HttpServer(nexa).port

    assert "cannot listen" in nexa("mcp", "program.nx", "--http", taken, code=2).stderr
    assert "[HOST:]PORT" in nexa("mcp", "program.nx", "--http", "70000", code=2).stderr
    assert "no flow" in nexa("mcp", nexa.program("print(1)"), code=2).stderr
