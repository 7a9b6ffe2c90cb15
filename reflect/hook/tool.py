"""Answers a tool call with the guards in force: counts it, warns about it or refuses it."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from reflect.errors import ReflectError
from reflect.guard.enforcing import Breach, Enforcer
from reflect.guard.live import FinishedSubject, LiveSubject
from reflect.guard.tamper import disarms, tampers
from reflect.hosts.dialects import Event, can_inject, context_answer, deny_answer
from reflect.state import trust
from reflect.store import home
from reflect.store.projects.identity import identify
from reflect.store.settings import Settings, load_settings

_CONTENT_SECONDS = 0.4


def answer_tool(event: Event, root: str, named: bool, failed: Callable[[str], None]) -> dict[str, Any] | None:
    """What to print, or None to let the call through. `failed` hears of each thing that could not be done."""
    call, finished = event.call, event.kind == "after_tool"
    if call is None or not (call.command or call.writes) or (finished and not _warns_late(event)):
        return None
    cwd = event.cwd or os.getcwd()
    project, settings = identify(cwd), _settings(root, failed)
    enforcer = Enforcer(trust.mounts(root, named, project, settings, cwd), project, (event.host, settings.agent))
    subject = (FinishedSubject if finished else LiveSubject)(call, cwd, project.root)
    if not finished:
        roots, own_home = [mount.root for mount in enforcer.mounts], os.path.realpath(home.reflect_home())
        if reason := tampers(subject, roots, own_home) or disarms(subject, enforcer, own_home):
            return deny_answer(event, f"Nothing in this call ran. {reason} Ask the user to do it themselves.")
    breaches = enforcer.breaches(subject, failed, _CONTENT_SECONDS)
    return _answer_breaches(event, breaches, root, project.name, failed) if breaches else None


def _answer_breaches(
    event: Event, breaches: Sequence[Breach], root: str, project: str, failed: Callable[[str], None]
) -> dict[str, Any] | None:
    """Counts the breaches, and refuses or warns at the moment that the host allows."""
    from reflect.guard.messages import refusal, warning
    from reflect.hook.tool_tally import Tally

    tally = Tally(root, event, project, failed)
    watched, warned, blocked = (
        [breach for breach in breaches if breach.rule.action == action] for action in ("watch", "warn", "block")
    )
    if event.kind == "after_tool":
        # The file holds the new text by now, so only the look before the call could tell whether it was added.
        warned = [breach for breach in warned if not breach.rule.guard.content or tally.was_due(breach)]
        watched = []
    elif blocked:
        tally.count(blocked=blocked, watched=[*warned, *watched])
        return deny_answer(event, refusal(blocked))
    elif _warns_late(event):
        tally.count(watched=watched, due=warned)
        return None
    elif not can_inject(event):
        watched, warned = [*warned, *watched], []
    fresh = tally.count(warned=warned, watched=watched)
    warned = [breach for breach in warned if breach in fresh]
    return context_answer(event, warning(warned)) if warned else None


def _warns_late(event: Event) -> bool:
    """Whether the host takes text for the agent only after a call."""
    return not can_inject(event._replace(kind="before_tool")) and can_inject(event._replace(kind="after_tool"))


def _settings(root: str, failed: Callable[[str], None]) -> Settings:
    """A typo in the settings must not switch the guards off."""
    try:
        return load_settings(root)
    except ReflectError as error:
        failed(str(error))
        return Settings()
