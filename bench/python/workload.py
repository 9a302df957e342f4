"""What every Python contender shares. Command line: RUNS STEPS DELAY_MS MODE [VARIANT]"""

import os
import sys

RUNS, STEPS, DELAY_MS = map(int, sys.argv[1:4])
MODE = sys.argv[4]
TASK = f"steps={STEPS} delay={DELAY_MS}"
INSTRUCTIONS = "You add numbers."
MAX_REQUESTS = STEPS + 1

if not os.environ.get("OPENAI_BASE_URL", "").startswith("http://127.0.0.1:"):
    raise SystemExit("OPENAI_BASE_URL must name the mock")


def add(a: int, b: int) -> int:
    """Add two integers"""
    return a + b


async def add_without_a_thread(a: int, b: int) -> int:
    """For the asynchronous peers, which would hand a plain function to a thread."""
    return a + b
