"""The events of a session: those that get context, and those that only point to its transcript."""

import os
import time
from typing import Any

from reflect.hook.run import Run
from reflect.hosts import health
from reflect.hosts.dialects import (
    HookEvent,
    can_inject,
    compacted_unannounced,
    context_answer,
    shows_notices,
    takes_start_context,
)
from reflect.inject.window import Window, unlearned_since
from reflect.model.call import skills_called
from reflect.state import journals, queue, sightings, trust, watcher_client
from reflect.store import home, kb_folders
from reflect.store.settings import load_settings

_SWEEP_SECONDS = 1800
_WATCHER_SHARE = 0.6
"""Of the time that is left. The rest is for answering without it."""


def answer_session(run: Run, event: HookEvent, root: str, named: bool) -> dict[str, Any] | None:
    """What to print for any event but a tool call, or None."""
    try:
        sightings.record_session(event.session, event.cwd or "")
        _keep_journal(event)
    except OSError as error:
        run.swallow(error)
    if event.kind in ("start", "subagent", "prompt"):
        return _with_context(run, event, root, named)
    # Where the host names no transcript, it has to be looked for.
    _hand_over(event, root, named, transcript=event.transcript, sweep=not event.transcript)
    if event.kind == "compact":
        Window(root, event.host, event.session, event.agent).reopen()
    return None


def _keep_journal(event: HookEvent) -> None:
    """Guards need to know whether they have seen the whole session, and where its turns begin."""
    if event.kind == "start" and event.source in ("startup", "clear"):
        journals.append(event.host, event.session, ["start"])
        journals.remove_old()
    elif event.kind == "prompt":
        journals.append(event.host, event.session, ["turn", skills_called(event.prompt)])


def _with_context(run: Run, event: HookEvent, root: str, named: bool) -> dict[str, Any] | None:
    settings = load_settings(root)
    if settings.watch:  # First, since it is the cure for a hook that runs out of time.
        watcher_client.start(root)
    starting = event.kind == "start"
    try:
        starting = _open_window(event, root)
    except OSError as error:
        run.swallow(error)
    passes_on = starting and event.kind != "subagent" and can_inject(event) and not shows_notices(event)
    trouble = health.notice() if passes_on else None
    answer = _inject(run, event, root, named, settings.agent, trouble) if can_inject(event) else {}
    if event.kind == "start" and _sweep_is_due(root, event.cwd or ""):
        _hand_over(event, root, named, sweep=True)
    for fault in answer.get("faults", ()):
        run.failed(fault)
    if trouble and "text" not in answer:
        from reflect.inject.block import for_the_person

        answer["text"] = for_the_person(trouble)
    return context_answer(event, answer.get("text", ""), answer.get("notice", ""))


def _open_window(event: HookEvent, root: str) -> bool:
    """Returns whether the start's lessons are owed. They stay so until some event has given them."""
    window = Window(root, event.host, event.session, event.agent)
    known = window.offset
    if event.kind == "prompt":
        compacted, window.offset = compacted_unannounced(event, known)
        fresh = compacted or (not window.exists and not takes_start_context(event.host))
    else:
        # Where the compaction itself was announced, a tool call may have been given its lessons since.
        fresh = not window.exists or event.source == "clear" or (event.source == "compact" and not window.owed)
    if fresh:
        window.reopen(behind=unlearned_since(root, event.session))
    elif window.offset != known:
        window.save()
    return window.owed


def _inject(run: Run, event: HookEvent, root: str, named: bool, agent: str, trouble: str | None) -> dict[str, Any]:
    """Asks the watcher, and without an answer does the work here, by keywords alone."""
    moment = {"kind": event.kind, "host": event.host, "session": event.session, "subagent": event.agent}
    arguments: dict[str, Any] = {**moment, "prompt": event.prompt[:20_000], "agent": agent, "trouble": trouble}
    patience = run.seconds_left * _WATCHER_SHARE
    request = {**arguments, "cwd": event.cwd, "named": named, "until": time.time() + patience}
    if answer := watcher_client.ask(root, "inject", request, patience):
        return answer
    if root == home.personal_root() and not os.path.isdir(root) and not _others_apply(event, root):
        return {}
    run.when_late = lambda: _hand_over(event, root, named, kind="index")
    try:
        from reflect.hook.without_watcher import inject

        answer = inject(root, event.cwd or "", named, arguments)
    except Exception as error:  # noqa: BLE001 - a front door: recorded, and the worker mends what it can.
        run.swallow(error)
        answer = {"unindexed": True}
    if answer.get("unindexed"):
        run.when_late()
    run.when_late = lambda: None
    return answer


def _others_apply(event: HookEvent, root: str) -> bool:
    """Whether a project's or a team's knowledge base has a say in this folder."""
    from reflect.store.projects.identity import identify

    cwd = event.cwd or ""
    return len(trust.mounts(root, False, identify(cwd), load_settings(root), cwd)) > 1


def _hand_over(event: HookEvent, root: str, named: bool, **job: object) -> None:
    """Queues a job, and starts a worker for it."""
    origin = {"host": event.host, "session": event.session, "kind": event.kind, "cwd": event.cwd}
    queue.enqueue({"kb": root, "named": named, **origin, "at": round(time.time(), 3), **job})
    watcher_client.detach("work", root)


def _sweep_is_due(root: str, cwd: str) -> bool:
    """Says yes at most once in `_SWEEP_SECONDS` for each folder."""
    folder = os.path.join(kb_folders.state_folder(root), "sweeps")
    mark = os.path.join(folder, home.kb_key(cwd))
    if os.path.exists(mark) and abs(time.time() - os.path.getmtime(mark)) < _SWEEP_SECONDS:
        return False
    try:
        home.make_private(folder)
        with open(mark, "wb"):
            return True
    except OSError:
        return False  # Opening the window met the same failure, and reported it.
