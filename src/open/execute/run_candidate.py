"""Runs inside the sandbox: calls a candidate's `solve` on the request that arrives on standard input.

What was standard output gets the line `started`, and then `result JSON` or `invalid WHY`.
The candidate's own prints go to standard error.
"""

import json
import os
import sys

FILE_NAME = "<candidate>"


def show_failure(failure: Exception, source: str) -> None:
    import linecache
    import traceback

    linecache.cache[FILE_NAME] = (len(source), None, source.splitlines(keepends=True), FILE_NAME)
    frames = failure.__traceback__
    traceback.print_exception(type(failure), failure, frames.tb_next if frames else None)


def encode(value: object) -> bytes:
    try:
        return (
            b"result "
            + json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode()
        )
    except (TypeError, ValueError, RecursionError) as failure:
        return b"invalid " + str(failure).encode(errors="replace")


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    answers.write(b"started\n")
    answers.flush()

    request = json.load(sys.stdin.buffer)
    # Dataclasses and pickling look a class's module up by name.
    module = sys.modules["candidate"] = type(sys)("candidate")
    try:
        exec(compile(request["source"], FILE_NAME, "exec"), module.__dict__)
        value = module.solve(request["inputs"])
    except Exception as failure:
        show_failure(failure, request["source"])
        os._exit(1)
    answers.write(encode(value))
    answers.flush()
    # Waits for no thread that the candidate left behind.
    os._exit(0)


main()
