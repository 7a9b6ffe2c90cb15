"""What a guard may ask about the place where a call acts. Live, the disk answers; in a replay, the transcript."""

from typing import NamedTuple

from reflect.guard.paths import relative_to, resolve
from reflect.store.projects.identity import Project

SWITCHED_OFF = Project(".noreflect", "", ())
"""Stands for a checkout in which no guard has a say."""


class Uncommitted(NamedTuple):
    """The files of a checkout that a commit could add or change, as resolved paths."""

    staged: set[str]
    modified: set[str]
    untracked: set[str]


class Checkouts:
    """Knows only the session's own project, and nothing of its state."""

    def __init__(self, own: Project) -> None:
        self.own = own._replace(root=resolve(own.root, None)) if own.root else own

    def at(self, folder: str) -> Project | None:
        """The checkout that holds a resolved path, if one is known to."""
        inside = self.own.root and relative_to(folder, self.own.root) is not None
        return self.own if inside else None

    def for_command(self, folder: str) -> Project:
        """A command that runs in no repository goes by the session's own project."""
        return self.at(folder) or self.own

    def repository(self, checkout: Project) -> str:
        """The same for all the worktrees of one repository."""
        return checkout.name

    def branch(self, checkout: Project) -> str | None:
        """None if it is on no branch, or that is not known."""
        return checkout.branch

    def uncommitted(self, checkout: Project) -> Uncommitted | None:
        """A copy that the caller may change. None if that is not known."""
        return None

    def text_of(self, path: str) -> str | None:
        """What a file holds before the call, if that is known."""
        return None

    def ignores_case(self, checkout: Project) -> bool:
        """Whether `DB/a.sql` and `db/a.sql` are one file there."""
        return False
