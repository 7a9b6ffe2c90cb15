"""A path as a note shows it."""

import os
from pathlib import Path

from reflect.text.strings import printable


def shown_path(path: Path, project_root: str | None = None) -> str:
    """Within its project or under `~` where possible, so that a note names no user and no machine."""
    for base, prefix in ((project_root, ""), (os.path.realpath(Path.home()), "~/")):
        if base and path.is_relative_to(base):
            return printable(prefix + path.relative_to(base).as_posix())
    return printable(path.as_posix())
