"""Writes that a crash cannot tear."""

import os
import stat
import time

AnyPath = str | os.PathLike[str]
TEMPORARY_SUFFIX = ".reflect-tmp"
_WINDOWS_TRIES = 40


def replace_atomically(path: AnyPath, data: bytes, *, durable: bool = True) -> None:
    """A reader sees the old file or the new one, with its permissions kept. If `durable`, also after a power cut."""
    folder = os.path.dirname(path) or os.curdir
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(path):
                os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _rename(temporary, path)
    except OSError as error:
        # The temporary name would mean nothing to the person, and a full disk gives no name at all.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def _rename(source: str, target: AnyPath) -> None:
    """Windows refuses to replace a file for as long as a reader or a virus scanner has it open."""
    for _ in range(_WINDOWS_TRIES if os.name == "nt" else 0):
        try:
            os.replace(source, target)
            return
        except PermissionError:
            time.sleep(0.05)
    os.replace(source, target)
