"""What a knowledge base does inside an agent's session: it gives the lessons for each moment."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from reflect.errors import Unavailable
from reflect.guard.cache import GuardCache
from reflect.hosts.dialects import takes_tool_context
from reflect.index.source import Source
from reflect.inject.block import for_the_person
from reflect.inject.compose import Composer
from reflect.inject.notes import unasked_scope
from reflect.inject.rule_files import spared_by_rule_files
from reflect.inject.start import IMPORTANT_BUT_TOO_LONG, Start
from reflect.inject.trace import Given, record
from reflect.inject.trigger_cache import list_memories_with_triggers, triggers_of
from reflect.inject.window import Window, unlearned_since
from reflect.state.activity import Event
from reflect.store import clock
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
        trouble: str | None = None,
        until: float | None = None,
    ) -> dict[str, Any]:
        """The `text` for the model at a `start`, `subagent` or `prompt`, a `notice` for the person, and `faults`.

        `agent` is the asker's own setting of that name. After `until` it has stopped waiting, so nothing is counted.
        `trouble` is for a host that can show the person no notice: at a start, the model is given both to pass on.
        """
        workspace = self._workspace
        window = Window(self._root, host, session, subagent)
        given: list[Given] = []
        project, sources = workspace.project, workspace.sources(unasked=True)
        starting = window.owed or (kind != "prompt" and not window.exists)
        if sources:
            scope = unasked_scope(project.names, session, agent)
            spared = spared_by_rule_files(workspace, sources, scope, host) if starting else {}
            start = Start(sources, scope, project.branch, clock.now(), takes_tool_context(host), spared)
            composer = Composer(start, window, workspace.store.settings.inject)
            for source in sources:
                _tell_the_tool_hook(source)
            caught_up = window.behind and not unlearned_since(self._root, session)
            if starting:
                given.append(composer.start(self._start_lines(subagent)))
            if kind == "prompt":
                given.append(composer.prompt(prompt, vectors=vectors))
                window.behind = 0.0 if caught_up else window.behind
        notice = self._notice(given) if starting and not subagent else ""
        if until and time.time() > until:
            return {}
        passed_on = "" if trouble is None else for_the_person(f"{trouble} {notice}")
        text = "\n".join(filter(None, (*(each.block.text for each in given), passed_on)))
        faults = self._keep(window, text, given, Event("shown", session=session, host=host, project=project.name))
        return {"text": text, "notice": notice, "faults": faults}

    def prepare(self) -> None:
        """Compiles the triggers and reads the rule files now, so that the next hook need not."""
        sources = self._workspace.sources(unasked=True)
        spared_by_rule_files(self._workspace, sources, unasked_scope(self._workspace.project.names, "", ""), "")
        for source in sources:
            _tell_the_tool_hook(source)
            triggers_of(GuardCache(str(source.index.store.root)), source.origin)

    def _start_lines(self, subagent: str | None) -> Iterator[str]:
        """More lines for the model at a session's start, best first."""
        if not subagent:  # A sub-agent has its own task, and must not use up what its parent has not read yet.
            yield from task_lines(self._workspace)
            with contextlib.suppress(Unavailable, OSError):  # `_keep` meets the same broken state, and reports it.
                yield from unread_lines(self._workspace)

    def _notice(self, given: list[Given]) -> str:
        from reflect.learn.shortlist import waiting_ids
        from reflect.state.turn_log import open_turn_log

        parts = self._workspace.index.trouble()
        reasons = [why for each in given for why in each.block.dropped.values()]
        if left_out := reasons.count(IMPORTANT_BUT_TOO_LONG):
            parts.append(f"{count(left_out, 'important note')} did not fit (`reflect check`)")
        try:
            with open_turn_log(self._root) as log:
                waiting = len(waiting_ids(self._workspace.index, log, self._workspace.project.names, maybes=False))
            if waiting and self._workspace.store.settings.judge.backend in ("unset", "none"):
                parts.append(f"{count(waiting, 'turn waits', 'turns wait')} for /reflect")
        except (Unavailable, OSError) as error:
            parts.append(str(error))
        return f"reflect: {'; '.join(parts)}." if parts else ""

    def _keep(self, window: Window, text: str, given: list[Given], where: Event) -> list[str]:
        """The lessons are given even if this cannot be written down."""
        try:
            window.save()
            if given:
                record(self._root, text, given, where)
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


def _tell_the_tool_hook(source: Source) -> None:
    list_memories_with_triggers(str(source.index.store.root), source.index.paths_of_memories_with_triggers())
