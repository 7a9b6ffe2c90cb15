"""What is not committed in a project's checkout. Import-light: the tool hook asks this before a `git commit`."""

import os
import subprocess

from reflect.errors import Unavailable

_COMMAND = ("git", "--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")


def changed_files(checkout: str, seconds: float | None) -> list[tuple[str, str, str]]:
    """Each file's letter for the index, its letter for the working tree, and its path from the top."""
    try:
        listing = subprocess.run(_COMMAND, cwd=checkout, capture_output=True, timeout=seconds, check=True).stdout
    except (OSError, subprocess.SubprocessError) as error:
        cause = "took too long" if isinstance(error, subprocess.TimeoutExpired) else "failed"
        raise Unavailable(f"`git status` {cause} in {checkout}") from error
    return [(line[0], line[1], line[3:]) for line in os.fsdecode(listing).split("\0") if line]
