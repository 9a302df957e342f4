"""Prints a line for each candidate on standard input: what is wrong with it, if anything is. Runs none of it.

Each candidate follows a line with its size in bytes.
"""

import symtable
import sys


def find_problem(source: str) -> str:
    try:
        compile(source, "<candidate>", "exec")
        names = symtable.symtable(source, "<candidate>", "exec")
    except SyntaxError as failure:
        return f"line {failure.lineno or 1} of the Python code: {failure.msg}"
    except (ValueError, RecursionError, MemoryError) as failure:
        return f"the Python code cannot be parsed: {failure or type(failure).__name__}"
    if "solve" in names.get_identifiers():
        solve = names.lookup("solve")
        if solve.is_assigned() or solve.is_imported():
            return ""
    return "the Python code has no top-level `def solve(inputs)`"


while size := sys.stdin.buffer.readline():
    problem = find_problem(sys.stdin.buffer.read(int(size)).decode())
    sys.stdout.buffer.write(problem.replace("\n", " ").encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()
