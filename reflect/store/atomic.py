"""Writes that a crash cannot tear."""

import os
import stat
from pathlib import Path

TEMPORARY_SUFFIX = ".reflect-tmp"


def replace_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """A reader sees the old file or the new one, with its permissions kept. `durable` also survives a power cut."""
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
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
