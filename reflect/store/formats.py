"""The versions of what is stored: a knowledge base, with the steps from each earlier format, and the local state."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from reflect.errors import InvalidInput

if TYPE_CHECKING:
    from reflect.store.change import Change

MIGRATIONS: list[Callable[["Change"], None]] = []
"""Append only: the first takes format 1 to 2, and so on. One that has been released is never edited."""

STATE_FORMAT = 1
"""Of every file and SQLite table under `REFLECT_HOME/state`. A new file, table or optional key needs no new number."""

JOURNAL_FORMAT = 1


def current_format() -> int:
    """The format of the knowledge bases that this release writes."""
    return 1 + len(MIGRATIONS)


def require_format(file: object, found: int, newest: int) -> None:
    """Refuses a file that a later release wrote."""
    if found > newest:
        message = f"{file} has format {found}, and this reflect reads formats up to {newest}"
        raise InvalidInput(message, "Upgrade reflect. Nothing was changed.")
