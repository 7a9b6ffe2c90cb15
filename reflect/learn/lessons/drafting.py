"""Gives new and reworded patterns a guard and an `applies_to`, and replays each guard before it is offered."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from reflect.guard.correction.drafting import draft_guard, forbids_what_is_asked
from reflect.guard.draft.by_judge import JudgeDrafts
from reflect.guard.draft.from_wording import guard_from_wording
from reflect.guard.draft.inventory import Inventory, take_inventory
from reflect.guard.draft.judge_prompt import Draft
from reflect.guard.draft.vetting import narrowings, vet
from reflect.guard.replay.results import Replay
from reflect.guard.replay.running import run
from reflect.guard.replay.timeline import logged_sessions
from reflect.learn.lessons.lessons import Lessons
from reflect.model.applies_to import AppliesTo
from reflect.model.guard import Guard
from reflect.model.ledger import Entry
from reflect.model.note import Note, digest
from reflect.state.turn_log import Part
from reflect.store.projects.identity import Project

if TYPE_CHECKING:
    from reflect.learn.judge.reader import Judge

DRAFT = "draft"
"""The ledger's action. Its line tells what we drafted from what the person has written, changed or taken out since."""
_SESSIONS_REPLAYED = 200
_FEWEST_NEW_SESSIONS = 5


@dataclass(frozen=True)
class _Open:
    """A pattern that the person has not accepted."""

    note: Note
    drafted: Entry | None

    @property
    def is_judged(self) -> bool:
        """In its present wording."""
        return bool(self.drafted and self.drafted.detail.get("judged") and _wording(self.note) in self.drafted.evidence)

    def is_ours(self, field: str) -> bool:
        """Whether the guard, or `applies_to`, is as we left it."""
        return _mark(getattr(self.note, field)) == (self.drafted.detail.get(field) if self.drafted else None)


def draft_guards(lessons: Lessons, judge: "Judge | None" = None, asked: Project | None = None) -> None:
    """A judge is asked only about one project's lessons, or with None about all."""
    drafted = {entry.id: entry for entry in lessons.entries if entry.action == DRAFT}
    by_project: dict[str | None, list[_Open]] = {}
    for note in sorted(lessons.of_kind("pattern"), key=lambda note: (note.lesson, note.id)):
        pattern = _Open(note, drafted.get(note.id))
        if note.current and note.by == "reflect" and not note.accepted:
            by_project.setdefault(note.project, []).append(pattern)
    for project, patterns in by_project.items():
        is_asked = asked is None or project is None or project in asked.names
        _Project(lessons, project, patterns).draft(judge if is_asked else None)


class _Project:
    """One project's open patterns, with its past sessions."""

    def __init__(self, lessons: Lessons, name: str | None, patterns: Sequence[_Open]) -> None:
        self._lessons, self._name, self._patterns = lessons, name, patterns
        self._drafts = JudgeDrafts(str(lessons.index.store.root), name)
        self._sessions = cache(self._read_sessions)
        self._inventory = cache(self._take_inventory)

    def draft(self, judge: "Judge | None") -> None:
        unjudged = [each.note.lesson for each in self._patterns if not each.is_judged]
        answered = self._ask(judge, unjudged) if judge and unjudged else {}
        has_grown = self._history_has_doubled()
        due = [each for each in self._patterns if self._has_news(each) or each.note.lesson in answered or has_grown]
        if not due:
            return
        drafts = self._drafts.kept([each.note.lesson for each in due])
        trials = {each.note.id: list(self._trials(each, drafts.get(each.note.lesson))) for each in due}
        if every_trial := [trial for own in trials.values() for draft in own for trial in draft]:
            run(every_trial, self._sessions())
        guards = vet(trials)
        for each in due:
            self._write(each, guards.get(each.note.id), drafts.get(each.note.lesson))

    def _ask(self, judge: "Judge", rules: Sequence[str]) -> dict[str, Draft]:
        report = self._lessons.report
        self._lessons.index.progress("The judge is drafting guards", 0, len(rules))
        left = judge.cap - report.input_tokens - report.output_tokens
        drafting = self._drafts.draft(judge.llm, rules, self._inventory, left, again=judge.again)
        report.input_tokens += drafting.input_tokens
        report.output_tokens += drafting.output_tokens
        report.notices += filter(None, [drafting.problem])
        return drafting.drafts

    def _history_has_doubled(self) -> bool:
        """Since the drafts were last replayed. One that a short history let stand may not survive a longer one."""
        log, mark = self._lessons.log, f"drafts replayed {self._name}"
        before, now = int(log.mark(mark) or 0), len(log.sessions(self._name))
        if doubled := now >= max(2 * before, before + _FEWEST_NEW_SESSIONS):
            log.set_mark(mark, str(now))
        return doubled

    def _has_news(self, pattern: _Open) -> bool:
        """Another wording or, while it has no guard, more evidence, since it was last looked at on this machine."""
        note, log = pattern.note, self._lessons.log
        mark, evidence = f"drafted {digest(note.id, note.lesson)}", str(len(self._lessons.supporters(note)))
        if (before := log.mark(mark)) != evidence:
            log.set_mark(mark, evidence)
        return before is None or (before != evidence and not note.guard)

    def _trials(self, pattern: _Open, judged: Draft | None) -> Iterator[list[Replay]]:
        if not pattern.is_ours("guard"):
            return
        said = self._lessons.supporters(pattern.note)
        places = [(str(note.source.get("session")), note.source.get("line", 0)) for note in said]
        taught, taught_at = (said[0].when, places[0]) if said else (None, None)
        for guard in dict.fromkeys(self._candidates(pattern, judged, said)):
            guards = [guard, *narrowings(guard)]
            yield [Replay(pattern.note.id, each, self._name, taught, places, taught_at) for each in guards]

    def _candidates(self, pattern: _Open, judged: Draft | None, said: Sequence[Note]) -> list[Guard]:
        """The judge outweighs a guess from the words, but not a call that the agent made and then made another way."""
        from_calls = self._from_corrections(said)
        if from_calls and forbids_what_is_asked(from_calls, pattern.note.lesson):
            from_calls = None
        if judged:
            if from_calls and (from_calls.check == judged.guard.check if judged.guard else from_calls.allows):
                return [from_calls]
            return list(filter(None, [judged.guard]))
        if pattern.is_judged:  # On another machine, which has the answer.
            return list(filter(None, [pattern.note.guard]))
        return list(filter(None, [from_calls, guard_from_wording(pattern.note.lesson, self._inventory())]))

    def _from_corrections(self, said: Sequence[Note]) -> Guard | None:
        for note in said:
            ranked = self._lessons.shortlist.by_id(filter(None, [self._lessons.turn_of(note)]))
            turn = next((each.said for each in ranked.values()), None)
            calls = (turn.before, turn.after, turn.root) if turn else ((), (), None)
            if guard := draft_guard(note.quote, *calls):
                return guard
        return None

    def _write(self, pattern: _Open, guard: Guard | None, judged: Draft | None) -> None:
        note, earlier = pattern.note, pattern.drafted.detail if pattern.drafted else {}
        wanted: dict[str, Guard | AppliesTo | None] = {"guard": guard}
        if judged:
            wanted["applies_to"] = judged.applies_to
        ours = {field: value for field, value in wanted.items() if pattern.is_ours(field)}
        changes = {field: value and value.to_fields() for field, value in ours.items() if value != getattr(note, field)}
        if changes:
            note = self._lessons.update(note, changes)
            self._lessons.report.note_update(note.id)
        if changes or (judged and not pattern.is_judged):
            marks = {field: earlier.get(field) for field in ("guard", "applies_to")}
            marks |= {field: _mark(getattr(note, field)) for field in ours}
            is_judged = bool(judged) or pattern.is_judged
            self._lessons.change.record(DRAFT, note.id, [_wording(note)], by="reflect", judged=is_judged, **marks)

    def _read_sessions(self) -> list[list[Part]]:
        return list(logged_sessions(self._lessons.log, self._name, latest=_SESSIONS_REPLAYED))

    def _take_inventory(self) -> Inventory:
        return take_inventory(self._sessions())


def _wording(note: Note) -> str:
    return digest(note.lesson)


def _mark(value: Guard | AppliesTo | None) -> str | None:
    return digest(json.dumps(value.to_fields(), sort_keys=True)) if value else None
