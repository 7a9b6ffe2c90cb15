"""One more line for a skill that the person has accepted or written. It waits in the local state until they decide."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from reflect.errors import Conflict, InvalidInput
from reflect.index.index import Index
from reflect.index.terms import terms
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.shortlist import Shortlist
from reflect.learn.skills.own_skills import OwnSkill
from reflect.learn.skills.rules import as_sentence, line_of, step_for
from reflect.model.note import Note, digest
from reflect.model.skill import with_rule
from reflect.state.turn_log import TurnLog
from reflect.text.decoding import decode, restore_line_ends, unix_lines
from reflect.text.diffs import unified_diff
from reflect.text.front_matter import read_front_matter
from reflect.text.paths import shown_path

PATCH_PREFIX = "patch-"
_SAID_ALREADY = 0.75
"""The share of a line's terms that one line of the skill has."""


@dataclass(frozen=True)
class Patch:
    project: str | None
    name: str
    """Of the skill."""
    skill: str
    """Its id in the knowledge base. Empty for a file in an agent's folders."""
    file: str
    words: str
    """What the new line says."""
    pattern: str = ""
    turns: Sequence[str] = ()
    """Where the person said it, or asked for the runs that did it."""
    after: str = ""
    """The key of the action that it followed."""

    @classmethod
    def to(
        cls,
        skill: OwnSkill,
        project: str | None,
        words: str,
        *,
        pattern: str = "",
        turns: Sequence[str] = (),
        after: str = "",
    ) -> "Patch":
        return cls(
            project,
            skill.name,
            skill.note.id if skill.note else "",
            str(skill.file or ""),
            words,
            pattern,
            turns,
            after,
        )

    @property
    def id(self) -> str:
        return PATCH_PREFIX + digest(self.skill or self.file, self.pattern or self.words, length=8)

    def applied_to(self, text: str, line: str) -> str:
        """`text` may have a header."""
        return with_rule(text, line, step_for(read_front_matter(text).body, self.words, self.after))


def offer(log: TurnLog, skill: OwnSkill, patches: Sequence[Patch]) -> None:
    """Keeps those that the skill does not say yet."""
    for patch in patches:
        if skill.can_be_patched and not says(skill.text, patch.words):
            row = (patch.id, json.dumps(asdict(patch), ensure_ascii=False))
            log.database.execute("REPLACE INTO skill_patches VALUES (?, ?)", row)


def says(text: str, words: str) -> bool:
    wanted = set(terms(words))
    return any(len(wanted.intersection(terms(line))) >= _SAID_ALREADY * len(wanted) for line in text.split("\n"))


def open_patches(index: Index, log: TurnLog) -> list[tuple[Patch, str]]:
    """Each that still fits its skill, and whose words still hold, with its diff. The review knows which are decided."""
    stored = [
        Patch(**json.loads(row)) for (row,) in log.database.execute("SELECT patch FROM skill_patches ORDER BY id")
    ]
    notes = index.by_id(name for patch in stored for name in (patch.skill, patch.pattern) if name)
    in_use = {
        name: note for name, note in notes.items() if note.usable or (note.kind, note.status) == ("skill", "pending")
    }
    turns = Shortlist(log).by_id(turn for patch in stored for turn in patch.turns)
    found = []
    for patch in stored:
        holds = patch.pattern in in_use if patch.pattern else any(turn in turns for turn in patch.turns)
        skill = in_use.get(patch.skill)
        before = skill.text if skill else _text_of(patch.file)
        if holds and before is not None and not says(before, patch.words):
            after = patch.applied_to(before, f"- {as_sentence(patch.words)}")
            path = skill.path if skill else shown_path(Path(patch.file))
            found.append((patch, unified_diff(path, before.encode(), after.encode())))
    return found


def apply_patch(lessons: Lessons, patch: Patch, words: str = "") -> None:
    """`words` are the person's own for the line. A file outside the knowledge base is written once the change is."""
    line = f"- {as_sentence(words or patch.words)}"
    if not patch.skill:
        path = Path(os.path.realpath(patch.file))
        try:
            original, encoding = decode(lessons.outside.get(path) or path.read_bytes())
        except OSError as error:
            raise Conflict(f"cannot read {shown_path(path)}: {error.strerror}", "Nothing was changed.") from error
        patched = patch.applied_to(unix_lines(original), line).rstrip("\n") + "\n"
        lessons.outside[path] = encoding.encode(restore_line_ends(original, patched))
        return
    skill, pattern = lessons.notes[patch.skill], lessons.notes.get(patch.pattern)
    is_linked = pattern is not None and pattern.lesson == patch.words and not words
    body = patch.applied_to(lessons.change.body_of(skill), line_of(pattern) if pattern and is_linked else line)
    skill = lessons.rewrite(skill, body)
    if pattern and is_linked:
        _link(lessons, skill, pattern)
    lessons.report.note_update(skill.id)


def _link(lessons: Lessons, skill: Note, pattern: Note) -> None:
    lessons.update(skill, {"derived_from": [*skill.derived_from, pattern.id]})
    lessons.change.record_derivation(skill.id, [pattern])


def _text_of(file: str) -> str | None:
    try:
        return unix_lines(decode(Path(file).read_bytes())[0]) if file else None
    except (OSError, InvalidInput):
        return None
