"""Makes many agent calls, and fails if memory grows. Usage: soak.py [CALLS]; 100,000 by default."""

import os
import sys

import nexa

MOST_GROWTH_KIB = 1024


class Model:
    name = "soak"

    def complete(self, request, on_text=None):
        if request.messages[-1]["role"] == "tool":
            return nexa.ModelReply({"content": request.messages[-1]["content"]})
        return nexa.ModelReply({"tool_calls": [{"function": {"name": "pad", "arguments": "{}"}}]})


def pad():
    return "x" * 2000


def resident_kib():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def measure(calls):
    for number in range(calls):
        assert agent.execute(number).output == pad()
    return resident_kib(), len(os.listdir("/proc/self/fd"))


agent = nexa.NexaAgent("Soak", tools=[pad], provider=Model())
calls = int(sys.argv[1]) if sys.argv[1:] else 100_000
(kib_before, files_before), (kib_after, files_after) = measure(200), measure(calls)
print(f"{calls} calls: from {kib_before} to {kib_after} KiB, and from {files_before} to {files_after} files")
# The last call's mailbox may not have been closed yet.
sys.exit(kib_after - kib_before > MOST_GROWTH_KIB or files_after > files_before + 1)
