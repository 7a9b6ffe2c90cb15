"""The review's cards for suggestions."""

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.review.card import Card
from reflect.learn.review.deciding import reword_whole
from reflect.learn.review.verdict import Verdict
from reflect.learn.review.verdicts import expire
from reflect.model.note import Note
from reflect.reports.stats.gathering import open_suggestions
from reflect.reports.stats.suggestions import Suggestion
from reflect.workspace import Workspace


def suggestion_cards(workspace: Workspace) -> list[Card]:
    suggestions = open_suggestions(workspace)
    notes = workspace.index.by_id(each.id for each in suggestions)
    return [_card(each, notes[each.id]) for each in suggestions]


def _card(suggestion: Suggestion, note: Note) -> Card:
    """One with no change to make is about a path that has gone: the person rewords the lesson, or forgets it."""

    def accept(lessons: Lessons, verdict: Verdict) -> None:
        current, text = lessons.notes[note.id], (verdict.lesson or "").removesuffix(".")
        if suggestion.changes:
            lessons.update(current, {**suggestion.changes, **({} if current.accepted else {"accepted": True})})
        elif text:
            reword_whole(lessons, current, text)
        else:
            expire(lessons, current)

    return Card(
        suggestion.card_id,
        "suggestion",
        note.lesson,
        note.project,
        f"{suggestion.why} {suggestion.offer}",
        note=note,
        guard=suggestion.guard,
        actions=() if suggestion.changes else ("edit",),
        accept_label=_label(suggestion),
        accept=accept,
    )


def _label(suggestion: Suggestion) -> str:
    if suggestion.guard:
        return f"Let it {suggestion.guard.action}"
    return "Mark as important" if suggestion.changes else "Forget"
