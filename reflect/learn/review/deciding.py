"""Carries out verdicts on cards. What is kept is what the card showed, or what the person made of that."""

from collections.abc import Sequence
from dataclasses import replace

from reflect.errors import Conflict, InvalidInput
from reflect.learn.candidates import Saying
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.lessons.patterns import Teaching, pattern_of, pattern_text, teach_turn
from reflect.learn.lessons.rivals import merge_patterns, supersede
from reflect.learn.review.candidate_cards import NOTED, REPEATED
from reflect.learn.review.card import Action, Card
from reflect.learn.review.queue import Queue
from reflect.learn.review.verdict import Verdict
from reflect.learn.review.verdicts import accept_note, apply_verdicts, expire, guard_by, name_in_git, retitle
from reflect.learn.review.widening import widened
from reflect.model.note import Note
from reflect.model.substance import same_substance
from reflect.recall.filters import ALL_PROJECTS
from reflect.text.strings import one_line


def decide(lessons: Lessons, queue: Queue, verdicts: Sequence[Verdict], *, by: str) -> None:
    """All or none. A verdict that names a bare turn or note needs no card."""
    notes = lessons.index.by_id(verdict.id for verdict in verdicts)
    starts = (NOTED, REPEATED, *queue.more)
    on_cards = [each for each in verdicts if each.needs_card or (each.id.startswith(starts) and each.id not in notes)]
    cards = queue.by_id([verdict.id for verdict in on_cards])
    for verdict in on_cards:
        if verdict.id in lessons.settled.ids and verdict.id not in cards and not verdict.needs_card:
            lessons.report.count_skipped("de-duplicate", "cards that had a verdict already")
        elif verdict.id in lessons.report.superseded:
            lessons.report.notices.append(f"the verdict on {verdict.id} was left out: an earlier one superseded it")
        else:
            card = require_waiting(cards.get(verdict.id), verdict)
            _Decision(lessons, card, verdict, _settled_opposites(queue, card, verdict), by).carry_out()
    if others := [verdict for verdict in verdicts if verdict not in on_cards]:
        apply_verdicts(lessons, others, by=by)


def require_waiting(card: Card | None, verdict: Verdict) -> Card:
    """Refuses a verdict on a card that has gone, or is no longer as the person saw it."""
    if card is None and not verdict.seen:
        raise InvalidInput(f"{verdict.id!r} is no card that waits", "`reflect review --list` gives the ids.")
    if card is None:
        raise Conflict("this card was already decided", "Nothing was saved.")
    if verdict.seen not in (None, card.version):
        raise Conflict("this card has changed since it was shown", "Nothing was saved. Look at it again.")
    given: dict[Action, object] = {"edit": verdict.lesson, "merge": verdict.same_as, "scope": verdict.project}
    given["guard"] = verdict.guard
    if refused := [action for action, value in given.items() if value and action not in card.actions]:
        raise InvalidInput(f"the card {card.id} takes no {refused[0]}", "Accept or reject it.")
    return card


def opposites_of(queue: Queue, card: Card, verdict: Verdict) -> list[Note]:
    """The lessons that this verdict would put the opposite of in force."""
    if not verdict.lasting or verdict.same_as:
        return []
    own = replace(card, opposes=card.opposes if card.kind == "conflict" else ())
    return queue.opposites(own, verdict.lesson or card.text, _project(card, verdict))


def _settled_opposites(queue: Queue, card: Card, verdict: Verdict) -> list[Note]:
    opposites = opposites_of(queue, card, verdict)
    if opposites and not verdict.keep_both and verdict.replaces not in {note.id for note in opposites}:
        remedy = f'Nothing was saved. Replace that one ("replaces": "{opposites[0].id}"), or keep both.'
        raise Conflict(f"it contradicts a lesson in force, “{opposites[0].lesson}”", remedy)
    return opposites


def _project(card: Card, verdict: Verdict) -> str | None:
    if verdict.project == ALL_PROJECTS:
        return None
    return card.project if not verdict.project else verdict.project


class _Decision:
    """One verdict on one card."""

    def __init__(self, lessons: Lessons, card: Card, verdict: Verdict, opposites: Sequence[Note], by: str) -> None:
        self._lessons, self._card, self._verdict, self._opposites, self._by = lessons, card, verdict, opposites, by
        self._text = (verdict.lesson or card.text).removesuffix(".")
        self._is_edited = self._text != card.text.removesuffix(".")
        self._project = _project(card, verdict)

    def carry_out(self) -> None:
        lessons, card, verdict = self._lessons, self._card, self._verdict
        if self._by != "person" and (card.note or card.accept or verdict.needs_card or self._opposites):
            raise InvalidInput(f"only the person can decide the card {card.id}", "They do so with `reflect review`.")
        lessons.include(*(note for note in (card.note, *self._opposites) if note and note.id not in lessons.notes))
        self._record()
        if not verdict.lasting:
            decided = self._reject()
        elif card.accept:
            card.accept(lessons, verdict)
            lessons.report.accepted.append(card.id)
            lessons.report.titles[card.id] = self._text
            decided = f"{'Reword' if self._is_edited else card.accept_label}: {self._text}"
        elif verdict.same_as:
            decided = self._merge(verdict.same_as)
        else:
            decided = self._accept()
        lessons.report.decisions.append(decided)

    def _record(self) -> None:
        lessons, card = self._lessons, self._card
        said = [Saying(each.turn.id, each.quote) for each in card.said if each.turn and not card.accept]
        turns = [saying.turn for saying in said]
        if card.note and not card.accept:
            turns += filter(None, map(lessons.turn_of, [card.note, *lessons.supporters(card.note)]))
        lessons.report.judged += len(said)
        # A turn that is rejected alone can still turn out to be one of many that say the same.
        words = [] if turns == [card.id] else said
        lessons.record_verdict(card.id, turns, by=self._by, lasting=self._verdict.lasting, said=words)

    def _reject(self) -> str:
        lessons, card = self._lessons, self._card
        if card.note and not card.accept:
            expire(lessons, lessons.notes[card.note.id])
            return f"Reject: {card.text}"
        lessons.report.rejected.append(card.id)
        if card.accept:
            return f"Decline “{card.accept_label}”: {card.text}"
        return f"Reject: {name_in_git(lessons, card.text)}"

    def _merge(self, name: str) -> str:
        lessons, card = self._lessons, self._card
        into = lessons.notes.get(name)
        if into is None or into.kind != "pattern" or not into.current or into.id == card.id:
            raise InvalidInput("a card can be merged only into another pattern that is in use")
        if into.project not in (card.project, None):
            raise InvalidInput(f"{into.id} holds only in {into.project}", "Widen it to all projects first.")
        if card.note:
            merge_patterns(lessons, lessons.notes[card.note.id], into)
        else:
            self._teach(into)
        return f"Merge: {one_line(card.text, 30)} into {into.lesson}"

    def _accept(self) -> str:
        lessons, card, verdict = self._lessons, self._card, self._verdict
        if self._project not in (None, card.project, *(known := lessons.index.project_names())):
            remedy = f"Give * for all projects, or one of {', '.join(known[:10])}."
            raise InvalidInput(f"there is no project named {self._project!r}", remedy)
        note = self._accept_note(lessons.notes[card.note.id]) if card.note else self._accept_candidate()
        if self._project != card.project:
            note = lessons.update(note, {"project": self._project})
        if verdict.keep_both and self._opposites:
            lessons.change.record("keep-both", note.id, beside=[each.id for each in self._opposites])
        for opposite in [] if verdict.keep_both else self._opposites:
            if lessons.notes[opposite.id].current:
                supersede(lessons, lessons.notes[opposite.id], lessons.notes[note.id])
        return f"{self._verb(note)}: {self._text}"

    def _accept_note(self, note: Note) -> Note:
        lessons = self._lessons
        note = widened(lessons, note)
        if self._is_edited and note.kind != "correction":
            note = reword_whole(lessons, note, self._text)
        accept_note(lessons, note, replace(self._verdict, lesson=self._text, replaces=None))
        note = lessons.notes[note.id]
        return pattern_of(lessons, note) or note

    def _accept_candidate(self) -> Note:
        lessons, card = self._lessons, self._card
        near = (note for note in lessons.near(self._text, card.project) if note.kind == "pattern" and note.usable)
        twin = next((note for note in near if same_substance(note.lesson, self._text) and not note.context), None)
        pattern = self._teach(twin)
        guard = guard_by(self._verdict, self._by) or (twin.guard if twin else None)
        changes: dict[str, object] = {"guard": guard and guard.to_fields()} if guard != pattern.guard else {}
        changes |= {"accepted": True} if self._by == "person" and not pattern.accepted else {}
        if self._is_edited and not twin:
            lessons.record_wording(pattern, "person")
        return lessons.update(pattern, changes) if changes else pattern

    def _teach(self, pattern: Note | None) -> Note:
        """Makes each of the card's turns a correction. A pattern that they only join is not accepted by that."""
        accepted = self._by == "person" and pattern is None
        for said in self._card.said:
            assert said.turn is not None
            same = [self._lessons.notes[pattern.id]] if pattern else []
            teaching = Teaching("verdict", self._text, said.quote, same, accepted=accepted, compared=True)
            pattern = teach_turn(self._lessons, said.turn, teaching)
        assert pattern is not None
        return pattern

    def _verb(self, note: Note) -> str:
        if self._by != "person":
            return "Learn"
        verb = "Reword" if self._is_edited else "Accept"
        if self._opposites:
            return f"{verb} {'beside' if self._verdict.keep_both else 'in place of'} its opposite"
        if self._project != self._card.project or self._card.kind == "widening":
            return f"{verb} for {self._project or 'all projects'}"
        return f"{verb} and {note.guard.action}" if note.guard and note.guard.action != "watch" else verb


def reword_whole(lessons: Lessons, note: Note, text: str) -> Note:
    """`text` takes the place of all that `Note.lesson` says. A list or an exception that it still ends with stays."""
    below = note.lesson.removeprefix(note.title).lstrip(". ").removesuffix(".")
    if note.kind != "pattern":
        return retitle(lessons, note, text)
    if below and note.lesson.startswith(note.title) and text.endswith(f" {below}"):
        note = retitle(lessons, note, text.removesuffix(below).rstrip(". "))
    else:
        note = retitle(lessons, lessons.rewrite(note, pattern_text(text)), text)
    lessons.record_wording(note, "person")
    return note
