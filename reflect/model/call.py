"""A tool call in the one shape that transcripts and hooks share, whatever the host calls its tools.

Named tuples, not dataclasses: the tool hook imports this, and `dataclasses` alone would take a quarter of its time.
"""

from typing import NamedTuple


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
