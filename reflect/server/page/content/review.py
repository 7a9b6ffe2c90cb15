"""Everything that waits for the person as one queue, and what they need to decide each item."""

from typing import Any

from reflect.api.guards import Guards
from reflect.errors import NotFound
from reflect.model.guard import Guard
from reflect.reports.stats.suggestions import Suggestion
from reflect.server.access import CallerView
from reflect.server.page.content.notes import shortened

_NEAREST = 200


def queue(view: CallerView, limit: int) -> dict[str, Any]:
    """Proposals, then suggestions, then turns. Suggestions rest on everybody's sessions, so they are an admin's."""
    proposals, turns = view.proposals(), view.pending(None)
    proposed = {proposal.note.id for proposal in proposals}
    suggestions = [each for each in _suggestions(view) if each.id not in proposed]
    words = {turn["id"]: turn["text"] for turn in turns}
    items = [
        *({**each.to_json(), "item": "proposal", "key": each.note.id} for each in proposals),
        *({**each.to_json(), "item": "suggestion", "key": _key(each)} for each in suggestions),
        *({**turn, "item": "turn", "key": turn["id"], "repeats": words.get(turn["repeat_of"])} for turn in turns),
    ]
    return {"items": items[:limit], "total": len(items)}


def details(view: CallerView, key: str) -> dict[str, Any]:
    """An item's wording as a lesson, its guard's replay, and the patterns that it could join, nearest first."""
    from reflect.learn.ranking import lesson_in

    if turn := next((turn for turn in view.pending(None) if turn["id"] == key), None):
        wording = turn["lesson"] or lesson_in(turn["text"])
        merge_into = _nearest(view, key, wording, turn["project"])
        return {"wording": wording, "replay": _replay(view, key, None), "merge_into": merge_into, "evidence": []}
    suggestion = _suggestion(view, key) if key.startswith("suggestion ") else None
    note = view.get(suggestion.id if suggestion else key)
    guard = suggestion.guard if suggestion else note.guard
    mergeable = note.kind == "pattern" and not suggestion
    return {
        "wording": note.title,
        "body": note.body,
        "replay": guard and _replay(view, note.id, guard),
        "merge_into": _nearest(view, note.id, note.title, note.project) if mergeable else [],
        "evidence": view.why(note.id)["evidence"],
    }


def decide_suggestion(view: CallerView, key: str, *, take: bool, dry_run: bool) -> dict[str, Any]:
    """Makes the suggested change, or turns it down until there is a new reason for it."""
    view.whole_workspace("decide a suggestion")  # Refused before the key is looked for.
    suggestion = _suggestion(view, key)
    if take:
        return view.take_suggestion(suggestion, dry_run=dry_run).to_json()
    view.dismiss_suggestion(suggestion, dry_run=dry_run)
    return {"paths": [], "diff": "", "dry_run": dry_run}


def _guards(view: CallerView) -> Guards:
    return Guards(view.whole_workspace("see what the guards did"))


def _key(suggestion: Suggestion) -> str:
    return f"suggestion {suggestion.id} {suggestion.key}"


def _suggestions(view: CallerView) -> list[Suggestion]:
    return _guards(view).suggestions() if view.caller.sees_all else []


def _suggestion(view: CallerView, key: str) -> Suggestion:
    if found := next((each for each in _suggestions(view) if _key(each) == key), None):
        return found
    raise NotFound("that suggestion is no longer open")


def _replay(view: CallerView, id: str, guard: Guard | None) -> dict[str, Any] | None:
    """Of a pattern's guard, or of the one that a turn would get. It shows everybody's calls."""
    if not view.caller.sees_all:
        return None
    trial = (_guards(view).trials({id: guard}) if guard else _guards(view).trials({}, [id])).get(id)
    return shortened(trial.to_json()) if trial else None


def _nearest(view: CallerView, id: str, wording: str, project: str | None) -> list[dict[str, str]]:
    from reflect.learn.likeness import Statement, similarity

    others = [note for note in view.notes("pattern") if note.usable and note.id != id]
    statement, others = Statement(wording), [note for note in others if note.project in (project, None)]
    others.sort(key=lambda note: -similarity(statement, Statement(note.title)))
    return [{"id": note.id, "title": note.title} for note in others[:_NEAREST]]
