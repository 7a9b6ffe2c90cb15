"""Values that a session needs for a while. They live in this process's memory, and never reach a file."""

import copy
import math
import threading
from typing import Any

from reflect.errors import InvalidInput
from reflect.store import clock

DEFAULT_SECONDS = 30 * 60
_SWEEP_SECONDS = 60


class ShortTerm:
    """Safe across threads. Values are copied in and out, so that no two callers share one object."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: dict[str, dict[str, tuple[float, Any]]] = {}
        self._swept = 0.0

    def set(self, session: str, key: str, value: Any, *, seconds: float = DEFAULT_SECONDS) -> None:
        """Keeps a value for this long. Setting it again starts its life anew, and reading it does not."""
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
            raise InvalidInput(f"seconds is {seconds!r}; a value's life must be a number above 0")
        if not session or not key:
            raise InvalidInput("a short-term value needs a session and a key")
        try:
            value = copy.deepcopy(value)
        except (TypeError, copy.Error) as error:
            raise InvalidInput(f"the value of {key!r} cannot be copied: {error}") from error
        now = clock.now().timestamp()
        with self._lock:
            self._sweep(now)
            self._sessions.setdefault(session, {})[key] = (now + seconds, value)

    def get(self, session: str, key: str, default: Any = None) -> Any:
        with self._lock:
            until, value = self._sessions.get(session, {}).get(key, (-math.inf, None))
        return copy.deepcopy(value) if clock.now().timestamp() < until else default

    def items(self, session: str) -> dict[str, Any]:
        with self._lock:
            held = dict(self._sessions.get(session, {}))
        now = clock.now().timestamp()
        return {key: copy.deepcopy(value) for key, (until, value) in held.items() if now < until}

    def delete(self, session: str, key: str | None = None) -> None:
        """One value, or all of a session's."""
        with self._lock:
            if key is None:
                self._sessions.pop(session, None)
            else:
                self._sessions.get(session, {}).pop(key, None)

    def _sweep(self, now: float) -> None:
        """Sessions that nobody asks about again must not fill a server's memory."""
        if abs(now - self._swept) >= _SWEEP_SECONDS:
            self._swept = now
            alive = ((name, {k: v for k, v in held.items() if now < v[0]}) for name, held in self._sessions.items())
            self._sessions = {name: held for name, held in alive if held}


_BY_ROOT: dict[str, ShortTerm] = {}


def short_term_of(root: str) -> ShortTerm:
    """The one that everything in this process shares for this knowledge base."""
    return _BY_ROOT.get(root) or _BY_ROOT.setdefault(root, ShortTerm())
