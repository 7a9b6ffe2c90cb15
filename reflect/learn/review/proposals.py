"""What waits for the person besides turns: patterns, skills and procedures to accept, and conflicts to settle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from reflect.index.index import Index
from reflect.index.terms import terms
from reflect.learn.lessons.lessons import Lessons, chronological
from reflect.model.ids import worded_ids
from reflect.model.note import CONFLICTS_WITH, Note

_NEAREST = 20
_CONFLICT = "It contradicts a lesson that also holds."


@dataclass(frozen=True)
class Proposal:
    """A note that waits for the person, and why."""

    note: Note
    why: str
    rivals: tuple[Note, ...] = ()
    """The lessons that accepting it would supersede."""

    def to_json(self) -> dict[str, Any]:
        """The note's own JSON, with `why` and `rivals`."""
        return {**self.note.to_json(), "why": self.why, "rivals": [rival.to_json() for rival in self.rivals]}


def proposals(index: Index) -> list[Proposal]:
    """Conflicts first, then what has the most evidence."""
    found = {}
    for note in index.notes_awaiting_review():
        named = index.by_id([*note.relations.get(CONFLICTS_WITH, ()), *note.supersedes])
        rivals = tuple(rival for rival in named.values() if rival.current)
        if rivals and CONFLICTS_WITH in note.relations:
            why = _CONFLICT
        elif rivals:
            why = "You have taught this in more than one project. Accept it for all of them?"
        elif note.held_back:
            why = "It was written on a score alone, so it is not in use until you or a judge confirm it."
        elif note.status == "pending":
            why = "It is not in use until you accept it."
        else:
            why = "It is in use already. Once accepted, it can also be exported and shared."
        found[note.id] = Proposal(note, why, rivals)
    for proposal in list(found.values()):  # A conflict is one proposal, and so is a pattern with its corrections.
        for note in proposal.rivals:
            if note.held_back:
                found.pop(note.id, None)
        if proposal.note.held_back and any(name in found for name in proposal.note.supports):
            found.pop(proposal.note.id, None)
    for older, newer in conflicts(index.usable_notes("pattern")):
        found[newer.id] = Proposal(newer, _CONFLICT, (older,))
    return sorted(
        found.values(),
        key=lambda each: (not each.rivals, each.note.kind == "skill", -each.note.proof_count, each.note.id),
    )


def _sharing_words(patterns: Sequence[Note]) -> Iterator[tuple[Note, Note]]:
    """The pairs worth comparing, older first."""
    from reflect.learn.likeness.nearest import WordIndex

    words = {pattern.id: set(terms(pattern.title)) - {"use", "alway", "never"} for pattern in patterns}
    earlier, by_id = WordIndex(), {pattern.id: pattern for pattern in patterns}
    for b in sorted(patterns, key=chronological):
        for a in (by_id[key] for key in earlier.nearest(words[b.id], _NEAREST)):
            shared, fewer = words[a.id] & words[b.id], min(len(words[a.id]), len(words[b.id]))
            if a.context == b.context and len(shared) >= fewer / 3:
                yield a, b
        earlier.put(b.id, words[b.id])


def conflicts(patterns: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Patterns that hold at once in one project and cannot both be followed, as after a merge or a hand edit."""
    pairs = [(a, b) for a, b in _sharing_words(patterns) if a.project == b.project]
    if not pairs:
        return []
    from reflect.learn.likeness import opposed

    return [(a, b) for a, b in pairs if opposed(a.title, b.title)]


def offer_everywhere(lessons: Lessons) -> None:
    """A lesson that two projects have is offered for all. Until it is accepted, it supersedes nothing."""
    from reflect.learn.likeness import same_lesson

    offered = {
        source for entry in lessons.entries if entry.action == "offer" for source in entry.detail.get("patterns", ())
    }
    local = [note for note in lessons.of_kind("pattern") if note.status == "active" and note.project]
    twins: dict[str, list[Note]] = defaultdict(list)
    if len({note.project for note in local}) < 2:
        return
    for a, b in _sharing_words(local):
        statements = (lessons.meaning.statement(note.title) for note in (a, b))
        if a.project != b.project and not {a.id, b.id} & offered and same_lesson(*statements):
            twins[a.id].append(b)
            offered.add(b.id)
    for first_id, others in twins.items():
        first = lessons.notes[first_id]
        group = [first, *others]
        evidence = [correction for pattern in group for correction in lessons.supporters(pattern)]
        stems = worded_ids("p", first.title, "lesson", first.id)
        note_id, path = lessons.free_path("patterns", stems)
        guard = next((pattern.guard for pattern in group if pattern.guard), None)
        fields = {
            "id": note_id,
            "status": "pending",
            "context": first.context,
            "learned_at": lessons.change.at,
            "supersedes": [pattern.id for pattern in group],
            "derived_from": [note.id for note in evidence],
            "guard": guard and guard.to_fields(),
            "by": "reflect",
        }
        lessons.create(path, fields, first.text)
        lessons.change.record("offer", note_id, by="reflect", patterns=fields["supersedes"])
        if evidence:
            lessons.change.record_derivation(note_id, evidence)
