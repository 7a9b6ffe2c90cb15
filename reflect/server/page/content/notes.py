"""Lists of notes, and one note with its evidence and outcomes."""

from typing import Any

from reflect.api.guards import Guards
from reflect.errors import NotFound
from reflect.reports.sessions import KINDS, SessionActivity, card, sessions_of
from reflect.reports.stats import outcomes as stats
from reflect.server.access import CallerView
from reflect.state.activity import Activity
from reflect.state.turn_log import open_turn_log
from reflect.workspace import Workspace

_MOST_MATCHES = 20


def stamps(view: CallerView) -> dict[str, str]:
    """Each changes when something that the caller can see has changed."""
    if not view.caller.sees_all:
        return {"files": view.stamp(), "activity": ""}
    root = str(view.whole_workspace("see the sessions").root)
    with open_turn_log(root) as log:
        turns = log.database.execute("SELECT max(rowid) FROM said").fetchone()[0]
    return {"files": view.stamp(), "activity": f"{SessionActivity(root).stamp()} {turns}"}


def browse(view: CallerView, **options: Any) -> dict[str, Any]:
    """A page of the notes that pass a search's filters, as cards."""
    notes, total = view.browse(**options)
    return {"notes": [card(note) for note in notes], "total": total}


def note(view: CallerView, id: str) -> dict[str, Any]:
    """`why`, with the text and the guards of its chain. One that is not `own` is a project's or a team's."""
    try:
        found = view.get(id)
    except NotFound:
        gone = view.present_or_deleted(id)
        return {"note": gone.to_json(), "body": gone.body, "deleted": True}
    why = view.why(id)
    del why["history"], why["ledger"]
    patterns = [view.get(each["id"]) for each in (*why["evidence"], *why["derived"]) if each.get("kind") == "pattern"]
    return {
        **why,
        "body": found.body,
        "quote": found.quote if found.kind == "correction" else None,
        "guarded": [card(each) for each in (found, *patterns) if each.guard],
        "own": view.holds(found.id),
    }


def trace(view: CallerView, id: str) -> dict[str, Any]:
    """With the title of each note that it names."""
    found = view.trace(id)
    return {**found, "titles": view.titles([*(result["id"] for result in found["results"]), *found.get("dropped", ())])}


def outcomes(workspace: Workspace, id: str) -> dict[str, Any]:
    """The sessions that met a note and, for a pattern, whether it worked and what its guard catches."""
    found = workspace.get(id)
    events = Activity(str(workspace.root)).events(note=found.id)
    met = sessions_of([event for event in events if event.kind in KINDS])
    if found.kind != "pattern":
        return {"sessions": met, "stats": None, "replay": None}
    index = next(source.index for source in workspace.sources() if source.index.by_id([found.id]))
    trials = list(Guards(workspace).trials({found.id: found.guard}).values()) if found.guard else []
    row = stats.outcomes(stats.lessons(index, [found]), trials, events)[0]
    return {"sessions": met, "stats": row, "replay": shortened(trials[0].to_json()) if trials else None}


def shortened(replay: dict[str, Any]) -> dict[str, Any]:
    """With only its latest matches. Its summary still counts them all."""
    return {**replay, "matches": replay["matches"][-_MOST_MATCHES:]}
