"""One moment of a session, and the blocks that it gets."""

from collections.abc import Iterable

from reflect.hosts.transcripts.typed import typed_text
from reflect.inject import start
from reflect.inject.at_prompt import add_called_for
from reflect.inject.relevance import topic
from reflect.inject.skills import add_skill
from reflect.inject.trace import Given
from reflect.inject.window import Window
from reflect.store.settings.sections import Injecting

_PROMPT_CHARS = 2000
_TASK_TERMS = 2
"""A greeting does not use up the first prompt."""
_START_SHARE = 0.5
"""Of a window's tokens. In Chinese a start's characters would take them all."""
_KEPT_FOR_LESSONS = 0.2
"""The last share of a window's tokens, which no mere match may take from a lesson that is needed later."""


class Composer:
    """Each block that it makes is entered in the window, which the caller saves."""

    def __init__(self, session: start.Start, window: Window, limits: Injecting) -> None:
        self._session, self._window, self._limits = session, window, limits

    def start(self, extra_lines: Iterable[str]) -> Given:
        """The block for a session's start. `extra_lines` go below the notes, and may take a third of the room."""
        limits = self._limits
        block = self._window.block(limits.start_chars, limits.window_tokens)
        block.tokens_left = min(block.tokens_left, int(limits.window_tokens * _START_SHARE))
        start.add_important(block, self._session)
        for_notes = block.characters_left * 2 // 3
        for line in extra_lines:
            block.add_line(line, spare=for_notes)
        start.add_lessons(block, self._session)
        start.add_memories(block, self._session)
        self._window.owed = False
        self._window.enter(block)
        return Given("start", block)

    def prompt(self, text: str, *, vectors: bool) -> Given:
        """The block for one prompt: a skill and lessons first, then other notes, then decisions."""
        session, window, limits = self._session, self._window, self._limits
        block, search = window.block(limits.prompt_chars, limits.window_tokens), None
        text = typed_text(text)  # A host sends its own notices as prompts too.
        if window.behind:
            start.add_newly_learned(block, session, window.behind)
        add_skill(block, session.sources, session.scope, text[:_PROMPT_CHARS])
        add_called_for(block, session.sources, session.scope, text, window.due)
        window.due = {}
        block.tokens_left -= int(limits.window_tokens * _KEPT_FOR_LESSONS)
        query = text[:_PROMPT_CHARS]
        if (subject := topic(query)) and block.fits(" " * 40):
            from reflect.inject.prompt import add_matches

            first = not window.prompted
            search = add_matches(block, session.sources, session.scope, query, first=first, vectors=vectors)
        moment = "later prompt" if window.prompted else "first prompt"
        window.prompted |= len(subject) >= _TASK_TERMS
        window.enter(block)
        return Given(moment, block, {"query": query, **(search or {})})
