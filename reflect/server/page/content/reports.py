"""The overview and the sessions."""

from typing import Any

from reflect.api.guards import Guards
from reflect.api.knowledge_base import KnowledgeBase
from reflect.learn.review.shortlist import waiting_ids
from reflect.reports import sessions as evaluated
from reflect.reports.sessions import SessionActivity
from reflect.reports.stats.cost import token_cost
from reflect.state.activity import Activity
from reflect.state.turn_log import open_turn_log
from reflect.store import clock

_LESSONS = 6


def waiting(kb: KnowledgeBase) -> dict[str, int]:
    """How many items of each sort the review has."""
    proposed = {proposal.note.id for proposal in kb.proposals()}
    with open_turn_log(str(kb.root)) as log:
        turns = len(waiting_ids(kb.readable(), log))
    suggestions = sum(each.id not in proposed for each in Guards(kb).suggestions())
    return {"proposals": len(proposed), "suggestions": suggestions, "turns": turns}


def cost(kb: KnowledgeBase) -> dict[str, Any]:
    """The tokens spent on each of the last days."""
    return token_cost(Activity(str(kb.root)), clock.now())


def lessons(kb: KnowledgeBase) -> dict[str, Any]:
    """Repeated corrections by week, and the lessons that most need a look."""
    guards = Guards(kb)
    return {"weeks": guards.weekly(), "lessons": guards.stats()[:_LESSONS]}


def sessions(kb: KnowledgeBase, limit: int, offset: int) -> dict[str, Any]:
    """A page of this machine's sessions, latest first."""
    with open_turn_log(str(kb.root)) as log:
        return evaluated.sessions(SessionActivity(str(kb.root)), log, limit, offset)


def session(kb: KnowledgeBase, id: str) -> dict[str, Any]:
    """What one session was given, and what it taught."""
    indexes = [source.index for source in kb.sources()]
    with open_turn_log(str(kb.root)) as log:
        return evaluated.session(id, Activity(str(kb.root)), log, indexes)
