import os
import pty
import select
import termios

from workspace import wait_until


class TerminalSession:
    """A `nexa` command whose input and outputs are one terminal."""

    def __init__(self, nexa, *words):
        self._screen, device = pty.openpty()
        self.process = nexa.start(*words, stdin=device, stdout=device, stderr=device)
        os.close(device)
        self._shown = b""
        self._seen = 0

    @property
    def text(self):
        return self._shown.decode(errors="replace")

    def _read(self):
        try:
            while select.select([self._screen], [], [], 0)[0]:
                self._shown += os.read(self._screen, 65536)
        except OSError:
            return "closed"
        return None

    def expect(self, text):
        """Waits for that text to appear after what was last expected."""
        wait_until(lambda: self._read() or text.encode() in self._shown[self._seen :])
        assert text.encode() in self._shown[self._seen :], self.text
        self._seen = self._shown.index(text.encode(), self._seen) + len(text.encode())

    def local_modes(self):
        return termios.tcgetattr(self._screen)[3]

    def press(self, keys):
        os.write(self._screen, keys.encode())

    def answer(self, prompt, line):
        self.expect(prompt)
        self.press(line + "\n")

    def finish(self, code):
        wait_until(lambda: self._read() or self.process.poll() is not None)
        assert self.process.wait() == code, self.text
        self._read()
        os.close(self._screen)
        return self.text
