"""The format of a knowledge base, and the steps from each earlier one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reflect.store.change import Change

MIGRATIONS: list[Callable[["Change"], None]] = []
"""Append only: the first takes format 1 to 2, and so on. One that has been released is never edited."""


def current_format() -> int:
    return 1 + len(MIGRATIONS)
