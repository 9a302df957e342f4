"""A folder with Open Programs, a scripted model, and the commands on them.

Every JSON output passes through `Project.call`, which validates it against its own `nexa open schema`.
"""

import json
import queue
import threading

import jsonschema
from model_server import Turn
from workspace import PATIENCE_SECONDS, wait_until

KEY = "sk-open-test-key"
IMAGE = "python@sha256:" + "ab" * 32
CHECKS = [
    {
        "name": "checks.twice",
        "cases": [
            {"input_json": '{"n":4}', "expected_json": "8"},
            {"input_json": '{"n":-350}', "expected_json": "-700"},
        ],
    },
    {"name": "checks.loud", "cases": [{"argv": ["cat", "a.txt", "b.txt"], "expected_output": "ONE\nTWO\n"}]},
]
ENVIRONMENT = {"model": "m", "allow_model": True, "provider": {}, "checks": CHECKS}

TWICE = """language "3.0" program Twice { goal twice() -> Int {
  intent "Double n; 0 if absent" capabilities [sandbox.exec]
  ensure checks.twice review model("No lookup table") } }
"""
RUNTIME_TWICE = TWICE.replace("intent", "stage runtime intent")


def proposal(body, kind="python"):
    return {"implementation": {"kind": kind, "body": body}}


GOOD = proposal("def solve(i): return i.get('n',0)*2")
BAD = proposal("def solve(i): return i.get('n',0)+2")
YES = {"passed": True, "detail": ""}

_validators = {}


def program_with(*goals):
    return 'language "3.0"\nprogram P {\n' + "\n".join(goals) + "\n}\n"


def goal_with(kind, body, header="g() -> Json", clauses=""):
    """A runtime goal that its author has implemented."""
    capabilities = "capabilities [sandbox.exec]" if kind == "python" else ""
    implementation = f"implementation {kind} {json.dumps(body)}"
    return f'goal {header} {{ stage runtime intent "Test" {capabilities} {clauses} {implementation} }}'


class Project:
    def __init__(self, nexa, server):
        self.nexa, self.server, self.folder = nexa, server, nexa.folder
        nexa.environment |= {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": KEY}
        self.set_environment()

    def set_environment(self, base=ENVIRONMENT, **fields):
        self.nexa.write("env.json", json.dumps(base | fields))

    def reply(self, *replies):
        """Each is JSON for the model to answer with, or anything that a ModelServer's plan takes."""
        self.server.plan.extend(Turn(json.dumps(r)) if isinstance(r, dict) else r for r in replies)

    def requests(self):
        """The JSON object in each request's message."""
        return [json.loads(r["messages"][0]["content"].partition("\n")[2]) for r in self.server.requests]

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.server.requests) >= count)

    def validate(self, name, value):
        if name not in _validators:
            schema = json.loads(self.nexa("open", "schema", name).stdout)
            jsonschema.Draft202012Validator.check_schema(schema)
            _validators[name] = jsonschema.Draft202012Validator(schema)
        _validators[name].validate(value)

    def validate_output(self, value):
        """Finds each part that has a schema by a field that only it has."""
        if isinstance(value, dict):
            marks = {
                "source_digest": "check-report",
                "handlers": "program",
                "runtime_goals": "artifact",
                "artifact": "lock",
                "issued_at": "approval" if "actor" in value else "evidence",
                "dependency_results": "activity",
                "preserved": "application",
                "conditions": "capsule",
                "archive_digests": "migration",
                "baseline": "patch",
                "grant_id": "approval",
                "admission": "evidence",
                "capsule": "capsule",
                "capsule_id": "capsule",
                "generation": "head",
            }
            if {"status", "activity_id"} <= value.keys():
                self.validate("activity", value)
            for name in (name for field, name in marks.items() if field in value):
                self.validate(name, value)
            value = list(value.values())
        for inner in value if isinstance(value, list) else ():
            self.validate_output(inner)

    def parse(self, text):
        value = json.loads(text)
        self.validate_output(value)
        return value

    def call(self, *words, code=0, **options):
        """What a command prints."""
        return self.parse(self.nexa(*words, "--json", code=code, **options).stdout)

    def error(self, *words, code=1, **options):
        """The error of a command that must fail."""
        ran = self.nexa(*words, "--json", code=code, **options)
        assert ran.stdout == ""
        error = self.parse(ran.stderr)
        self.validate("error", error)
        return error

    def words(self, verb, source, *more, file="app.nx"):
        """The line for `build`, `run` or `open revise`, once the source is in its file."""
        return [*verb.split(), self.nexa.write(file, source), "--environment", "env.json", *more]

    def run_words(self, source, goal, *more, given=None):
        if given is not None:
            more = (*more, "--input", self.nexa.write("input.json", json.dumps(given)))
        return self.words("run", source, "--goal", goal, *more)

    def build(self, source, *more, **options):
        return self.call(*self.words("build", source, *more), **options)

    def build_error(self, source, *more, **options):
        return self.error(*self.words("build", source, *more), **options)

    def run(self, source, goal, *more, given=None, **options):
        return self.call(*self.run_words(source, goal, *more, given=given), **options)

    def run_error(self, source, goal, *more, given=None, **options):
        return self.error(*self.run_words(source, goal, *more, given=given), **options)

    def read_json(self, name):
        return self.parse(self.nexa.read(name))

    def author(self, *words):
        return Author(self, self.nexa.start("author", *words))


class Author:
    """A client of `nexa author`."""

    def __init__(self, project, process):
        self.project, self.process = project, process
        self._lines = queue.Queue()
        self._count = 0
        threading.Thread(target=lambda: [self._lines.put(x) for x in process.stdout], daemon=True).start()

    def send(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def receive(self):
        response = self.project.parse(self._lines.get(timeout=PATIENCE_SECONDS))
        self.project.validate("author-protocol", response)
        return response

    def exchange(self, method, **parameters):
        self._count += 1
        self.send(json.dumps({"jsonrpc": "2.0", "id": self._count, "method": method, "params": parameters}))
        response = self.receive()
        assert response["id"] == self._count
        return response

    def call(self, method, **parameters):
        response = self.exchange(method, **parameters)
        assert "error" not in response, response
        return response["result"]

    def error(self, method, **parameters):
        """Nexa's own code if there is one, and else that of JSON-RPC."""
        error = self.exchange(method, **parameters)["error"]
        return error["data"]["code"] if error["code"] == -32000 else error["code"]

    def wait(self, activity_id):
        def ended():
            activity = self.call("activity/read", object_id=activity_id)
            return activity["state"] != "running" and activity

        return wait_until(ended)

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE_SECONDS) == 0
