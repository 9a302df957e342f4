"""Nexa's Python worker. It reads the rest of its source from descriptor 3."""

import sys

# The working folder is on the path for the program's imports, and must not answer ours.
search_path = sys.path[:]
sys.path[:] = [folder for folder in search_path if folder]

import json  # noqa: E402

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("Nexa needs Python 3.10 or later, but " + sys.executable + " is " + sys.version.split()[0])

channel = open(3, "rb")  # noqa: SIM115
for name, source in [("", ""), *json.loads(channel.readline())]:
    module = type(sys)(("_nexa." + name).rstrip("."))
    module.__package__ = "_nexa"
    sys.modules[module.__name__] = module
    exec(compile(source, "<" + module.__name__ + ">", "exec"), vars(module))
sys.path[:] = search_path
module.serve(channel)
