"""Carries out what a judge has read: its changes to the notebook become patterns, candidates and memories."""

from collections.abc import Sequence
from dataclasses import replace

from reflect.learn.candidates import Candidate, Saying
from reflect.learn.judge.notebook import Notebook
from reflect.learn.judge.readings import NotebookChange, Reading
from reflect.learn.lessons.corrections import holds_quote
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.lessons.patterns import Teaching, may_reword, pattern_of, reword, teach_turn
from reflect.learn.lessons.rivals import Rival, merge_patterns, settle
from reflect.learn.lessons.without_judge import plain_lessons
from reflect.learn.likeness import comparable_terms
from reflect.learn.memories import store_found
from reflect.learn.user_turns import UserTurn
from reflect.model.note import Note, digest
from reflect.model.substance import same_substance


def apply_reading(lessons: Lessons, notebook: Notebook, reading: Reading) -> None:
    """A change that names an entry or a turn which has gone since is left out."""
    editor, report = _Editor(lessons, notebook, reading), lessons.report
    for change in sorted(reading.changes, key=lambda change: change.do == "merge"):
        editor.apply(change)
    for memory in reading.memories:
        if not (found := editor.turns([memory.said])):
            continue
        if notebook.twin_of(memory.text, ("memory", "sure")):
            report.count_skipped("de-duplicate", "memories that are known, or were deleted")
        elif note := store_found(lessons, found[0][0], memory):
            notebook.put_memory(note)
    report.count_skipped("ground", "quotes that are not in their turn", reading.ungrounded)
    report.judged += len(reading.turns)
    lessons.record_read(reading.turns)


class _Editor:
    def __init__(self, lessons: Lessons, notebook: Notebook, reading: Reading) -> None:
        self._lessons = lessons
        self._notebook = notebook
        self._shown = {key for key in reading.shown if key in notebook}
        self._promoted: dict[str, str] = {}
        """The pattern that each candidate became on this page, which a later change still knows by its old key."""

    def apply(self, change: NotebookChange) -> None:
        key, into = (self._promoted.get(name, name) for name in (change.key, change.into))
        said = [saying for _, saying in self.turns(change.said)]
        if change.do == "merge":
            self._merge(key, into, change.text)
        elif not said:
            self._lessons.report.count_skipped("ground", "lessons with no turn of yours behind them")
        elif change.do == "new" or key not in self._notebook:
            self._new(change.kind, change.text, said)
        elif change.do == "replace":
            self._replace(key, change, said)
        else:
            self._again(key, change, said)

    def turns(self, said: Sequence[Saying]) -> list[tuple[UserTurn, Saying]]:
        """In the order spoken, without those that were purged or that the person has turned down."""
        known = self._lessons.shortlist.by_id(saying.turn for saying in said)
        found = [(known[each.turn].said, each) for each in said if each.turn in known]
        found = [(turn, saying) for turn, saying in found if not self._lessons.is_turned_down(turn.id)]
        return sorted(found, key=lambda pair: pair[0].order)

    def _new(self, kind: str, text: str, said: Sequence[Saying]) -> None:
        if not text:
            return
        kind = kind if kind in ("sure", "routine") else "maybe"
        alike = ("routine",) if kind == "routine" else ("sure", "maybe")
        twin = self._notebook.twin_of(text, alike, self._shown)
        if not twin and kind != "routine":
            twin = self._written_unasked(text, said)
        if twin:
            self._again(twin, NotebookChange("again", twin, "", kind, "", said), said)
            return
        # Keys break ties in the notebook's order, so this one holds nothing of the folder that the session ran in.
        key = f"n-{digest(text, self._notebook.project or '', said[0].quote, length=8)}"
        self._weigh(Candidate(key, self._notebook.project, kind, text, said))
        self._shown.add(self._promoted.get(key, key))

    def _written_unasked(self, text: str, said: Sequence[Saying]) -> str | None:
        """The pattern that these very words became before a judge read them."""
        for saying in said:
            for correction in self._lessons.corrections_of(saying.turn):
                pattern = pattern_of(self._lessons, correction)
                wording = pattern and self._lessons.wording_of(pattern)
                if pattern and wording and wording.detail.get("basis") != "judge" and _overlap(text, pattern.lesson):
                    return pattern.id if pattern.id in self._notebook else None
        return None

    def _again(self, key: str, change: NotebookChange, said: Sequence[Saying]) -> None:
        if candidate := self._notebook.candidates.get(key):
            kind = "sure" if (change.kind, candidate.kind) == ("sure", "maybe") else candidate.kind
            self._weigh(replace(candidate.said_again(said), kind=kind, text=change.text or candidate.text))
        elif (pattern := self._pattern(key)) is None:
            self._new(change.kind, change.text, said)  # The entry is a memory.
        elif not change.text or same_substance(change.text, pattern.lesson):
            self._teach("", said, pattern)
        elif may_reword(self._lessons, pattern):
            self._teach("", said, reword(self._lessons, pattern, change.text, "judge"))
        elif change.do == "narrow":  # The person's own wording stays as it is, so the narrower one is a new lesson.
            self._overturn(Rival(pattern, unclear=pattern.accepted), change.text, said)
        else:
            self._teach("", said, pattern)

    def _replace(self, key: str, change: NotebookChange, said: Sequence[Saying]) -> None:
        pattern = self._pattern(key)
        if pattern and change.text and change.kind != "maybe":
            self._overturn(Rival(pattern), change.text, said)
            return
        kind = change.kind
        if candidate := self._notebook.candidates.get(key):
            kind = kind or candidate.kind
            self._notebook.drop(key)
        self._new(kind, change.text, said)

    def _overturn(self, rival: Rival, text: str, said: Sequence[Saying]) -> None:
        lessons = self._lessons
        pattern = self._teach(text, said)
        settle(lessons, pattern, lessons.supporters(pattern)[-1], [rival], by_person=False)
        for note in (pattern, rival.note):
            self._notebook.put_pattern(lessons.notes[note.id])

    def _merge(self, key: str, into: str, text: str) -> None:
        candidates = self._notebook.candidates
        if into in candidates and key not in candidates:
            key, into = into, key
        if key == into or key not in self._notebook or into not in self._notebook:
            return
        if candidate := candidates.get(key):
            if (candidate.kind == "routine") == (into in candidates and candidates[into].kind == "routine"):
                self._notebook.drop(key)
                self._again(into, NotebookChange("again", into, "", "", text, ()), candidate.said)
        elif (one := self._pattern(key)) and (other := self._pattern(into)):
            self._merge_patterns(one, other, text)

    def _merge_patterns(self, one: Note, other: Note, text: str) -> None:
        """The one that stays is the person's, or the one for all projects. Two of the person's both stay."""
        for gone, kept in ((one, other), (other, one)):
            if may_reword(self._lessons, gone) and gone.usable and kept.usable and kept.project in (gone.project, None):
                merge_patterns(self._lessons, gone, kept)
                if text and may_reword(self._lessons, kept):
                    reword(self._lessons, self._lessons.notes[kept.id], text, "judge")
                self._notebook.drop(gone.id)
                self._notebook.put_pattern(self._lessons.notes[kept.id])
                return

    def _weigh(self, candidate: Candidate) -> None:
        """A `maybe` comes into force once a second session says it, or if its turn is plainly a rule anyway."""
        turns = self.turns(candidate.said)
        sessions = {turn.session for turn, _ in turns if not turn.resends}
        plain = any(
            holds_quote(found.quote, saying.quote) or holds_quote(saying.quote, found.quote)
            for turn, saying in turns
            for found in plain_lessons(turn)
            if _overlap(found.lesson, candidate.text)
        )
        if turns and (candidate.kind == "sure" or (candidate.kind == "maybe" and (len(sessions) > 1 or plain))):
            self._notebook.drop(candidate.id)
            self._promoted[candidate.id] = self._teach(candidate.text, candidate.said).id
        else:
            self._notebook.keep(candidate)

    def _teach(self, text: str, said: Sequence[Saying], pattern: Note | None = None) -> Note:
        for turn, saying in self.turns(said):
            same = [self._lessons.notes[pattern.id]] if pattern else []
            pattern = teach_turn(self._lessons, turn, Teaching("judge", text, saying.quote, same, compared=True))
        assert pattern is not None
        self._notebook.put_pattern(pattern)
        return pattern

    def _pattern(self, key: str) -> Note | None:
        note = self._lessons.notes.get(key)
        return note if note and note.kind == "pattern" else None


def _overlap(one: str, other: str) -> bool:
    first, second = set(comparable_terms(one)), set(comparable_terms(other))
    return 2 * len(first & second) >= max(min(len(first), len(second)), 1)
