"""The overview and the sessions."""

from typing import Any

from reflect.api.guards import Guards
from reflect.learn.review.proposals import proposals
from reflect.learn.shortlist import waiting_ids
from reflect.reports import sessions as evaluated
from reflect.reports.sessions import SessionActivity
from reflect.reports.stats.cost import token_cost
from reflect.state.activity import Activity
from reflect.state.turn_log import open_turn_log
from reflect.store import clock
from reflect.workspace import Workspace

_LESSONS = 6


def waiting(workspace: Workspace) -> dict[str, int]:
    """How many items of each sort the review has."""
    proposed = {proposal.note.id for proposal in proposals(workspace.readable())}
    with open_turn_log(str(workspace.root)) as log:
        turns = len(waiting_ids(workspace.readable(), log))
    suggestions = sum(each.id not in proposed for each in Guards(workspace).suggestions())
    return {"proposals": len(proposed), "suggestions": suggestions, "turns": turns}


def cost(workspace: Workspace) -> dict[str, Any]:
    """The tokens spent on each of the last days."""
    return token_cost(Activity(str(workspace.root)), clock.now())


def lessons(workspace: Workspace) -> dict[str, Any]:
    """Repeated corrections by week, and the lessons that most need a look."""
    guards = Guards(workspace)
    return {"weeks": guards.weekly(), "lessons": guards.stats()[:_LESSONS]}


def sessions(workspace: Workspace, limit: int, offset: int) -> dict[str, Any]:
    """A page of this machine's sessions, latest first."""
    with open_turn_log(str(workspace.root)) as log:
        return evaluated.sessions(SessionActivity(str(workspace.root)), log, limit, offset)


def session(workspace: Workspace, id: str) -> dict[str, Any]:
    """What one session was given, and what it taught."""
    indexes = [source.index for source in workspace.sources()]
    with open_turn_log(str(workspace.root)) as log:
        return evaluated.session(id, Activity(str(workspace.root)), log, indexes)
