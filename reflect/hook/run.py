"""One run of the hook: its deadline, what it swallowed, and the one way out."""

import _thread
import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

from reflect.hosts import health
from reflect.hosts.dialects import HookEvent, context_answer, shows_notices

SECONDS = 0.88
"""Of the one second that a hook may take. The rest is for leaving."""


class Run:
    """Ends the process with exit 0 and at most one answer, when the work is done or else at the deadline."""

    def __init__(self) -> None:
        self.host = "unknown"
        self.when_late: Callable[[], None] = lambda: None
        """Hands the unfinished work to a process that has time for it."""
        self._event: HookEvent | None = None
        self._unrecorded = ""
        """The first fault that could not be written to the log."""
        self._seconds = SECONDS
        self._deadline = 0.0
        self._finished = False
        self._leaving = _thread.allocate_lock()

    def start_clock(self) -> None:
        """Sets the deadline, counted from the start of the process."""
        with contextlib.suppress(KeyError, ValueError):
            self._seconds = min(max(0.1, float(os.environ["REFLECT_HOOK_SECONDS"])), 3600)
        self._deadline = time.monotonic() + self._seconds - _age()
        # Neither is enough alone: SQLite waits for a lock deaf to signals, and a regular expression lets no thread run.
        _thread.start_new_thread(self._wait, ())
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, lambda *_: self._expire())
            signal.setitimer(signal.ITIMER_REAL, self.seconds_left + 0.02)

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    def begin(self, event: HookEvent) -> None:
        """Notes the event, for `doctor` and for the answer at the deadline."""
        self.host, self._event = event.host, event
        try:
            health.fired(event.host, event.kind)
        except OSError as error:
            self.swallow(error)

    def failed(self, message: str) -> None:
        """Records a fault, for `doctor` and the next session start."""
        try:
            health.record_fault(self.host, self._event.name if self._event else "", message)
        except OSError:
            self._unrecorded = self._unrecorded or message

    def swallow(self, error: BaseException) -> None:
        """Records an exception as a fault."""
        self.failed(health.describe(error))

    def finish(self, answer: dict[str, Any] | None) -> None:
        """Prints the answer, and ends the process."""
        self._finished = True
        if not self._leaving.acquire(blocking=False):
            time.sleep(5)  # The deadline has come, and its thread is ending the process.
        self._leave(answer)

    def _wait(self) -> None:
        time.sleep(self.seconds_left)
        self._expire()

    def _expire(self) -> None:
        if not self._leaving.acquire(blocking=False):
            if not self._finished:
                time.sleep(5)  # The thread is ending the process. Going back to a regular expression would starve it.
            return
        try:
            self.failed(f"gave up after {self._seconds:.1f} s" + ("" if self._event else " of waiting for stdin"))
            self.when_late()
        except OSError as error:
            self.swallow(error)
        finally:
            self._leave(None)

    def _leave(self, answer: dict[str, Any] | None) -> None:
        """Skips the interpreter's own shutdown, which is slow and would wait for whatever is stuck."""
        try:
            answer = self._with_faults(answer)
            # Escaped to ASCII, which is the same text under every code page.
            data = json.dumps(answer).encode() + b"\n" if answer else b""
            while data:
                data = data[os.write(1, data) :]
        finally:
            os._exit(0)

    def _with_faults(self, answer: dict[str, Any] | None) -> dict[str, Any] | None:
        if not self._event or self._event.kind != "start" or not shows_notices(self._event):
            return answer
        if not (line := health.notice(self._unrecorded)):
            return answer
        answer = answer or {}
        notice = context_answer(self._event, "", f"{line} {answer.get('systemMessage', '')}")
        return answer | (notice or {})


def _age() -> float:
    """Seconds since this process began. Where the system does not say, its CPU time is a lower bound."""
    age = time.process_time()
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError, IndexError), open("/proc/self/stat", "rb") as status:
            began = int(status.read().rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
            # A container's clock may be offset from the one that dates processes.
            if age < (elapsed := time.clock_gettime(time.CLOCK_BOOTTIME) - began) < SECONDS / 2:
                age = elapsed
    return age
