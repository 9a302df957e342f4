"""One-call helpers. `source` is a path if it names an existing `.nx` file, and else the text of a program.

They report a failure in their result, and raise nothing for it.
"""

from __future__ import annotations

import io
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._channel import drive
from ._wire import Json
from .agent import NexaAgent
from .client import report_of
from .errors import RunFault
from .program import Compilation, HarnessMode, Program, check

Source = str | os.PathLike[str]

_MODULE = """\
# Written by nexa.build. It holds no logic of its own.
import nexa

_program = nexa.{loading}
globals().update(_program.exports())

if __name__ == "__main__":
    raise SystemExit(_program.run_as_script())
"""


@dataclass(frozen=True)
class CompileResult:
    success: bool
    error: str | None
    compile_time_ms: float


@dataclass(frozen=True)
class RunResult:
    """`stderr` has the warnings, and the message of a failure."""

    success: bool
    result: Any
    stdout: str
    stderr: str
    execution_time_ms: float
    tokens_used: int


def _is_file(source: Source) -> bool:
    return isinstance(source, os.PathLike) or (source.endswith(".nx") and os.path.isfile(source))


def _compile(source: Source, harness_mode: str = "warn", inputs: Iterable[str] = ()) -> Compilation:
    path, text = (os.fspath(source), None) if _is_file(source) else ("<source>.nx", str(source))
    return check(path, text, harness_mode, inputs)


def _milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def compile(source: Source, *, harness_mode: HarnessMode = "warn") -> CompileResult:
    """Checks and compiles a program."""
    start = time.perf_counter()
    try:
        _compile(source, harness_mode)
    except ValueError as error:
        return CompileResult(False, str(error), _milliseconds_since(start))
    return CompileResult(True, None, _milliseconds_since(start))


def run(source: Source, inputs: Mapping[str, Any] | None = None) -> RunResult:
    """Runs `main`, whose parameters and further globals are `inputs`. Nothing is stored."""
    start = time.perf_counter()
    stdout, stderr = io.StringIO(), io.StringIO()
    try:
        program = Program(_compile(source, inputs=inputs or ()))
        work, _ = program._prepare({"inputs": dict(inputs or {})}, None, stdout, stderr)
        report = report_of(drive(work))
    except (ValueError, RunFault) as error:
        return RunResult(False, None, stdout.getvalue(), str(error), _milliseconds_since(start), 0)
    if not report.success:
        stderr.write(report.error or f"the run is {report.status}")
    tokens = report.usage.input_tokens + report.usage.output_tokens
    return RunResult(
        report.success,
        report.result,
        stdout.getvalue(),
        stderr.getvalue(),
        _milliseconds_since(start),
        tokens,
    )


def batch_run(sources: Iterable[Source], parallel: bool = True) -> list[RunResult]:
    """Runs each, and gives the results in order."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(8 if parallel else 1) as pool:
        return list(pool.map(run, sources))


def test(source: Source) -> Json:
    """Runs `main`, and gives `success`, `stdout`, `stderr` and `execution_time_ms`."""
    result = run(source)
    return {name: getattr(result, name) for name in ("success", "stdout", "stderr", "execution_time_ms")}


def build(source: Source, output_path: str | os.PathLike[str]) -> bool:
    """Writes a Python module that exports the program's flows and agents, and runs it as a script."""
    loading = f"load({os.path.abspath(source)!r})" if _is_file(source) else f"loads({source!r})"
    try:
        _compile(source)
        with open(output_path, "w", encoding="utf-8") as file:
            file.write(_MODULE.format(loading=loading))
    except (ValueError, OSError):
        return False
    return True


def Agent(name: str, prompt: str = "", model: str | None = None, **kwargs: Any) -> NexaAgent:
    """A `NexaAgent`."""
    return NexaAgent(name, prompt, model=model, **kwargs)


def Tool(name: str, description: str = "", parameters: Json | None = None) -> Json:
    """A tool's dictionary. Its body is its `_handler`, or the registered or standard tool of that name."""
    return {"name": name, "description": description, "parameters": parameters}


class _Builder:
    def __init__(self, name: str) -> None:
        self._fields: Json = {"name": name}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not name.startswith("with_"):
            raise AttributeError(name)

        def set_field(value: Any = True) -> _Builder:
            self._fields[name.removeprefix("with_")] = value
            return self

        return set_field


class AgentBuilder(_Builder):
    """`with_FIELD(value)` sets any argument of `NexaAgent`."""

    def build(self) -> NexaAgent:
        return NexaAgent(**self._fields)


class ToolBuilder(_Builder):
    """`with_FIELD(value)` sets any key of a tool's dictionary, and `with_handler` its body."""

    def build(self) -> Json:
        return {"_handler" if key == "handler" else key: value for key, value in self._fields.items()}
