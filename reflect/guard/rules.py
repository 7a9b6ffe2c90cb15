"""A guard as it is compiled and cached, and where its lesson and its evidence are found."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from reflect import __version__
from reflect.model.guard import Guard, Unless
from reflect.store import kb_folders

LESSON_FOLDERS = ("patterns", "corrections", "ledger")


class Compiled(Protocol):
    """A note as the tool hook knows it: by its guard, or by its `applies_to`."""

    @property
    def id(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def project(self) -> str | None: ...
    @property
    def context(self) -> str | None: ...


class Rule(NamedTuple):
    """A guard, with what the hook needs of its pattern."""

    id: str
    path: str
    title: str
    project: str | None
    context: str | None
    accepted: bool
    fingerprint: str | None
    tied_to: str | None
    """A rule file and, on the next line, the words of the rule in it that the guard stands for."""
    guard: Guard

    def holds_in(self, checkout: str) -> bool:
        """A guard that is tied to a rule ends with it."""
        if not self.tied_to:
            return True
        from reflect.hosts.rule_files.lines import still_says

        file, _, words = self.tied_to.partition("\n")
        return still_says(checkout, file, words)

    @property
    def action(self) -> str:
        """What it may do: until its pattern is accepted, a guard only watches."""
        return self.guard.action if self.accepted else "watch"

    def to_row(self) -> list[Any]:
        """For JSON, with only the parts of the guard that it has: the hook reads them all on every call."""
        parts = {name: value for name, value in self.guard._asdict().items() if value and name != "unless"}
        return [*self[:-1], {name: value for name, value in self.guard.unless._asdict().items() if value}, parts]

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Rule":
        """Reads a rule back from JSON, where every tuple has become a list."""
        return cls._make((*row[:-2], Guard(**_with_tuples(row[-1]), unless=Unless(**_with_tuples(row[-2])))))


class RuleEvidence(NamedTuple):
    """Whether a guard's lesson still holds, and what it rests on."""

    status: str
    quote: str = ""
    """The person's latest words on it."""
    day: str = ""
    evidence: Sequence[str] = ()
    """The ids and paths of the notes that back it."""
    elsewhere: Sequence[str] = ()
    """The files outside `LESSON_FOLDERS` that had a say."""


def catalogues(root: str) -> list[str]:
    """The index's catalogue, if this version of reflect has made one."""
    folder = kb_folders.cache_folder(root)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    paths = (os.path.join(folder, name, "catalogue.sqlite") for name in names if name.startswith(f"{__version__}-"))
    return [path for path in paths if os.path.exists(path)][-1:]


def _with_tuples(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in parts.items()}
