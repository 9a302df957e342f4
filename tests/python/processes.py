import signal
import subprocess
import sys
import textwrap

from workspace import Workspace


class Shell(Workspace):
    """Runs Python, as well as the `nexa` command."""

    def start_python(self, *words):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, *map(str, words)], encoding="utf-8", **pipes)
        self._started.append(process)
        return process

    def start_script(self, source):
        """The script has `nexa`, and all of `desk_parts`."""
        return self.start_python("-c", "import nexa\nfrom desk_parts import *\n" + textwrap.dedent(source))

    def script(self, source, code=0):
        return self.finish(self.start_script(source), code)

    def crash(self, source):
        """Runs a script that must die of SIGKILL."""
        return self.script(source, -signal.SIGKILL)
