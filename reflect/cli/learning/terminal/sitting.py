"""One sitting: a few cards in an order that stays as it is, and one commit for each decision."""

from collections import Counter
from collections.abc import Iterable, Sequence

import click

from reflect.api import KnowledgeBase
from reflect.api.review import Review
from reflect.cli.learning.export_offer import offer_export
from reflect.cli.learning.summary import present
from reflect.cli.learning.terminal.asking import ask_key, ask_numbers
from reflect.cli.learning.terminal.questions import Questions
from reflect.cli.learning.terminal.showing import show_card
from reflect.cli.learning.terminal.writer import Writer
from reflect.cli.output import say, tell, warn
from reflect.errors import ReflectError
from reflect.index.cache import silently
from reflect.learn.review.card import Card
from reflect.learn.review.deciding import opposites_of
from reflect.learn.review.order import SITTING
from reflect.learn.review.queue import Queue
from reflect.learn.review.verdict import Verdict
from reflect.model.note import Note
from reflect.text.strings import count, one_line


def hold_sitting(kb: KnowledgeBase, *, dry_run: bool, as_json: bool) -> None:
    """Quitting, with Ctrl-C too, keeps what has been decided."""
    writer = Writer(kb, dry_run=dry_run)
    sitting = _Sitting(Review(kb.workspace), writer)
    kb.workspace.index.progress = silently  # A write in the background must not draw over a card.
    try:
        sitting.run()
    except (KeyboardInterrupt, EOFError, click.Abort):
        say()
    finally:
        sitting.follow_writes(wait=True)
    if as_json or (dry_run and writer.verdicts):
        present(kb, writer.report(), as_json=as_json)
    elif writer.verdicts:
        kb.guards.prepare()
        say(f"{_tally(writer.verdicts)}. `reflect log` has each decision, and `reflect undo COMMIT` takes one back.")
        report = writer.report()
        offer_export(kb, [*report.accepted, *report.updated])
    else:
        tell("Nothing was decided." if sitting.cards else "Nothing is waiting.")


def _outcome(verdict: Verdict) -> str:
    if verdict.same_as:
        return "merged"
    return "accepted" if verdict.lasting else "rejected"


def _tally(verdicts: Iterable[Verdict]) -> str:
    words = Counter(map(_outcome, verdicts))
    return ", ".join(f"{word} {number}" for word, number in sorted(words.items())).capitalize()


class _Sitting:
    def __init__(self, review: Review, writer: Writer) -> None:
        self._review, self._writer = review, writer
        self._queue = review.queue()
        self._later = self._queue.cards()
        self.cards: dict[str, Questions] = {}
        """Those that have been taken up, in their order."""
        self._open: set[str] = set()
        self._ended: set[str] = set()
        """The lessons that this sitting has taken out of force, which `_queue` may not know yet."""

    def run(self) -> None:
        while self._later:
            self._take_up()
            while self._ask_about_open_cards():
                pass

    def follow_writes(self, *, wait: bool = False) -> None:
        """A card whose verdict was refused is opened again. The others follow what a verdict did to their notes."""
        for decision in self._writer.finished(wait=wait):
            ids = [verdict.id for verdict in decision.verdicts]
            if isinstance(decision.outcome, ReflectError):
                first = decision.verdicts[0].lesson or self.cards[ids[0]].card.text
                warn([f"“{first}”{' and the others' * (len(ids) > 1)}: not saved, as {decision.outcome}"])
                self._reopen(ids)
            else:
                warn(decision.outcome.notices)
                self._close([*decision.outcome.superseded, *decision.outcome.retired])
                if edited := [name for name in decision.outcome.updated if name in self._open]:
                    self._reopen(edited)

    def _take_up(self) -> None:
        batch, self._later = self._later[:SITTING], self._later[SITTING:]
        if self.cards:
            waiting = self._current_queue().by_id([card.id for card in batch])
            batch = [waiting[card.id] for card in batch if card.id in waiting]
        else:
            batch = [self._queue.complete(card) for card in batch]
            if self._later:
                say(f"These {len(batch)} cards matter most. The other {len(self._later):,} can wait.")
        replays = self._review.replays(batch)
        for card in batch:
            self.cards[card.id] = Questions(card, replays.get(card.id), self._opposites, self._current_queue)
            self._open.add(card.id)

    def _ask_about_open_cards(self) -> bool:
        """Returns whether to go through them again, since one has been opened once more."""
        while name := next((name for name in self.cards if name in self._open), None):
            self._ask_about(name)
            self.follow_writes()
        self.follow_writes(wait=True)
        if self._open or not self._later:
            return bool(self._open)
        say(f"\nThat was what matters most. {count(len(self._later), 'more card')} can wait.")
        if (key := ask_key(f"[n]ext {min(len(self._later), SITTING)}  [u]ndo  [q]uit")) == "u":
            self._undo()
        return key == "u"

    def _ask_about(self, name: str) -> None:
        questions = self.cards[name]
        say()
        show_card(questions.card, f"{list(self.cards).index(name) + 1}/{len(self.cards)}", questions.replay)
        while (key := ask_key(questions.menu)) not in ("s", "l", "u"):
            if verdict := questions.answer(key):
                self._decide([verdict])
                return
        if key == "s":
            self._open.discard(name)
        elif key == "l":
            self._decide_many()
        else:
            self._undo()

    def _decide_many(self) -> None:
        numbered = {number: self.cards[name] for number, name in enumerate(self.cards, start=1) if name in self._open}
        for number, questions in numbered.items():
            card = questions.card
            say(f"{number:>4}  {f'{card.sessions}×' if card.sessions > 1 else '':>4} {one_line(card.text)}")
        if (key := ask_key("[a]ccept some  [r]eject some  [n] go back")) == "n":
            return
        verdicts = []
        for number in ask_numbers("Accept" if key == "a" else "Reject", list(numbered)):
            card, verdict = numbered[number].card, numbered[number].plain(lasting=key == "a")
            if verdict.lasting and (card.needs_a_look or self._opposites(card, verdict)):
                warn([f"{number} does more than its line says, so it is left for its own card"])
            else:
                verdicts.append(verdict)
        if verdicts:
            self._decide(verdicts)

    def _decide(self, verdicts: Sequence[Verdict]) -> None:
        self._writer.write(verdicts)
        for verdict in verdicts:
            card = self.cards[verdict.id].card
            self._open.discard(card.id)
            if not verdict.lasting or verdict.same_as:
                self._close([card.id])
            else:
                replaced = [*card.replaces, *card.opposes] if verdict.replaces else card.replaces
                self._close(note.id for note in replaced)
        say(f"{_tally(verdicts).removesuffix(' 1')}.", fg="green")

    def _undo(self) -> None:
        self.follow_writes(wait=True)
        try:
            verdicts = self._writer.undo()
        except ReflectError as error:
            warn([error])
            return
        say("Undone.", fg="green")
        decided = {verdict.id for verdict in self._writer.verdicts}
        self._reopen([*(verdict.id for verdict in verdicts), *(self._ended - decided)])

    def _close(self, ids: Iterable[str]) -> None:
        self._ended.update(ids)
        self._open -= self._ended

    def _reopen(self, ids: Sequence[str]) -> None:
        """Those that still wait, as they now are, and with what the person had typed for them."""
        self._queue = self._review.queue()
        self._ended.difference_update(ids)
        waiting = self._queue.by_id([name for name in ids if name in self.cards])
        rearmed = [card for name, card in waiting.items() if card.guard != self.cards[name].card.guard]
        replays = self._review.replays(rearmed)
        for card in rearmed:
            self.cards[card.id].replay = replays.get(card.id)
        for name, card in waiting.items():
            self.cards[name].card = card
            self._open.add(name)

    def _current_queue(self) -> Queue:
        self.follow_writes(wait=True)
        self._queue = self._review.queue()
        return self._queue

    def _opposites(self, card: Card, verdict: Verdict) -> list[Note]:
        """As far as is known without waiting. The write looks again, and refuses what it has not been told of."""
        return [note for note in opposites_of(self._queue, card, verdict) if note.id not in self._ended]
