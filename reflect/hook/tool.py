"""Answers a tool call: the guards count it, warn about it or refuse it, and the lessons that it needs are given."""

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
from reflect.hook.reminders import Reminders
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
    reminders = Reminders(event, root, failed)
    if event.kind == "after_tool":
        warning = _after(event, subject, journal, root, failed)
        put_off = reminders.after(lambda: enforcer_for(event, root, named, subject.places(), failed))
        return context_answer(event, f"{warning}\n{put_off}".strip())
    breaches, acts = [], event.call.command or event.call.writes
    enforcer = enforcer_for(event, root, named, subject.places(), failed) if acts or event.reads else None
    if enforcer and acts:
        roots, own_home = [mount.root for mount in enforcer.mounts], os.path.realpath(home.reflect_home())
        if reason := tampers(subject, roots, own_home) or disarms(subject, enforcer, own_home):
            return deny_answer(event, f"Nothing in this call ran. {reason} Ask the user to do it themselves.")
        breaches = enforcer.breaches(subject, journal, failed, _CONTENT_SECONDS)
    if any(breach.rule.action == "block" for breach in breaches):
        return deny_answer(event, _tell_breaches(event, breaches, root, project.name, failed))
    with _reporting(failed):
        journal.record_call(subject)
    warning = _tell_breaches(event, breaches, root, project.name, failed) if breaches else ""
    is_told = can_inject(event) or _warns_late(event)
    warned = [breach.rule.id for breach in breaches if breach.rule.action == "warn" and is_told]
    reminder = reminders.before(enforcer, subject, journal, warned) if enforcer else ""
    return context_answer(event, f"{warning}\n{reminder}".strip())


def enforcer_for(
    event: HookEvent, root: str, named: bool, places: Sequence[Project], failed: Callable[[str], None]
) -> Enforcer:
    """The guards in force for this event's agent. `places` starts with the session's own project."""
    cwd, settings = event.cwd or os.getcwd(), _settings(root, failed)
    return Enforcer(lambda place: trust.mounts(root, named, place, settings, cwd), places, (event.host, settings.agent))


def _after(event: HookEvent, subject: Subject, journal: HookJournal, root: str, failed: Callable[[str], None]) -> str:
    """Notes how the call ended, and returns the warning that the host would not take before it."""
    if not (subject.call.command or subject.call.writes):
        return ""
    with _reporting(failed):
        if not journal.has_call(subject.call):
            journal.record_call(subject)
        journal.record_end(subject, event.outcome)
    if not _warns_late(event):
        return ""
    from reflect.hook.tool_tally import Tally

    return Tally(root, event, subject.checkouts.own.name, failed).take_waiting_warning()


def _tell_breaches(
    event: HookEvent, breaches: Sequence[Breach], root: str, project: str, failed: Callable[[str], None]
) -> str:
    """Counts the breaches, and returns the refusal, or the warning if the host takes that now."""
    from reflect.guard.messages import refusal, warning
    from reflect.hook.tool_tally import Tally

    tally = Tally(root, event, project, failed)
    watched, warned, blocked = (
        [breach for breach in breaches if breach.rule.action == action] for action in ("watch", "warn", "block")
    )
    if blocked:
        tally.count(blocked=blocked, watched=[*warned, *watched])
        return refusal(blocked)
    if not can_inject(event) and not _warns_late(event):
        watched, warned = [*warned, *watched], []
    fresh = tally.count(warned=warned, watched=watched)
    if not (warned := [breach for breach in warned if breach in fresh]):
        return ""
    if _warns_late(event):
        tally.keep_warning(warning(warned))
        return ""
    return warning(warned)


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
