"""Locks between processes and threads. The system releases them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reflect.errors import Unavailable


class Busy(Unavailable):
    """Somebody else holds the lock."""


@contextmanager
def locked(path: Path, what: str, timeout: float = 120) -> Iterator[None]:
    """Re-entrant within a thread. `what` completes "another reflect is still …"."""
    from filelock import FileLock, Timeout  # Slow to import, and a read that finds nothing changed takes no lock.

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=timeout, poll_interval=0.02)
    except Timeout:
        raise Busy(f"another reflect is still {what}", "Try again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()
