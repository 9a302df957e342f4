"""A model on loopback that speaks all three APIs, each as its vendor documents it."""

import contextlib
import json
from collections import deque
from dataclasses import dataclass

from loopback import LoopbackServer, QuietHandler


@dataclass
class Turn:
    """One reply, in no API's terms."""

    # A list stands for several parts.
    text: str | list[str] | None = None
    # (id, name, arguments as JSON text)
    calls: tuple = ()
    # The opaque state of a thought that comes first.
    signature: str | None = None
    # "done", "truncated" or "refused"; anything else is sent as it is.
    ending: str = "done"

    def parts(self):
        return [self.text] if isinstance(self.text, str) else self.text or []


def halves(value):
    return [value[: len(value) // 2], value[len(value) // 2 :]] if isinstance(value, str) else [value]


class Chat:
    """Each API counts 10 tokens in, of which 4 were read from the cache and 2 written to it, and 5 out."""

    name, path, history = "chat", "/v1/chat/completions", "messages"

    def body(self, turn):
        message = {"role": "assistant", "content": turn.text}
        if isinstance(turn.text, list):
            message["content"] = [{"type": "text", "text": text} for text in turn.text]
        if turn.signature:
            message["reasoning_details"] = [{"type": "reasoning.encrypted", "data": turn.signature}]
        if turn.calls:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
                for id, name, arguments in turn.calls
            ]
        endings = {
            "done": "tool_calls" if turn.calls else "stop",
            "truncated": "length",
            "refused": "content_filter",
        }
        details = {"cached_tokens": 4, "cache_write_tokens": 2}
        return {
            "choices": [{"message": message, "finish_reason": endings.get(turn.ending, turn.ending)}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": details},
        }

    def events(self, turn):
        body = self.body(turn)
        choice = body["choices"][0]
        calls = choice["message"].pop("tool_calls", [])
        deltas = [choice["message"]]
        for index, call in enumerate(calls):
            pieces = halves(call["function"].pop("arguments"))
            steps = [call, *({"function": {"arguments": piece}} for piece in pieces)]
            deltas += [{"tool_calls": [{"index": index, **step}]} for step in steps]
        return [
            *({"choices": [{"delta": delta}]} for delta in deltas),
            {"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]},
            {"choices": [], "usage": body["usage"]},
            "[DONE]",
        ]

    def calls_in(self, request):
        made = [call for message in request["messages"] for call in message.get("tool_calls", [])]
        return [(call["id"], json.loads(call["function"]["arguments"])) for call in made]

    def results_in(self, request):
        return [(m["tool_call_id"], m["content"]) for m in request["messages"] if m["role"] == "tool"]


class Responses:
    name, path, history = "responses", "/v1/responses", "input"

    def body(self, turn):
        output = []
        if turn.signature:
            output.append(
                {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": turn.signature}
            )
        if turn.parts():
            content = [{"type": "output_text", "text": text, "annotations": []} for text in turn.parts()]
            output.append(
                {
                    "type": "message",
                    "id": "msg_1",
                    "role": "assistant",
                    "status": "completed",
                    "content": content,
                }
            )
        output += [
            {"type": "function_call", "id": f"fc_{n}", "call_id": id, "name": name, "arguments": arguments}
            for n, (id, name, arguments) in enumerate(turn.calls)
        ]
        reason = {"truncated": "max_output_tokens", "refused": "content_filter"}.get(turn.ending)
        details = {"cached_tokens": 4, "cache_write_tokens": 2}
        return {
            "status": "incomplete" if reason else "completed" if turn.ending == "done" else turn.ending,
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "output": output,
            "usage": {"input_tokens": 10, "output_tokens": 5, "input_tokens_details": details},
        }

    def events(self, turn):
        body = self.body(turn)
        events = [{"type": "response.created", "response": {"status": "in_progress", "output": []}}]
        for index, item in enumerate(body["output"]):
            steps = [("output_item.added", {"item": {"type": item["type"], "id": item["id"]}})]
            steps += [("output_text.delta", {"delta": part["text"]}) for part in item.get("content", [])]
            if "arguments" in item:
                steps += [("function_call_arguments.delta", {"delta": p}) for p in halves(item["arguments"])]
            steps.append(("output_item.done", {"item": item}))
            events += [{"type": f"response.{kind}", "output_index": index, **rest} for kind, rest in steps]
        return [*events, {"type": f"response.{body['status']}", "response": body}]

    def calls_in(self, request):
        made = [item for item in request["input"] if item["type"] == "function_call"]
        return [(call["call_id"], json.loads(call["arguments"])) for call in made]

    def results_in(self, request):
        return [(i["call_id"], i["output"]) for i in request["input"] if i["type"] == "function_call_output"]


class Anthropic:
    name, path, history = "anthropic", "/v1/messages", "messages"

    def body(self, turn):
        content = (
            [{"type": "thinking", "thinking": "hm", "signature": turn.signature}] if turn.signature else []
        )
        content += [{"type": "text", "text": text} for text in turn.parts()]
        for id, name, arguments in turn.calls:
            with contextlib.suppress(TypeError, ValueError):
                arguments = json.loads(arguments)
            content.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
        endings = {
            "done": "tool_use" if turn.calls else "end_turn",
            "truncated": "max_tokens",
            "refused": "refusal",
        }
        cache = {"cache_read_input_tokens": 4, "cache_creation_input_tokens": 2}
        return {
            "type": "message",
            "content": content,
            "stop_reason": endings.get(turn.ending, turn.ending),
            "usage": {"input_tokens": 4, "output_tokens": 5, **cache},
        }

    def events(self, turn):
        body = self.body(turn)
        arguments = (call[2] for call in turn.calls)
        opening = {"content": [], "stop_reason": None, "usage": {**body["usage"], "output_tokens": 1}}
        events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
        for index, block in enumerate(body["content"]):
            if block["type"] == "tool_use":
                start = {**block, "input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": p} for p in halves(next(arguments))]
            else:
                fields = [field for field in block if field != "type"]
                start = {**block, **dict.fromkeys(fields, "")}
                deltas = [{"type": f"{field}_delta", field: block[field]} for field in fields]
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = {"delta": {"stop_reason": body["stop_reason"]}, "usage": {"output_tokens": 5}}
        return [*events, {"type": "message_delta", **ending}, {"type": "message_stop"}]

    def blocks_in(self, request, kind):
        return [block for m in request["messages"] for block in m["content"] if block["type"] == kind]

    def calls_in(self, request):
        return [(block["id"], block["input"]) for block in self.blocks_in(request, "tool_use")]

    def results_in(self, request):
        return [(block["tool_use_id"], block["content"]) for block in self.blocks_in(request, "tool_result")]


APIS = {api.name: api for api in (Chat(), Responses(), Anthropic())}


def as_stream(events):
    def lines(event):
        if isinstance(event, str):
            return f"data: {event}\n\n"
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"

    return "".join(map(lines, events))


def responds(body, status=200, headers=(), piece_bytes=None):
    """For the plan: this text, or this JSON. With `piece_bytes`, in HTTP chunks of that size."""
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    size = piece_bytes or len(data) + 1

    def respond(handler):
        handler.send_response(status)
        for name, value in [("Transfer-Encoding", "chunked"), *headers]:
            handler.send_header(name, value)
        handler.end_headers()
        for piece in [*(data[at : at + size] for at in range(0, len(data), size)), b""]:
            handler.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))

    return respond


def hangs(handler):
    """For the plan: nothing, until the client is gone."""
    handler.rfile.read()
    handler.close_connection = True


class Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = self.asked = json.loads(body)
        api = next(api for api in APIS.values() if api.path == self.path)
        step = server.plan.popleft() if server.plan else Turn("done")
        server.bodies.append(body)
        server.headers.append(self.headers)
        server.requests.append(request)
        if isinstance(step, Turn):
            step = responds(as_stream(api.events(step)) if request.get("stream") else api.body(step))
        step(self)


class ModelServer(LoopbackServer):
    """Each item of `plan`, a Turn or a function of the handler, answers one request. Then it says "done"."""

    def __init__(self):
        super().__init__(Handler)
        self.plan = deque()
        self.requests, self.bodies, self.headers = [], [], []


OPENAI_KEY, ANTHROPIC_KEY = "sk-openai-test-key", "sk-anthropic-test-key"
RING = '@tool("Ring a bell") fn ring(n: int = 0): str { print("ring #{n}"); return "rang #{n}"; }'


class Talk:
    """Runs programs whose agents speak one API, streamed or not, to a ModelServer."""

    def __init__(self, nexa, server, api, streams):
        self.nexa, self.server, self.api, self.streams = nexa, server, APIS[api], streams
        self.requests = server.requests
        nexa.environment |= {
            "NEXA_MODEL": "lab/small",
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_API_KEY": OPENAI_KEY,
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": ANTHROPIC_KEY,
        }

    def program(self, header="uses ring", properties="", main='print("\\n=#{A.run("x")}");', before=""):
        return self.nexa.program(f"""
            {RING if "ring" in header else ""}
            {before}
            agent A {header} {{
                prompt: "Be brief."
                provider_api: "{self.api.name}"
                stream: {json.dumps(self.streams)}
                {properties}
            }}
            flow main {{ {main} }}
        """)

    def run(self, *plan, code=0, **parts):
        self.server.plan.extend(plan)
        return self.nexa("run", self.program(**parts), code=code)

    def answer(self, *plan, **parts):
        """What `A.run` gave, apart from what it printed."""
        return self.run(*plan, **parts).stdout.rpartition("\n=")[2].removesuffix("\n")

    def altered(self, turn, change):
        """For the plan: that turn, once `change` has been called on each JSON object in it."""

        def visit(value):
            if isinstance(value, dict):
                change(value)
            for inner in (
                value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
            ):
                visit(inner)

        sent = self.api.events(turn) if self.streams else self.api.body(turn)
        visit(sent)
        return responds(as_stream(sent) if self.streams else sent)

    def results(self):
        """The tool results in the last request, each of which must pair with a call of its own."""
        asked = [id for id, _ in self.api.calls_in(self.requests[-1])]
        results = self.api.results_in(self.requests[-1])
        assert asked == [id for id, _ in results]
        assert all(asked) and len(set(asked)) == len(asked)
        return [text for _, text in results]
