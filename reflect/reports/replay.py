"""Runs guards over past sessions: what each would have caught, and what the person made of those calls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput, ReflectError
from reflect.guard.draft.from_correction import draft_guard
from reflect.guard.match import Subject, matches
from reflect.hosts.transcripts import UnknownFormat, read_transcript
from reflect.learn import intake
from reflect.model.call import ToolCall
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.model.turn import Turn
from reflect.state.opt_outs import opted_out
from reflect.state.turn_log import Part
from reflect.store.projects.identity import identify
from reflect.store.redaction.redact import redact
from reflect.text.strings import count, one_line

Place = tuple[str, int]
"""A session, and a line of its transcript."""


@dataclass(frozen=True)
class Match:
    """A past call that the guard would have caught."""

    source: dict[str, Any]
    at: datetime | None
    matched: str
    outcome: str | None
    objection: str | None
    """What the person said to it. Empty if they refused it without a word, and None if they let it be."""

    @property
    def ran(self) -> bool:
        """Neither the person nor a hook stopped it."""
        return self.outcome not in ("refused", "blocked")

    def follows(self, moment: datetime | None, place: Place | None) -> bool | None:
        """Whether the call came after something that was said, or None if that cannot be told."""
        if place and place[0] == self.source["session"]:
            return bool(self.source["line"] > place[1])
        return self.at > moment if self.at and moment else None


@dataclass
class Replay:
    """One guard's trial. `run` fills in the results."""

    id: str
    guard: Guard
    project: str | None = None
    """None tries it in every project."""
    taught: datetime | None = None
    said_at: Sequence[Place] = ()
    """Wherever the person gave the lesson."""
    taught_at: Place | None = None
    matches: list[Match] = field(default_factory=list)
    calls: int = 0
    other_projects: int = 0
    """The calls that were left out, for being another project's."""
    problems: list[str] = field(default_factory=list)

    def period(self, match: Match) -> str:
        """Whether the call came `before` or `after` the lesson was first given, or is `undated`."""
        later = match.follows(self.taught, self.taught_at)
        if later is None:
            return "undated"
        return "after" if later else "before"

    def summary(self) -> str:
        """The results in one sentence."""
        if not self.calls:
            return "There are no past calls to try it on."
        tried = f"Of {count(self.calls, 'past call')}, it would have caught"
        if not self.matches:
            return f"{tried} none."
        periods = Counter(map(self.period, self.matches))
        split = f"{periods['before']} before the lesson and {periods['after']} after"
        if periods["undated"]:
            split += f", {periods['undated']} undated"
        return f"{tried} {len(self.matches)}: {split}. You objected to {self.objected}."

    @property
    def objected(self) -> int:
        """How many of the matches the person objected to."""
        return sum(match.objection is not None for match in self.matches)

    def to_json(self) -> dict[str, Any]:
        """What `reflect guard replay --json` prints."""
        rows = [
            {
                **vars(match),
                "at": match.at and format_time(match.at),
                "period": self.period(match),
                "objected": match.objection is not None,
            }
            for match in self.matches
        ]
        periods = {name: sum(row["period"] == name for row in rows) for name in ("before", "after", "undated")}
        totals = {"calls": self.calls, "other_projects": self.other_projects, **periods, "objected": self.objected}
        head = {"id": self.id, "guard": self.guard.to_fields(), "summary": self.summary()}
        return {**head, **totals, "matches": rows, "problems": self.problems}


def run(replays: Sequence[Replay], parts: Iterable[Part]) -> None:
    """One pass for all the guards, so that each call is parsed once."""
    for part, place, call in _calls(parts) if replays else ():
        turn, project = part.turns[place], part.project
        subject = Subject(call, turn.cwd or part.session.cwd, project and project.root)
        for replay in replays:
            if replay.project and project and replay.project not in project.names:
                replay.other_projects += 1
                continue
            replay.calls += 1
            try:
                matched = None if replay.problems else matches(replay.guard, subject)
            except ReflectError as error:
                replay.problems.append(f"stopped at {part.file}:{turn.line}: {error}")
                continue
            if matched:
                replay.matches.append(_match(replay, part, place, call, matched))
    for replay in replays:
        replay.matches.sort(key=lambda match: match.at.timestamp() if match.at else 0.0)


def read_parts(paths: Iterable[str | Path], problems: list[str]) -> Iterator[Part]:
    """The sessions in these files and folders. Nothing is logged or learned."""
    project_of = cache(identify)
    for path, found in {each.path: each.found for each in intake.named(paths)}.items():
        try:
            reading = read_transcript(path)
        except InvalidInput as error:
            if found == "named":
                raise
            problems += [] if isinstance(error, UnknownFormat) else [str(error)]
            continue
        problems += map(str, reading.problems)
        for session, turns in reading.sessions:
            cwd = session.cwd or next((turn.cwd for turn in turns if turn.cwd), None)
            if not (cwd and opted_out(cwd, session.id)):
                yield Part(str(path), session, project_of(cwd, session.remote) if cwd else None, False, list(turns))


def _calls(parts: Iterable[Part]) -> Iterator[tuple[Part, int, ToolCall]]:
    """Each call that runs or writes something, once: a resumed or exported session repeats earlier ones."""
    seen = set[int]()
    for part in parts:
        own = set[int]()
        for place, turn in enumerate(part.turns):
            for call in (call for call in turn.calls if call.command or call.writes):
                key = hash((turn.at or (part.session.id, turn.line), turn.cwd, call))
                if key not in seen:
                    own.add(key)
                    yield part, place, call
        seen |= own


def _match(replay: Replay, part: Part, place: int, call: ToolCall, matched: str) -> Match:
    """Looks at what followed the call, up to the person's next words."""
    turn, between, reply = part.turns[place], list[Turn](), None
    for later in (part.turns[number] for number in range(place + 1, len(part.turns))):
        if later.role == "user" and later.text.strip():
            reply = later
            break
        between.append(later)
    answers = (each for each in between if each.role == "tool" and each.call_id == call.id)
    outcome = next((each.outcome for each in answers), None)
    objection = "" if outcome == "refused" else None
    if reply:
        stopped_for_it = (reply.interrupted or reply.refusal) and not any(each.calls for each in between)
        is_lesson = (part.session.id, reply.line) in replay.said_at
        if stopped_for_it or is_lesson or _forbids(reply.text, call, replay.guard, part):
            objection = one_line(redact(reply.text), 200)
    source = {"host": part.session.host, "session": part.session.id, "line": turn.line, "file": part.file}
    return Match(source, turn.at, one_line(redact(matched), 200), outcome, objection)


def _forbids(words: str, call: ToolCall, guard: Guard, part: Part) -> bool:
    """Whether these words, said to this call, would have given a guard like this one."""
    drafted = draft_guard(words[:2000], [call], [], part.project and part.project.root)
    if drafted and guard.command:
        return (drafted.command or "").split()[:1] == guard.command.split()[:1]
    return drafted is not None and not drafted.command and bool(drafted.content) == bool(guard.content)
