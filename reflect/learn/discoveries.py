"""A command that failed and the change that made it pass: evidence without authority, until a person accepts it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflect.learn.lessons.lessons import Lessons, chronological
from reflect.model.note import Note, digest
from reflect.model.turn import Turn
from reflect.state.turn_log import Part
from reflect.text.markdown import code_span
from reflect.text.strings import one_line

_LOOK_AHEAD = 3
_MAX_CHARS = 200
# These fail whenever what they look for is not there, and the next try is no fix.
_LOOKING = re.compile(
    r"(?:cd \S+ && )?(?:ls|cat|grep|rg|find|head|tail|sed|which|test|echo|wc|stat|diff|cd"
    r"|git (?:log|show|diff|status|grep))\b(?!.*&&)"
)


class Fix(NamedTuple):
    """A command that failed, and the one that passed in its place."""

    failed: str
    fixed: str
    turn: Turn


def find_fixes(turns: Sequence[Turn]) -> Iterator[Fix]:
    """A fix is the same command reworked, or run again after a few other steps."""
    for stretch in _between_edits(turns):
        for place, (failed, outcome, _) in enumerate(stretch):
            if outcome != "failed" or _LOOKING.match(failed):
                continue
            steps: list[str] = []
            for command, result, turn in stretch[place + 1 : place + 1 + _LOOK_AHEAD]:
                if result != "ok":
                    break
                if command == failed and steps:
                    yield Fix(failed, " && ".join([*steps, command]), turn)
                elif command != failed and _reworks(failed, command):
                    yield Fix(failed, command, turn)
                elif command != failed:
                    if not _LOOKING.match(command):
                        steps.append(command)
                    continue
                break


def _between_edits(turns: Sequence[Turn]) -> list[list[tuple[str, str | None, Turn]]]:
    """Runs of shell calls with their outcomes. After a file was edited, a pass shows nothing about the command."""
    outcomes = {turn.call_id: turn.outcome for turn in turns if turn.role == "tool" and turn.call_id}
    stretches: list[list[tuple[str, str | None, Turn]]] = [[]]
    for turn in turns:
        if turn.role == "user" or any(call.writes for call in turn.calls):
            stretches.append([])
        for call in turn.calls:
            if (
                call.command
                and not call.writes
                and len(call.command) <= _MAX_CHARS
                and "\n" not in call.command.strip()
            ):
                stretches[-1].append((one_line(call.command), outcomes.get(call.id or ""), turn))
    return stretches


def _reworks(failed: str, passed: str) -> bool:
    """Whether the one that passed is the other with more words, or with at most half of them changed."""
    old, new = set(failed.split()), set(passed.split())
    return not _LOOKING.match(passed) and not new < old and (old < new or len(old & new) >= max(len(old | new) / 2, 2))


def record_fixes(lessons: Lessons, part: Part) -> None:
    """Adds each new fix of a session to `discoveries/`."""
    project = part.project and part.project.name
    for fix in find_fixes(part.turns):
        key = digest(project or "", fix.failed, fix.fixed, length=8)
        note_id = f"d-{key}-{digest(str(fix.turn.at or part.session.id), length=4)}"
        if lessons.ever_used(note_id):
            continue
        fields = {
            "id": note_id,
            "status": "pending",
            "project": project,
            "occurred_at": fix.turn.at,
            "learned_at": lessons.change.at,
            "source": {"host": part.session.host, "session": part.session.id, "line": fix.turn.line},
            "by": "reflect",
            "fix": key,
        }
        text = f"When {code_span(fix.failed, _MAX_CHARS)} fails, {code_span(fix.fixed, 3 * _MAX_CHARS)} passes."
        lessons.create(f"discoveries/{lessons.index.store.writer}.jsonl", fields, text)
        lessons.change.record("discover", note_id)


def offer_procedures(lessons: Lessons) -> None:
    """The same fix in two sessions is offered as a procedure. It stays `pending`, and so unseen by any agent."""
    found = {note.id: note for note in (*lessons.index.notes("discovery"), *lessons.of_kind("discovery"))}
    by_fix: dict[str, list[Note]] = defaultdict(list)
    for note in sorted(found.values(), key=chronological):
        if note.stored_status == "pending" and re.fullmatch("[0-9a-f]+", key := str(note.extra.get("fix"))):
            by_fix[key].append(note)
    for key, notes in by_fix.items():
        note_id, sessions = f"m-fix-{key}", {note.source.get("session") for note in notes}
        if len(sessions) > 1 and not lessons.ever_used(note_id):
            dates = {"occurred_at": notes[0].when, "learned_at": lessons.change.at}
            fields = {"id": note_id, "type": "procedure", "status": "pending", "project": notes[0].project, **dates}
            lessons.include(*notes)
            evidence = {"derived_from": [note.id for note in notes], "by": "reflect"}
            lessons.create(f"memories/{note_id}.md", fields | evidence, notes[0].text)
            lessons.change.record_derivation(note_id, notes)
