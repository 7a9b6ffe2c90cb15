"""Answers a tool call with the guards in force: counts it, warns about it or refuses it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from reflect.errors import ReflectError
from reflect.guard.enforcing import Breach, Enforcer
from reflect.guard.live import LiveSubject
from reflect.guard.subject import Subject
from reflect.guard.tamper import disarms, tampers
from reflect.hook.journal import HookJournal
from reflect.hosts.dialects import HookEvent, can_inject, context_answer, deny_answer
from reflect.state import trust
from reflect.store import home
from reflect.store.projects.identity import Project, identify
from reflect.store.settings import Settings, load_settings

_CONTENT_SECONDS = 0.4


def answer_tool(
    event: HookEvent, root: str, named: bool, failed: Callable[[str], None], git_seconds: float | None = None
) -> dict[str, Any] | None:
    """What to print, or None to let the call through. `failed` hears of each thing that could not be done."""
    if event.call is None:
        return None
    cwd = event.cwd or os.getcwd()
    project = identify(cwd)
    subject, journal = LiveSubject(event.call, cwd, project, git_seconds), HookJournal(event, project.root)
    if event.kind == "after_tool":
        return _after(event, subject, journal, root, failed)
    breaches = []
    if event.call.command or event.call.writes:
        enforcer = enforcer_for(event, root, named, subject.places(), failed)
        roots, own_home = [mount.root for mount in enforcer.mounts], os.path.realpath(home.reflect_home())
        if reason := tampers(subject, roots, own_home) or disarms(subject, enforcer, own_home):
            return deny_answer(event, f"Nothing in this call ran. {reason} Ask the user to do it themselves.")
        breaches = enforcer.breaches(subject, journal, failed, _CONTENT_SECONDS)
    if not any(breach.rule.action == "block" for breach in breaches):
        with _reporting(failed):
            journal.record_call(subject)
    return _answer_breaches(event, breaches, root, project.name, failed) if breaches else None


def enforcer_for(
    event: HookEvent, root: str, named: bool, places: Sequence[Project], failed: Callable[[str], None]
) -> Enforcer:
    """The guards in force for this event's agent. `places` starts with the session's own project."""
    cwd, settings = event.cwd or os.getcwd(), _settings(root, failed)
    return Enforcer(lambda place: trust.mounts(root, named, place, settings, cwd), places, (event.host, settings.agent))


def _after(
    event: HookEvent, subject: Subject, journal: HookJournal, root: str, failed: Callable[[str], None]
) -> dict[str, Any] | None:
    """Notes how the call ended, and gives the warning that the host would not take before it."""
    if not (subject.call.command or subject.call.writes):
        return None
    with _reporting(failed):
        if not journal.has_call(subject.call):
            journal.record_call(subject)
        journal.record_end(subject, event.outcome)
    if not _warns_late(event):
        return None
    from reflect.hook.tool_tally import Tally

    warning = Tally(root, event, subject.checkouts.own.name, failed).take_waiting_warning()
    return context_answer(event, warning)


def _answer_breaches(
    event: HookEvent, breaches: Sequence[Breach], root: str, project: str, failed: Callable[[str], None]
) -> dict[str, Any] | None:
    """Counts the breaches, and refuses or warns at the moment that the host allows."""
    from reflect.guard.messages import refusal, warning
    from reflect.hook.tool_tally import Tally

    tally = Tally(root, event, project, failed)
    watched, warned, blocked = (
        [breach for breach in breaches if breach.rule.action == action] for action in ("watch", "warn", "block")
    )
    if blocked:
        tally.count(blocked=blocked, watched=[*warned, *watched])
        return deny_answer(event, refusal(blocked))
    if not can_inject(event) and not _warns_late(event):
        watched, warned = [*warned, *watched], []
    fresh = tally.count(warned=warned, watched=watched)
    if not (warned := [breach for breach in warned if breach in fresh]):
        return None
    if _warns_late(event):
        tally.keep_warning(warning(warned))
        return None
    return context_answer(event, warning(warned))


@contextmanager
def _reporting(failed: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        failed(f"a call was left out of its session's journal: {error}")


def _warns_late(event: HookEvent) -> bool:
    """Whether the host takes text for the agent only after a call."""
    return not can_inject(event._replace(kind="before_tool")) and can_inject(event._replace(kind="after_tool"))


def _settings(root: str, failed: Callable[[str], None]) -> Settings:
    """A typo in the settings must not switch the guards off."""
    try:
        return load_settings(root)
    except ReflectError as error:
        failed(str(error))
        return Settings()
