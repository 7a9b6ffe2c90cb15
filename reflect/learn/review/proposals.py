"""The notes that wait for the person: patterns, skills and procedures to accept, and conflicts to settle."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reflect.index.index import Index
from reflect.learn.lessons.lessons import chronological
from reflect.learn.ranking import lesson_in
from reflect.learn.review.card import ON_A_LESSON, Card, Kind, Said
from reflect.learn.review.in_force import InForce
from reflect.learn.review.skill_cards import skill_card
from reflect.learn.review.widening import is_offer, persons_guard, persons_wording
from reflect.learn.shortlist import Shortlist
from reflect.model.coverage import Coverage
from reflect.model.note import CONFLICTS_WITH, Note
from reflect.text.strings import one_line

IN_FORCE = "Agents are given it already."
_WHY: dict[Kind, str] = {
    "conflict": "It contradicts a lesson that also holds.",
    "widening": "You have taught this in more than one project. Accept it for all of them?",
    "lesson": IN_FORCE,
    "skill": "Once accepted, `reflect export` puts it into your agents' folders.",
    "candidate": "It is not in use until you accept it.",
}


@dataclass(frozen=True)
class Proposal:
    """A note that waits for the person."""

    note: Note
    kind: Kind
    rivals: tuple[Note, ...] = ()
    """The lessons that accepting it would supersede."""

    @property
    def why(self) -> str:
        if self.note.held_back and not self.rivals:
            return "It was written on a score alone, so it is not in use until you or a judge confirm it."
        return _WHY[self.kind]

    def to_json(self) -> dict[str, Any]:
        """The note's own JSON, with `why` and `rivals`."""
        return {**self.note.to_json(), "why": self.why, "rivals": [rival.to_json() for rival in self.rivals]}


def proposals(index: Index, in_force: InForce, among: Collection[str] | None = None) -> list[Proposal]:
    """Conflicts first, then what has the most evidence. With `among`, only the notes with these ids."""
    waiting = index.notes_awaiting_review(among)
    named = index.by_id(name for note in waiting for name in _rival_ids(note))
    found = {note.id: _proposal(note, named) for note in waiting}
    for proposal in list(found.values()):  # A conflict is one proposal, and so is a pattern with its corrections.
        for note in proposal.rivals:
            if note.held_back:
                found.pop(note.id, None)
        if proposal.note.held_back and any(name in found for name in proposal.note.supports):
            found.pop(proposal.note.id, None)
    for older, newer in in_force.conflicts(among):
        found[newer.id] = Proposal(newer, "conflict", (older,))
    return sorted(
        found.values(),
        key=lambda each: (not each.rivals, each.note.kind == "skill", -each.note.proof_count, each.note.id),
    )


def _rival_ids(note: Note) -> list[str]:
    return [*note.relations.get(CONFLICTS_WITH, ()), *note.supersedes]


def _proposal(note: Note, named: Mapping[str, Note]) -> Proposal:
    rivals = tuple(named[name] for name in _rival_ids(note) if name in named and named[name].current)
    if rivals:
        return Proposal(note, "widening" if is_offer(note) else "conflict", rivals)
    if note.kind == "skill":
        return Proposal(note, "skill")
    return Proposal(note, "lesson" if note.usable else "candidate")


def proposal_cards(index: Index, waiting: Sequence[Proposal], shortlist: Shortlist | None) -> Iterator[Card]:
    evidence = index.by_id(name for proposal in waiting for name in proposal.note.standing.evidence)
    for proposal in waiting:
        note = proposal.note
        card = Card(note.id, proposal.kind, note.lesson, note.project, proposal.why, said_of(note, evidence), note)
        if note.kind == "pattern":
            card = _beside_rule_files(replace(card, guard=note.guard, actions=ON_A_LESSON), note.coverage)
        elif note.kind == "correction":
            card = replace(card, text=_lesson_of_correction(note), actions=("edit",))
        elif note.kind == "skill":
            card = skill_card(card, note, shortlist)
        else:
            card = replace(card, text=note.title, body=note.body, actions=("edit", "scope"))
        if proposal.kind == "widening":
            model = persons_wording([note, *proposal.rivals], index.entries("word"))
            guard = persons_guard(note, proposal.rivals)
            yield replace(card, text=model.lesson, guard=guard, replaces=proposal.rivals, actions=("edit", "guard"))
        else:
            yield replace(card, opposes=proposal.rivals)


def _beside_rule_files(card: Card, coverage: Coverage | None) -> Card:
    if coverage and coverage.contradicted_by and card.kind == "lesson":
        why = f"{coverage.contradicted_by[0]} says the opposite, so this is held back. To keep it, change that line."
        return replace(card, kind="conflict", why=why)
    if coverage and coverage.covered_by and card.kind == "lesson":
        return replace(card, why=f"{coverage.covered_by[0]} says this already.")
    return card


def _lesson_of_correction(correction: Note) -> str:
    """Its title may be cut short."""
    return one_line(lesson_in(correction.quote))


def said_of(note: Note, evidence: Mapping[str, Note]) -> list[Said]:
    """The person's words behind a note. `evidence` holds the notes that it rests on."""
    behind = [note, *(evidence[name] for name in note.standing.evidence if name in evidence)]
    corrections = sorted((each for each in behind if each.kind == "correction"), key=chronological)
    return [Said(each.quote, each.source, each.when) for each in corrections]
