"""Lets one sync run at a time, and clears up after one that was killed."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reflect.store.git import repository
from reflect.store.locks import locked

_GIT_LOCKS = (*repository.LOCK_FILES, "config.lock", "packed-refs.lock", "refs/**/*.lock")
GRACE_SECONDS, _LONGEST_SYNC_SECONDS = 2.0, 900.0


@contextmanager
def sync_lock(root: Path) -> Iterator[Path]:
    """Yields the folder of the sync's state. Not the write lock: no writer should wait for the network."""
    git_folder = repository.git_folder(root) or root
    folder = git_folder / "reflect"
    with locked(folder / "sync", f"syncing {root}", timeout=600):
        if (marker := folder / "syncing").exists():
            _remove_abandoned_locks(git_folder, marker.stat().st_mtime)
            shutil.rmtree(folder / "scratch", ignore_errors=True)
        marker.touch()
        try:
            yield folder
        finally:
            marker.unlink(missing_ok=True)


def _remove_abandoned_locks(git_folder: Path, started: float) -> None:
    """Those that git took during a sync that was killed, once a git that outlived it has had time to finish."""
    noticed = time.time()
    while locks := [lock for pattern in _GIT_LOCKS for lock in git_folder.glob(pattern)]:
        if time.time() > noticed + GRACE_SECONDS:
            break
        time.sleep(0.05)
    for lock in locks:
        with suppress(FileNotFoundError):
            if started <= lock.stat().st_mtime <= min(noticed, started + _LONGEST_SYNC_SECONDS):
                lock.unlink()
