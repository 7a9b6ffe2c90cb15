"""The overview and the sessions."""

import os
from pathlib import Path
from typing import Any

from reflect.api.guards import Guards
from reflect.hosts.wiring import HOSTS, inspect
from reflect.reports import sessions as evaluated
from reflect.reports.doctor.doctor import doctor
from reflect.reports.doctor.finding import Finding
from reflect.reports.sessions import SessionActivity
from reflect.reports.stats.cost import token_cost
from reflect.state.activity import Activity
from reflect.state.turn_log import open_turn_log
from reflect.store import clock
from reflect.workspace import Workspace

_LESSONS = 6


def health(workspace: Workspace) -> list[dict[str, Any]]:
    """What `doctor` finds. With hooks in no host no lesson reaches an agent, so here that is a warning."""
    findings = doctor(workspace)
    folder = Path(workspace.project.root) if os.path.isdir(workspace.project.root) else None
    if not any(inspect(host, folder).scopes for host in HOSTS):
        message = "hooks not installed, so your agents are given no lessons"
        findings.insert(0, Finding("hooks", "warning", message, "Run `reflect install`."))
    return [vars(finding) for finding in findings]


def cost(workspace: Workspace) -> dict[str, Any]:
    """The tokens spent on each of the last days."""
    return token_cost(Activity(str(workspace.root)), clock.now())


def lessons(workspace: Workspace) -> dict[str, Any]:
    """Repeated corrections by week, and the lessons in force that most need a look or were said most often."""
    guards, index = Guards(workspace), workspace.readable()
    patterns = [row for row in guards.stats() if row["status"] in ("active", "stale")]
    patterns.sort(key=lambda row: (-row["repeated"], -row["broken"], -row["said"]))
    alone = [note for note in index.usable_notes("correction") if not note.supports]
    rows = [*patterns, *({"id": note.id, "title": note.title} for note in (*alone, *index.preferences()))]
    return {"weeks": guards.weekly(), "lessons": rows[:_LESSONS], "in_force": len(rows)}


def sessions(workspace: Workspace, limit: int, offset: int) -> dict[str, Any]:
    """A page of this machine's sessions, latest first."""
    with open_turn_log(str(workspace.root)) as log:
        return evaluated.sessions(SessionActivity(str(workspace.root)), log, limit, offset)


def session(workspace: Workspace, id: str) -> dict[str, Any]:
    """What one session was given, and what it taught."""
    indexes = [source.index for source in workspace.sources()]
    with open_turn_log(str(workspace.root)) as log:
        return evaluated.session(id, Activity(str(workspace.root)), log, indexes)
