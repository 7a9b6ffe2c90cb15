"""Whether a command runs inside a Python project's virtual environment."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reflect.guard.shell.arguments import family
from reflect.guard.shell.wrappers import RUNNERS

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command

_INSIDE = r"(?:^|/)[^/\s]*env[^/\s]*/(?:bin|Scripts)/"


def names_an_environment(path: str | None) -> bool:
    """As `.venv/bin/pytest` does."""
    return path is not None and "env" in path and bool(re.search(_INSIDE, path))


def runs_in_an_environment(command: "Command", earlier: Sequence["Command"]) -> bool:
    """By its path, through a runner such as `uv run`, or after an earlier command of its script has activated one."""
    programs = [words[0] for words in (*command.outer, command.words)]
    if any("/" in program or "$" in program or family(program) in RUNNERS for program in programs):
        return True
    return any("activate" in word for each in earlier for word in each.words[:3])
