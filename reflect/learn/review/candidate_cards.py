"""The cards for what is no note yet: a judge's `maybe` or routine, words typed again and again, and a single turn."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from reflect.index.index import Index
from reflect.learn.candidates import Candidates, Saying
from reflect.learn.lessons.corrections import holds_quote, whole_quote
from reflect.learn.ranking import lesson_in, lesson_sentence
from reflect.learn.review.card import ON_A_LESSON, Card, Said
from reflect.learn.review.repeated import Repeated, Typed, repeated_instructions
from reflect.learn.settled import Settled
from reflect.learn.shortlist import DECIDING, READ, Ranked, Shortlist, read_turns
from reflect.model.ledger import in_force
from reflect.model.note import Note, digest
from reflect.state.turn_log import TurnLog
from reflect.text.strings import one_line

NOTED, REPEATED = "n-", "a-"
"""How the ids start. A single turn's card has the turn's id."""
_WHY = {
    "maybe": "The judge thinks that it may hold beyond its task.",
    "routine": "You often ask for this. Should agents know it unasked?",
    "repeated": "You keep saying this. Should agents know it unasked?",
    "turn": "Should this hold in later sessions?",
}
_FROM_A_JUDGE = 0.5
_A_SESSION = 0.35
"""What a judge's note and each further session add to a turn's score, which is from 0 to 1."""


class Scored(NamedTuple):
    """A card, and how likely it is to be worth the person's time."""

    card: Card
    score: float


class CandidateCards:
    """Of the sessions that `is_own` lets through."""

    def __init__(self, index: Index, log: TurnLog, is_own: Callable[[str], bool]) -> None:
        self._index, self._log, self._is_own = index, log, is_own
        self._shortlist = Shortlist(log)
        self._entries = index.entries(*DECIDING, READ)
        self._settled = Settled(self._entries)

    def all(self) -> list[Card]:
        """Best first. A turn that is on a card with others gets none of its own."""
        grouped = {turn for _, each in self._groups if each.weight == 1 for turn in each.turns}
        scored = [*self.noted(), *self.repeated()]
        grouped |= {said.turn.id for each in scored for said in each.card.said if said.turn}
        scored += self.single(turn for turn in self._waiting if turn not in grouped)
        return [each.card for each in sorted(scored, key=lambda each: (-each.score, each.card.id))]

    def by_id(self, ids: Sequence[str]) -> list[Card]:
        """Those of these that still wait. It works out no more than they need."""
        scored = list(self.single(turn for turn in self._waiting if turn in ids))
        scored += self.noted() if any(name.startswith(NOTED) for name in ids) else []
        scored += self.repeated() if any(name.startswith(REPEATED) for name in ids) else []
        return [each.card for each in scored if each.card.id in ids]

    def noted(self) -> Iterator[Scored]:
        noted = [each for each in Candidates(self._log).all() if not self._settled.covers(each.said)]
        turns = self._shortlist.by_id(saying.turn for each in noted for saying in each.said)
        for each in noted:
            if all(self._is_own(turns[saying.turn].said.session) for saying in each.said):
                yield self._scored(each.id, each.text, _WHY[each.kind], each.said, turns, _FROM_A_JUDGE, 1.0)

    def repeated(self) -> Iterator[Scored]:
        turns = self._shortlist.by_id(turn for _, each in self._groups for turn in each.turns)
        for said, each in self._groups:
            if not self._settled.covers(said) and not self._are_learned(said):
                name = f"{REPEATED}{digest(*sorted(saying.hash for saying in said), length=8)}"
                yield self._scored(name, each.lesson, _WHY["repeated"], said, turns, 0.0, each.weight)

    def single(self, ids: Iterable[str]) -> Iterator[Scored]:
        turns = self._shortlist.by_id(ids)
        for name, ranked in turns.items():
            if self._is_own(ranked.said.session):
                text = ranked.said.text
                said = [Saying(name, whole_quote(text, lesson_sentence(text)))]
                yield self._scored(name, one_line(lesson_in(text)), _WHY["turn"], said, turns, 0.0, 0.0)

    @cached_property
    def _waiting(self) -> list[str]:
        return self._shortlist.waiting_ids(self._entries, maybes=False)

    @cached_property
    def _groups(self) -> list[tuple[list[Saying], Repeated]]:
        """Decided turns are grouped too, so that no decision changes another card."""
        by_project: dict[str | None, list[Typed]] = defaultdict(list)
        for turn, session, project, text in self._shortlist.typed(read_turns(self._entries)):
            if self._is_own(session):
                by_project[project].append(Typed(turn, session, text))
        found = [each for turns in by_project.values() for each in repeated_instructions(tuple(turns))]
        worth_a_card = [each for each in found if each.weight == 1 or len({s.session for s in each.sentences}) > 2]
        return [([Saying(s.turn, s.text) for s in each.sentences], each) for each in worth_a_card]

    def _are_learned(self, said: Sequence[Saying]) -> bool:
        """Whether half of these words are the evidence of a lesson already, or were until the person ended that."""
        quoted = (any(holds_quote(note.quote, each.quote) for note in self._corrections[each.turn]) for each in said)
        return 2 * sum(quoted) >= len(said)

    @cached_property
    def _corrections(self) -> Mapping[str, list[Note]]:
        """Of the grouped turns."""
        grouped = {turn for _, each in self._groups for turn in each.turns}
        lines = [e for e in in_force(self._entries) if e.action == "learn" and not grouped.isdisjoint(e.evidence)]
        notes, by_turn = self._index.by_id(entry.id for entry in lines), defaultdict(list)
        for entry in (entry for entry in lines if entry.id in notes):
            by_turn[entry.evidence[0]].append(notes[entry.id])
        return by_turn

    def _scored(
        self,
        name: str,
        text: str,
        why: str,
        sayings: Sequence[Saying],
        turns: Mapping[str, Ranked],
        bonus: float,
        weight: float,
    ) -> Scored:
        sayings = sorted(sayings, key=lambda saying: turns[saying.turn].said.order)
        said = [Said.in_turn(turns[saying.turn].said, saying.quote) for saying in sayings]
        project = turns[sayings[0].turn].said.project
        card = Card(name, "candidate", text.removesuffix("."), project, why, said, actions=ON_A_LESSON)
        repeats = max(card.sessions - 1.5, 0)  # Two like sentences are often chance.
        return Scored(card, fmean(turns[each.turn].score for each in sayings) + bonus + weight * _A_SESSION * repeats)
