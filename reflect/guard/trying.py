"""What the guards would do about a call here, for `guard test`. Nothing is run, counted or recorded."""

from collections.abc import Callable
from typing import Any

from reflect.guard.enforcing import Breach, Enforcer
from reflect.guard.evaluate import Session
from reflect.guard.facts import Facts, checkouts_changed, steps_of
from reflect.guard.in_workspace import enforcer_of, left_out
from reflect.guard.live import LiveSubject
from reflect.guard.sentence import what_is_missing
from reflect.guard.subject import Subject
from reflect.model.call import ToolCall
from reflect.store.projects.identity import switched_off
from reflect.workspace import Workspace


def try_call(workspace: Workspace, call: ToolCall, *, finish: bool) -> dict[str, Any]:
    """As the first call of a new session. With `finish`, it is the end of the turn after that call which is tried."""
    subject, problems = LiveSubject(call, workspace.cwd, workspace.project), [*left_out(workspace)]
    enforcer = enforcer_of(workspace, subject.places())
    breaches = [] if switched_off(workspace.cwd) else _breaches(enforcer, subject, problems.append, finish=finish)
    action = breaches[0].rule.action if breaches else None
    return {"action": action, "matches": list(map(_row, breaches)), "problems": problems}


def _breaches(enforcer: Enforcer, subject: Subject, failed: Callable[[str], None], *, finish: bool) -> list[Breach]:
    session = Session()
    session.facts = Facts(from_the_start=True)
    if not finish:
        return enforcer.breaches(subject, session, failed)
    session.facts.add(steps_of(subject))
    changed = checkouts_changed(session.facts, subject.checkouts)
    return enforcer.finish_breaches(changed, subject.checkouts, session, failed)


def _row(breach: Breach) -> dict[str, Any]:
    rule = breach.rule
    found = {"matched": breach.matched, "because": breach.because, "missing": what_is_missing(rule.guard)}
    return {"id": rule.id, "title": rule.title, "action": rule.action, **found, "instead": rule.guard.instead}
