"""One moment of a session, and the blocks that it gets."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.inject import start
from reflect.inject.block import Block
from reflect.inject.relevance import topic
from reflect.inject.window import Window
from reflect.store import clock
from reflect.store.settings.sections import Injecting
from reflect.text.strings import estimate_tokens

_TASK_TERMS = 2
"""A greeting does not use up the first prompt."""


@dataclass(frozen=True)
class Given:
    """A block, the moment that it was made for, and the explanation of the search behind it."""

    moment: str
    block: Block
    search: Mapping[str, Any] = field(default_factory=dict)


class Composer:
    """Each block that it makes is entered in the window, which the caller saves."""

    def __init__(self, sources: Sequence[Source], scope: Scope, window: Window, limits: Injecting) -> None:
        self._sources, self._scope, self._window, self._limits = sources, scope, window, limits

    def start(self, branch: str | None, extra_lines: Callable[[], Iterable[str]]) -> Given:
        """The block for a session's start. `extra_lines` go below the notes, as far as there is room."""
        block = self._block(self._limits.start_chars)
        start.add_important(block, self._sources, self._scope)
        start.add_top(block, self._sources, self._scope, branch, clock.now())
        for line in extra_lines():
            block.add_line(line)
        self._window.owed = False
        return self._entered(Given("start", block))

    def prompt(self, text: str, *, vectors: bool) -> Given:
        """The block for one prompt."""
        window, block, search = self._window, self._block(self._limits.prompt_chars), None
        if window.behind:
            start.add_newly_learned(block, self._sources, self._scope, window.behind, window.shown)
        if (subject := topic(text[:2000])) and block.fits(" " * 40):
            from reflect.inject.prompt import add_matches

            shown = {*window.shown, *(key for item in block.items for key in item.covers)}
            first = not window.prompted
            search = add_matches(block, self._sources, self._scope, text, shown, first=first, vectors=vectors)
        moment = "later prompt" if window.prompted else "first prompt"
        window.prompted |= len(subject) >= _TASK_TERMS
        return self._entered(Given(moment, block, search or {}))

    def _block(self, characters: int) -> Block:
        return Block(characters, self._limits.window_tokens - self._window.tokens)

    def _entered(self, given: Given) -> Given:
        self._window.tokens += estimate_tokens(given.block.text)
        self._window.shown += [key for item in given.block.items for key in (item.id, *item.covers)]
        self._window.shown = list(dict.fromkeys(self._window.shown))
        return given
