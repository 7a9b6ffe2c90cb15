"""What a knowledge base does inside an agent's session: it gives the lessons for each moment."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from reflect.api.learning import Learning
from reflect.errors import Unavailable
from reflect.inject.compose import Composer, Given
from reflect.inject.notes import unasked_scope
from reflect.inject.window import Window, unlearned_since
from reflect.state.activity import Event
from reflect.text.strings import count


class Agents:
    """Composes what is injected, and keeps track of what each context window has had."""

    def __init__(self, kb: Learning) -> None:
        self._kb = kb
        self._root = str(kb.root)

    def inject(
        self,
        kind: str,
        host: str,
        session: str,
        *,
        subagent: str | None = None,
        prompt: str = "",
        agent: str = "",
        vectors: bool = True,
        until: float | None = None,
    ) -> dict[str, Any]:
        """The `text` for the model at a `start`, `subagent` or `prompt`, a `notice` for the person, and `faults`.

        `agent` is the asker's own setting of that name. After `until` it has stopped waiting, so nothing is counted.
        """
        kb, window, given = self._kb, Window(self._root, host, session, subagent), list[Given]()
        project, sources = kb.project, kb.sources(unasked=True)
        starting = window.owed or (kind != "prompt" and not window.exists)
        if sources:
            composer = Composer(sources, unasked_scope(project.names, session, agent), window, kb.store.settings.inject)
            caught_up = window.behind and not unlearned_since(self._root, session)
            if starting:
                given.append(composer.start(project.branch, lambda: self._start_lines(subagent)))
            if kind == "prompt":
                given.append(composer.prompt(prompt, vectors=vectors))
                window.behind = 0.0 if caught_up else window.behind
        notice = self._notice(given) if starting and not subagent else ""
        if until and time.time() > until:
            return {}
        faults = self._keep(window, given, Event("shown", session=session, host=host, project=project.name))
        text = "\n".join(filter(None, (each.block.text for each in given)))
        return {"text": text, "notice": notice, "started": starting, "faults": faults}

    def _start_lines(self, subagent: str | None) -> Iterator[str]:
        """More lines for the model at a session's start, best first. Each is given if the notes leave room for it."""
        from reflect.api.tasks import Tasks
        from reflect.api.team import Team

        if not subagent:  # A sub-agent has its own task, and must not use up what its parent has not read yet.
            yield from Tasks(self._kb).start_lines()
            with contextlib.suppress(Unavailable, OSError):  # `_keep` meets the same broken state, and reports it.
                yield from Team(self._kb).unread_lines("")

    def _notice(self, given: list[Given]) -> str:
        from reflect.learn.review.shortlist import waiting_ids
        from reflect.state.turn_log import open_turn_log

        parts = self._kb.trouble()
        if left_out := [key for each in given for key, why in each.block.dropped.items() if "important" in why]:
            parts.append(f"{count(len(left_out), 'important note')} did not fit (`reflect check`)")
        try:
            with open_turn_log(self._root) as log:
                waiting = len(waiting_ids(self._kb.index, log, self._kb.project.names, maybes=False))
            if waiting and self._kb.store.settings.judge.backend in ("unset", "none"):
                parts.append(f"{count(waiting, 'turn waits', 'turns wait')} for /reflect")
        except (Unavailable, OSError) as error:
            parts.append(str(error))
        return f"reflect: {'; '.join(parts)}." if parts else ""

    def _keep(self, window: Window, given: list[Given], where: Event) -> list[str]:
        """The lessons are given even if this cannot be written down."""
        try:
            window.save()
            for each in given:
                if each.block.text:
                    from reflect.inject.trace import record

                    record(self._root, each.block, each.search, each.moment, where)
        except (Unavailable, OSError) as error:
            return [f"what was injected was not recorded: {error}"]
        return []
