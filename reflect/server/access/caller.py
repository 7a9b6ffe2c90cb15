"""Somebody who uses a knowledge base through a server."""

import re
from dataclasses import dataclass

from reflect.errors import InvalidInput, ReflectError

ROLES = ("person", "agent", "admin")
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9_-]{0,38}[a-z0-9])?")


class Forbidden(ReflectError):
    """The caller is known, and may not do this. Never raised about a note that they cannot see."""


def require_name(name: str, what: str) -> str:
    """Such a name is safe as a folder's, in a URL and on a commit."""
    if not _NAME.fullmatch(name):
        remedy = "Use up to 40 small letters and digits, with - or _ between them."
        raise InvalidInput(f"{name!r} cannot be the name of a {what}", remedy)
    return name


@dataclass(frozen=True)
class Caller:
    """A token's name, role and namespace."""

    name: str | None
    """None for the person at this machine."""
    role: str = "person"
    namespace: str = "default"
    read_only: bool = False

    @property
    def sees_all(self) -> bool:
        """Whether no note is hidden from them."""
        return self.role == "admin"

    @property
    def signature(self) -> str | None:
        """On their commits and traces. An agent's never equals that of a person with the same name."""
        return f"agent:{self.name}" if self.role == "agent" else self.name

    @property
    def own_context(self) -> str:
        """The context of the notes that only they see."""
        return f"agent:{self.name}" if self.role == "agent" else "personal"

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "contexts": None if self.sees_all else ["team", self.own_context]}


OWNER = Caller(None, "admin")
