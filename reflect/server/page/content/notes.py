"""Lists of notes, and one note with its evidence and outcomes."""

from typing import Any, Literal

from reflect.api.guards import Guards
from reflect.api.knowledge_base import KnowledgeBase
from reflect.model.note import digest
from reflect.reports.sessions import KINDS, SessionActivity, card, sessions_of
from reflect.reports.stats import outcomes as stats
from reflect.server.access import CallerView
from reflect.state.activity import Activity
from reflect.state.turn_log import open_turn_log

Clock = Literal["occurred", "learned"]
_ORDER = {"occurred": "coalesce(n.occurred, n.learned)", "learned": "n.learned"}
_MOST_MATCHES = 20


def stamps(view: CallerView) -> dict[str, str]:
    """Each changes when something that the caller can see has changed."""
    catalogue = view.readable().catalogue
    if not view.caller.sees_all:
        where, values = view.visibility.condition()
        rows = catalogue.rows(f"SELECT n.content, n.status, n.standing FROM notes n WHERE {where}", *values)
        return {"files": digest(repr(rows)), "activity": ""}
    with open_turn_log(str(view.root)) as log:
        turns = log.database.execute("SELECT max(rowid) FROM said").fetchone()[0]
    events = SessionActivity(str(view.root)).stamp()
    return {"files": str(catalogue.meta().get("generation")), "activity": f"{events} {turns}"}


def browse(view: CallerView, clock: Clock, limit: int, offset: int, **filters: Any) -> dict[str, Any]:
    """A page of the notes that pass a search's filters, latest first by one of the two clocks."""
    view.readable()
    where, values = view.scope(**filters).sql()
    passes = f"EXISTS (SELECT 1 FROM passages p WHERE p.note = n.key AND {where})"
    notes, total = view.select(passes, values, _ORDER[clock], limit, offset)
    return {"notes": [card(note) for note in notes], "total": total}


def projects(view: CallerView) -> list[str]:
    """The names of the projects that the caller's notes belong to."""
    catalogue, (visible, values) = view.readable().catalogue, view.visible_where()
    return catalogue.column(
        f"SELECT DISTINCT n.project FROM notes n WHERE n.project NOT NULL AND {visible} ORDER BY 1", *values
    )


def note(view: CallerView, id: str) -> dict[str, Any]:
    """`why`, with the text and the guards of its chain. One that is not `own` is a project's or a team's."""
    found, why = view.get(id), view.why(id)
    del why["history"], why["ledger"]
    patterns = [view.get(each["id"]) for each in (*why["evidence"], *why["derived"]) if each.get("kind") == "pattern"]
    return {
        **why,
        "body": found.body,
        "quote": found.quote if found.kind == "correction" else None,
        "guarded": [card(each) for each in (found, *patterns) if each.guard],
        "own": bool(view.index.by_id([found.id])),
    }


def outcomes(kb: KnowledgeBase, id: str) -> dict[str, Any]:
    """The sessions that met a note and, for a pattern, whether it worked and what its guard catches."""
    found = kb.get(id)
    events = Activity(str(kb.root)).events(note=found.id)
    met = sessions_of([event for event in events if event.kind in KINDS])
    if found.kind != "pattern":
        return {"sessions": met, "stats": None, "replay": None}
    index = next(source.index for source in kb.sources() if source.index.by_id([found.id]))
    trials = list(Guards(kb).trials({found.id: found.guard}).values()) if found.guard else []
    row = stats.outcomes(stats.lessons(index, [found]), trials, events)[0]
    return {"sessions": met, "stats": row, "replay": shortened(trials[0].to_json()) if trials else None}


def shortened(replay: dict[str, Any]) -> dict[str, Any]:
    """With only its latest matches. Its summary still counts them all."""
    return {**replay, "matches": replay["matches"][-_MOST_MATCHES:]}
