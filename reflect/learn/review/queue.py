"""The one queue of cards, for the terminal, the page and `review --list`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reflect.index.index import Index
from reflect.learn.review.candidate_cards import CandidateCards
from reflect.learn.review.card import Card
from reflect.learn.review.in_force import InForce
from reflect.learn.review.order import in_order
from reflect.learn.review.proposals import proposal_cards, proposals
from reflect.learn.review.skill_cards import without_old_skills, without_skills_jobs
from reflect.learn.settled import Settled
from reflect.learn.shortlist import Shortlist
from reflect.model.note import Note
from reflect.state.turn_log import open_turn_log


@dataclass(frozen=True)
class Queue:
    """What waits at one moment. Make a new one after a change."""

    index: Index
    """In line with the files, and with only what the reader may see."""
    more: Mapping[str, Callable[[], Iterable[Card]]] = field(default_factory=dict)
    """The kinds that the packages above this one make, by how their ids start."""
    is_own: Callable[[str], bool] = lambda session: True
    """Whether the reader may see a session's turns."""
    with_coverage: Callable[[Sequence[Note]], list[Note]] = list
    """Adds what the rule files say of each lesson."""

    @cached_property
    def in_force(self) -> InForce:
        return InForce(self.index)

    def cards(self) -> list[Card]:
        """All of them, in order. `complete` those that are to be shown."""
        notes = self._note_cards()
        proposed = {card.id for card in notes}
        others = [card for card in self._others(self.more) if not card.note or card.note.id not in proposed]
        with open_turn_log(str(self.index.store.root)) as log:
            candidates = CandidateCards(self.index, log, self.is_own).all()
        return in_order(
            without_old_skills([*notes, *others]), without_skills_jobs(candidates, self.index.notes("skill"))
        )

    def by_id(self, ids: Sequence[str]) -> dict[str, Card]:
        """Those of these cards that still wait, complete."""
        notes = self.index.by_id(ids)
        found = self._note_cards(notes) if notes else []
        if rest := [name for name in ids if name not in notes]:
            found += self._others(start for start in self.more if any(name.startswith(start) for name in rest))
            with open_turn_log(str(self.index.store.root)) as log:
                found += CandidateCards(self.index, log, self.is_own).by_id(rest)
        return {card.id: self.complete(card) for card in found if card.id in ids}

    def complete(self, card: Card) -> Card:
        """With its opposites, which take too long to look for on every card."""
        return replace(card, opposes=self.opposites(card, card.text, card.project))

    def opposites(self, card: Card, text: str, project: str | None) -> list[Note]:
        """What the card would contradict, with these words and in this project."""
        is_lesson = "edit" in card.actions and (card.note is None or card.note.kind in ("pattern", "correction"))
        found = self.in_force.opposites(text, project, card.note) if is_lesson and not card.accept else []
        return list({note.id: note for note in (*card.opposes, *found)}.values())

    def _note_cards(self, among: Collection[str] | None = None) -> list[Card]:
        waiting = proposals(self.index, self.in_force, among)
        notes = self.with_coverage([proposal.note for proposal in waiting])
        assessed = [replace(proposal, note=note) for proposal, note in zip(waiting, notes, strict=True)]
        with open_turn_log(str(self.index.store.root)) as log:
            return list(proposal_cards(self.index, assessed, None if self.index.visibility else Shortlist(log)))

    def _others(self, starts: Iterable[str]) -> list[Card]:
        cards = [card for start in starts for card in self.more[start]()]
        settled = Settled(self.index.entries("verdict", "undo")).ids if cards else set()
        return [card for card in cards if card.id not in settled]
