"""One project's skills in the knowledge base: finds the one for a job, and writes new ones."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.skills.activities import Activity
from reflect.learn.skills.drafts import Draft, body_of
from reflect.learn.skills.routines import Routine
from reflect.learn.skills.rules import MOST_RULES, line_of, rewrite_skill, step_of
from reflect.model.dates import format_time
from reflect.model.ledger import Entry
from reflect.model.note import Note, digest
from reflect.model.skill import is_as_written, metadata_value, rule_in, seal_of, skill_name, steps_in, with_rule
from reflect.text.paths import shown_path
from reflect.text.strings import slug

MADE = "skill"
"""The ledger's action for the job that a skill was made for. Its line outlives the file, so no job gets a second."""
MOST_WAITING = 10
_MOST_SOURCES = 30


class Shelf:
    """`project` is None for the skills that hold everywhere."""

    def __init__(self, lessons: Lessons, project: str | None) -> None:
        self._lessons, self._project = lessons, project
        self._scope = digest(project or "", length=8)
        self._recorded = lessons.index.entries(MADE)

    @property
    def skills(self) -> list[Note]:
        """Those that are in use or wait for the person."""
        own = (note for note in self._lessons.of_kind("skill") if note.project == self._project)
        return [note for note in own if note.usable or note.status == "pending"]

    @property
    def has_room(self) -> bool:
        return sum(note.status == "pending" for note in self.skills) < MOST_WAITING

    def made_for(self, activity: Activity | None, routine: Routine | None = None) -> str | None:
        """The id of the skill that this job has, or had until the person deleted it."""
        for entry in reversed(self._entries()):
            note = self._lessons.notes.get(entry.id)
            if note and note.project != self._project:
                continue
            if routine and entry.evidence and routine.is_among(entry.evidence):
                return entry.id
            is_here = note or entry.detail.get("scope") == self._scope
            if activity and is_here and entry.detail.get("activity") == activity.name:
                return entry.id
        return None

    def turn_down(self, routine: Routine) -> None:
        """Notes that a judge saw no job in it, so that no other machine asks again."""
        turns = sorted(routine.turns)
        self._lessons.change.record(MADE, turns[0], turns, by="reflect", no_job=True)

    def add(self, draft: Draft, activity: Activity | None, routine: Routine | None) -> Note:
        """A new skill, which waits for the person."""
        lessons, folder = self._lessons, self._free_folder(draft.name)
        metadata = {
            "id": f"s-{folder}",
            "project": self._project,
            "status": "pending",
            "learned_at": format_time(lessons.change.at),
            "by": "reflect",
            "called": draft.name if folder != draft.name else None,
            "activity": activity and activity.name,
            "judged": draft.judged,
            "sources": routine and _sources(routine),
        }
        fields = {
            "name": folder,
            "description": draft.description,
            "metadata": {key: metadata_value(value) for key, value in metadata.items() if value},
        }
        body, patterns = self._body(draft, routine)
        skill = lessons.create(f"skills/{folder}/SKILL.md", fields, body)
        self.record(skill.id, activity, routine)
        return self._rest_on(lessons.update(skill, {"written": seal_of(skill)}), patterns)

    def renew(self, skill: Note, draft: Draft | None, routine: Routine) -> Note:
        """For a skill that is as we wrote it: its sources, and with a draft its text. It keeps its name and rules."""
        lessons, before = self._lessons, skill.hash
        skill = lessons.update(skill, {"sources": _sources(routine)})
        if draft:
            body, placed = self._body(draft._replace(name=skill_name(skill)), routine)
            earlier = [lessons.notes[name] for name in skill.derived_from if name in lessons.notes]
            for pattern in (each for each in earlier if each.usable and each not in placed):
                body = with_rule(body, line_of(pattern), step_of(body, pattern))
            changes = {"description": draft.description, "judged": draft.judged or None}
            skill = lessons.update(lessons.rewrite(skill, body), changes)
            skill = self._rest_on(lessons.update(skill, {"written": seal_of(skill)}), placed)
        if skill.hash != before:
            lessons.report.note_update(skill.id)
        return skill

    def join(self, skill: Note, patterns: Sequence[Note]) -> Note:
        """Gives each pattern a line in a skill that is as we wrote it."""
        assert is_as_written(skill)
        body = self._lessons.change.body_of(skill)
        joining = self.new_to(skill, patterns)[: max(MOST_RULES - sum(map(bool, map(rule_in, body.split("\n")))), 0)]
        if not joining:
            return skill
        for pattern in joining:
            body = with_rule(body, line_of(pattern), step_of(body, pattern))
        if skill.id not in self._lessons.report.written["skills"]:
            self._lessons.report.note_update(skill.id)
        return self._rest_on(rewrite_skill(self._lessons, skill, body), joining)

    def new_to(self, skill: Note, patterns: Sequence[Note]) -> list[Note]:
        """A pattern goes into a skill once. If the person takes its line out, that stands."""
        taken = {source for entry in self._lessons.entries if entry.id == skill.id for source in entry.sources}
        return [pattern for pattern in patterns if pattern.id not in taken and pattern.id not in skill.derived_from]

    def record(self, skill_id: str, activity: Activity | None, routine: Routine | None) -> None:
        """Notes the job's turns in the ledger, and again whenever they have doubled."""
        entries = [entry for entry in self._entries() if entry.id == skill_id]
        known = {turn for entry in entries for turn in entry.evidence}
        turns = routine.turns if routine else frozenset()
        if not entries or len(turns - known) > len(turns & known):
            detail = {"activity": activity and activity.name, "scope": self._scope}
            self._lessons.change.record(MADE, skill_id, sorted(turns), by="reflect", **detail)

    def _entries(self) -> list[Entry]:
        return [*self._recorded, *(entry for entry in self._lessons.change.entries if entry.action == MADE)]

    def _body(self, draft: Draft, routine: Routine | None) -> tuple[str, list[Note]]:
        """With the patterns that the draft has put at its steps."""
        notes: Mapping[str, Note] = self._lessons.notes
        body, placed = body_of(draft, routine.runs if routine else ()), dict[str, Note]()
        for number, step in enumerate(draft.steps):
            for name in step.rules:
                if name in notes and notes[name].usable and name not in placed:
                    placed[name] = notes[name]
                    body = with_rule(body, line_of(notes[name]), steps_in(body)[number])
        return body, list(placed.values())

    def _rest_on(self, skill: Note, patterns: Sequence[Note]) -> Note:
        if not (new := [pattern for pattern in patterns if pattern.id not in skill.derived_from]):
            return skill
        self._lessons.change.record_derivation(skill.id, new)
        return self._lessons.update(skill, {"derived_from": [*skill.derived_from, *(pattern.id for pattern in new)]})

    def _free_folder(self, name: str) -> str:
        place = slug(re.split(r"[/\\]", (self._project or "").rstrip("/\\"))[-1], 20)
        longer = f"{name}-{place}" if place else name
        folders = chain([name, longer], (f"{longer}-{number}" for number in count(2)))
        change, ever_used = self._lessons.change, self._lessons.ever_used
        return next(
            each for each in folders if not ever_used(f"s-{each}") and not change.read(f"skills/{each}/SKILL.md")
        )


def _sources(routine: Routine) -> str:
    return ", ".join(f"{shown_path(Path(turn.file))}:{turn.line}" for turn in routine.requests[-_MOST_SOURCES:])
