"""The commands that a host is told to run, and how to know them again among other people's."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reflect.errors import InvalidInput

_OUR_PROGRAM = re.compile(r"(?:.*[/\\])?reflect(?:-ledger)?(?:\.\w+|@[\w.]+)?", re.DOTALL)


@dataclass(frozen=True)
class Launcher:
    """How a host starts this installation."""

    program: tuple[str, ...]
    store: tuple[str, ...]
    """Where the knowledge base is. It goes in the arguments, because Codex passes its servers no environment."""

    def hook(self, *arguments: str) -> str:
        return shlex.join([*self.program, "hook", *arguments, *self.store])

    def powershell_hook(self, *arguments: str) -> str:
        """PowerShell runs a quoted path only after `&`. It takes curly quotes for quotes too."""
        words = [*self.program, "hook", *arguments, *self.store]
        return "& " + " ".join("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in words)

    def server(self) -> dict[str, object]:
        return {"command": self.program[0], "args": [*self.program[1:], "mcp", *self.store]}


def launcher_for(program: Sequence[str], kb: Path | None) -> Launcher:
    """Every path is made absolute, since hosts start it from anywhere."""
    if not program or not _OUR_PROGRAM.fullmatch(program[-1]):
        message = f"`{shlex.join(program)}` does not end in `reflect`, so its hooks could not be found again to remove"
        raise InvalidInput(message, "Run the installed `reflect` command, or `python -m reflect`.")
    # Links are not resolved: a virtual environment's python is one, and works only by that name.
    found = program[0] if os.path.dirname(program[0]) else shutil.which(program[0])
    if not found:
        raise InvalidInput(f"{program[0]} is not on PATH", "Give the program's whole path.")
    places = {"--kb": kb, "--home": os.environ.get("REFLECT_HOME")}
    store = [word for flag, path in places.items() if path for word in (flag, _absolute(path))]
    return Launcher((_absolute(found), *program[1:]), tuple(store))


def our_program(words: Sequence[object], subcommand: Sequence[str]) -> list[str]:
    """The words before the subcommand if they are reflect, wherever it is installed; else none."""
    texts = [str(word) for word in words]
    for end, word in enumerate(texts, start=1):
        if _OUR_PROGRAM.fullmatch(word) and texts[end : end + len(subcommand)] == list(subcommand):
            return texts[:end]
    return []


def hook_program(command: object, host: str) -> list[str]:
    """The program of a hook's shell command, if that is our hook for `host`."""
    if not isinstance(command, str):
        return []
    if command.startswith("& '"):
        quoted = re.findall("'((?:[^']|'')*)'", command)
        return our_program([re.sub(r"(['‘’‚‛])\1", r"\1", word) for word in quoted], ["hook", host])
    try:
        return our_program(shlex.split(command), ["hook", host])
    except ValueError:
        return []


def server_program(entry: object) -> list[str]:
    """The program of an MCP server's entry, if that is our server."""
    if isinstance(entry, dict) and isinstance(entry.get("args"), list):
        return our_program([entry.get("command"), *entry["args"]], ["mcp"])
    return []


def _absolute(path: str | Path) -> str:
    return os.path.abspath(os.path.expanduser(path))
