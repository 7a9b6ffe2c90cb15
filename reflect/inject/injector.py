"""What a knowledge base does inside an agent's session: it gives the lessons for each moment."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from reflect.errors import Unavailable
from reflect.inject.compose import Composer, Given
from reflect.inject.notes import unasked_scope
from reflect.inject.window import Window, unlearned_since
from reflect.state.activity import Event
from reflect.store.notes import layout
from reflect.team.board import unread_lines
from reflect.text.strings import count, one_line
from reflect.workspace import Workspace

_TASKS_MENTIONED = 3


class Injector:
    """Composes what is injected, and keeps track of what each context window has had."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = str(workspace.root)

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
        workspace = self._workspace
        window = Window(self._root, host, session, subagent)
        given: list[Given] = []
        project, sources = workspace.project, workspace.sources(unasked=True)
        starting = window.owed or (kind != "prompt" and not window.exists)
        if sources:
            composer = Composer(
                sources, unasked_scope(project.names, session, agent), window, workspace.store.settings.inject
            )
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
        if not subagent:  # A sub-agent has its own task, and must not use up what its parent has not read yet.
            yield from task_lines(self._workspace)
            with contextlib.suppress(Unavailable, OSError):  # `_keep` meets the same broken state, and reports it.
                yield from unread_lines(self._workspace)

    def _notice(self, given: list[Given]) -> str:
        from reflect.learn.shortlist import waiting_ids
        from reflect.state.turn_log import open_turn_log

        parts = self._workspace.index.trouble()
        if left_out := [key for each in given for key, why in each.block.dropped.items() if "important" in why]:
            parts.append(f"{count(len(left_out), 'important note')} did not fit (`reflect check`)")
        try:
            with open_turn_log(self._root) as log:
                waiting = len(waiting_ids(self._workspace.index, log, self._workspace.project.names, maybes=False))
            if waiting and self._workspace.store.settings.judge.backend in ("unset", "none"):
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


def task_lines(workspace: Workspace) -> Iterator[str]:
    """This project's open tasks. Only their titles: a step may quote a tool."""
    if not layout.scan(str(workspace.root), ["tasks"]) or not workspace.mounts()[0].trusted:
        return
    from reflect.tasks.tasks import Tasks  # With the parsers, which most hooks do without.

    tasks = Tasks(workspace).list(project=None)
    for task in tasks[:_TASKS_MENTIONED]:
        waits = task.state == "waiting"
        step = "waits for the person's approval." if waits else "`reflect task resume` continues it."
        yield f"Open task [{task.id}] {one_line(task.title, 80)}: {step}"
    if len(tasks) > _TASKS_MENTIONED:
        yield f"{len(tasks) - _TASKS_MENTIONED} more: `reflect task list`."
