"""Writes that a crash cannot tear."""

import os
import stat
import time
from pathlib import Path

TEMPORARY_SUFFIX = ".reflect-tmp"
_WINDOWS_TRIES = 40


def replace_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """A reader sees the old file or the new one, with its permissions kept. If `durable`, also after a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                temporary.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _rename(temporary, path)
    except OSError as error:
        # The temporary name would mean nothing to the person, and a full disk gives no name at all.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def _rename(source: Path, target: Path) -> None:
    """Windows refuses to replace a file for as long as a reader or a virus scanner has it open."""
    for _ in range(_WINDOWS_TRIES if os.name == "nt" else 0):
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(0.05)
    source.replace(target)
