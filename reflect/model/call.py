"""A tool call in the one shape that transcripts and hooks share, whatever the host calls its tools.

Named tuples, not dataclasses: the tool hook imports this, and `dataclasses` alone would take a quarter of its time.
"""

import re
from typing import NamedTuple

SLASH_COMMAND = "SlashCommand"
"""The name of the call that stands for a skill or a command which the person started as `/name`."""


class FileWrite(NamedTuple):
    """One file that a tool call writes."""

    path: str
    """As the host gave it: absolute, or relative to the working folder."""
    added: str = ""
    """The text that the call puts into the file."""
    removed: str = ""
    """The text that it replaces, where the host says."""


class ToolCall(NamedTuple):
    """A shell command, an edit, or any other tool, of which only the name is known."""

    name: str
    """The host's own name for the tool."""
    command: str | None = None
    """The script, for a shell tool."""
    writes: tuple[FileWrite, ...] = ()
    id: str | None = None
    folder: str | None = None
    """Where a shell tool is told to run, if not in the working folder."""
    starts: str | None = None
    """The skill or the sub-agent that it starts."""


def skills_called(prompt: str) -> list[str]:
    """Those that the person starts from a prompt: `/name` at its start, or in Codex `$name`."""
    return re.findall(r"(?:^/|\$)([a-z][\w:-]{0,80})", prompt[:20_000])[:20]
