"""Progress on stderr: a bar on a terminal, and a line now and then anywhere else."""

import sys
import time

_QUIET_SECONDS = 0.4
_LINE_SECONDS = 10.0


class _Bar:
    """Draws one line in place. Whoever prints anything else wipes it first."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """As at the start of a command, when no progress is due yet."""
        self._terminal = sys.stderr.isatty()
        self._started = self._shown = time.monotonic()
        self._drawn = False

    def __call__(self, what: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done >= total:
            self.wipe()
        elif self._terminal and now - self._started > _QUIET_SECONDS and (now - self._shown > 0.1 or not self._drawn):
            filled = 24 * done // total
            sys.stderr.write(f"\r\x1b[K{what} {'━' * filled}{'─' * (24 - filled)} {done:,}/{total:,}")
            sys.stderr.flush()
            self._shown, self._drawn = now, True
        elif not self._terminal and now - self._shown > _LINE_SECONDS:
            sys.stderr.write(f"{what}: {done:,} of {total:,}\n")
            self._shown = now

    def wipe(self) -> None:
        if self._drawn:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
            self._drawn = False


BAR = _Bar()
