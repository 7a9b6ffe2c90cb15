"""Works off the hooks' queue: no download, the judge under its daily cap, and at most one commit for each session."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from reflect.errors import NotFound, ReflectError
from reflect.learn import intake
from reflect.learn.coverage.kept import prepare_coverage
from reflect.learn.pipeline import Run, learn
from reflect.learn.user_turns import UserTurn
from reflect.state import queue
from reflect.state.activity import Activity
from reflect.state.turn_log import open_turn_log
from reflect.store import clock
from reflect.store.json_state import read_record, write_json
from reflect.workspace import Workspace

_LONGEST_WAIT = 12 * 3600
"""A session that was killed never ends, and what it taught is committed after this many seconds."""
_REMEMBERED_SESSIONS = 500
_QUIET = timedelta(hours=1)
"""A session that has had no turn for so long counts as finished."""


def work_off_queue(workspace: Workspace) -> list[str]:
    """Learns from what the hooks have queued, and indexes it. Returns the first few things that could not be read."""
    troubles, missing = [], None
    with queue.claim(str(workspace.root)) as records:
        # The worker is told the root by name, which says nothing of whether the person named it.
        workspace = workspace.using(named=any(record.get("named") for record in records))
        try:
            workspace.store.require_folder()
        except NotFound as error:
            missing = error  # Its lines leave the queue, or they would pile up for ever.
        if records and not missing:
            troubles = _learn(workspace, records) + _judge(workspace, records)
            _commit_if_due(workspace, records)
            for folder in _folders(records):
                workspace.using(cwd=folder).sources(unasked=True)  # Indexes them, so that the next hook need not.
                prepare_coverage(workspace.using(cwd=folder))
    return [str(missing)] if missing else troubles


def _learn(workspace: Workspace, records: Sequence[dict[str, Any]]) -> list[str]:
    queued = [path for record in records if isinstance(path := record.get("transcript"), str)]
    to_sweep = _folders([record for record in records if record.get("sweep")])
    if not queued and not to_sweep:
        return []
    projects = {workspace.using(cwd=folder).project for folder in to_sweep}
    problems = []
    for project in projects or [None]:
        if not workspace.store.exists and not any(map(os.path.exists, queued)):
            with open_turn_log(str(workspace.root)) as log:
                if not project or not any(intake.swept(log, project)):
                    continue  # A knowledge base is not made for nothing.
        run = Run(
            queued=queued,
            sweep=project is not None,
            project=project,
            episodes=workspace.keeps_episodes,
            background=True,
            defer_commit=True,
        )
        problems += learn(workspace, run).problems
    return list(dict.fromkeys(str(problem) for problem in problems if problem.severity == "error"))[:3]


def _judge(workspace: Workspace, records: Sequence[dict[str, Any]]) -> list[str]:
    """Has the finished sessions read, one page to a run, so that nobody waits long for the lock on learning."""
    due = [record for record in records if record.get("kind") == "end" or record.get("sweep")]
    if not due or not workspace.store.exists or _left_today(workspace) <= 0:
        return []
    try:
        if not (llm := workspace.llm(unasked=True)):
            return []
    except ReflectError as error:
        return [f"the judge read nothing: {error.explain()}"]
    from reflect.learn.judge.reader import Judge

    ended = {record.get(name) for record in due if record.get("kind") == "end" for name in ("session", "transcript")}

    def is_going_on(turn: UserTurn) -> bool:
        recent = turn.at is not None and abs(clock.now() - turn.at) < _QUIET
        return recent and ended.isdisjoint((turn.session, turn.file))

    for project in {workspace.using(cwd=folder).project for folder in _folders(due)}:
        while True:
            judge = Judge(llm, _left_today(workspace), pages=1, is_going_on=is_going_on)
            report = learn(workspace, Run(project=project, judge=judge, background=True, defer_commit=True))
            if report.judge_failure:
                return [report.judge_failure]
            if not report.judged or not report.unread:
                break
    return []


def _left_today(workspace: Workspace) -> int:
    midnight = clock.now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    spent = Activity(str(workspace.root)).events(["spent"], since=midnight)
    return workspace.store.settings.judge.daily_tokens - sum(event.tokens for event in spent if event.detail == "judge")


def _commit_if_due(workspace: Workspace, records: Sequence[dict[str, Any]]) -> None:
    """At a session's end, though only its first: a session that is resumed ends many times."""
    file, now = workspace.store.state_folder / "background.json", time.time()
    since, committed = now, []
    with suppress(ValueError, TypeError, KeyError):
        state = read_record(file)
        since, committed = float(state["since"] or now), list(state["committed"])
    ended = [f"{record.get('host')}/{record.get('session')}" for record in records if record.get("kind") == "end"]
    ended = [session for session in dict.fromkeys(ended) if session not in committed or session.endswith("/")]
    if due := bool(ended) or now - since > _LONGEST_WAIT:
        workspace.store.commit_pending()
    state = {"since": None if due else since, "committed": [*committed, *ended][-_REMEMBERED_SESSIONS:]}
    write_json(file, state)


def _folders(records: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(folder for record in records if isinstance(folder := record.get("cwd"), str)))
