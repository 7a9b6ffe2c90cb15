"""A knowledge base, as recall is given it."""

from collections.abc import Callable
from dataclasses import dataclass

from reflect.index.index import Index
from reflect.model.note import Note


@dataclass(frozen=True)
class Source:
    """A knowledge base to search."""

    index: Index
    origin: str = "personal"
    """`personal`, `project`, `team` or `named`."""
    admits: Callable[[Note], bool] = lambda _: True
    """Whether a note may be given. One that waits for the person's approval may not."""
