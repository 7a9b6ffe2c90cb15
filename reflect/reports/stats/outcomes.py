"""Whether each lesson worked: what was done with it, and whether it was still broken or had to be said again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from reflect.guard.replay.results import Place, Replay
from reflect.index.index import Index
from reflect.learn.lessons.lessons import chronological
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.model.note import Note
from reflect.reports.stats.switching_on import before_and_after, switched_on
from reflect.state.activity import Event
from reflect.workspace import Workspace

COUNTED = ("shown", "watched", "warned", "blocked", "snoozed")
ENOUGH_OCCASIONS = 5


@dataclass(frozen=True)
class Lesson:
    """A pattern, with each time that the person said it."""

    note: Note
    said: Sequence[Note]
    """Oldest first."""
    founding: Sequence[Note]
    """Those that it was made from. Until then, `reflect` had nothing to show or to guard."""
    root: Path
    """Of its knowledge base."""

    @property
    def learned(self) -> tuple[datetime | None, Place | None]:
        """When and where it was last said before it became a pattern."""
        return (self.founding[-1].when, _place(self.founding[-1])) if self.founding else (self.note.when, None)

    @property
    def repeats(self) -> list[Note]:
        """The times that the person had to say it after it was learned."""
        start = self.founding[-1] if self.founding else self.note
        return [note for note in self.said if chronological(note) > chronological(start)]

    def replay(self, guard: Guard, *, all_projects: bool = False) -> Replay:
        """A trial of this guard against the lesson's history, yet to be run."""
        places = [place for place in map(_place, self.said) if place]
        first = self.said[0] if self.founding else self.note
        project = None if all_projects else self.note.project
        return Replay(self.note.id, guard, project, first.when, places, _place(first))


def lessons(index: Index, patterns: Sequence[Note]) -> list[Lesson]:
    """These patterns, each with the corrections behind it."""
    evidence = index.by_id(source for pattern in patterns for source in pattern.standing.evidence)
    first_change: dict[str, str] = {}
    made_from: dict[str, set[str]] = defaultdict(set)
    for entry in index.entries("derive"):
        if first_change.setdefault(entry.id, entry.change) == entry.change:
            made_from[entry.id].update(entry.sources)
    found = []
    for pattern in patterns:
        sources = (evidence[source] for source in pattern.standing.evidence if source in evidence)
        said = sorted((note for note in sources if note.kind == "correction"), key=chronological)
        founding = [] if pattern.by == "person" else [n for n in said if n.id in made_from[pattern.id]] or said[:1]
        found.append(Lesson(pattern, said, founding, index.store.root))
    return found


def all_lessons(workspace: Workspace) -> list[Lesson]:
    """Of every knowledge base that is read here, by id."""
    indexes = [source.index for source in reversed(workspace.sources())]
    found = {each.note.id: each for index in indexes for each in lessons(index, index.notes("pattern"))}
    return [found[name] for name in sorted(found)]


def outcomes(taught: Sequence[Lesson], replays: Sequence[Replay], events: Iterable[Event]) -> list[dict[str, Any]]:
    """One row for each lesson, those that still go wrong first."""
    times, tokens = Counter[tuple[str, str]](), Counter[str]()
    for event in events:
        times[event.note, event.kind] += 1
        tokens[event.note] += event.tokens
    by_id, rows = {replay.id: replay for replay in replays}, []
    for lesson in taught:
        note, replay = lesson.note, by_id.get(lesson.note.id)
        since = switched_on(lesson.root, note)
        counts = {kind: times[note.id, kind] for kind in COUNTED}
        matches = replay.matches if replay else []
        counts["broken"] = sum(1 for match in matches if match.ran and match.follows(*lesson.learned))
        counts["repeated"] = len(lesson.repeats)
        # A call that was let through is in the transcript as well, and is one occasion.
        calls = counts["blocked"] + max(counts["broken"], counts["warned"] + counts["watched"])
        rows.append(
            {
                "id": note.id,
                "title": note.title,
                "project": note.project,
                "status": note.status,
                "action": note.guard and (note.guard.action if note.accepted else "watch"),
                "learned": lesson.learned[0] and format_time(lesson.learned[0]),
                **counts,
                "switched_on": since and format_time(since),
                **(before_and_after(replay, since) if replay else {"before": None, "after": None}),
                "said": len(lesson.said),
                "tokens": tokens[note.id],
                "too_few": counts["shown"] + counts["repeated"] + calls < ENOUGH_OCCASIONS,
            }
        )
    return sorted(rows, key=lambda row: (-row["repeated"], -row["broken"], -row["blocked"], -row["shown"], row["id"]))


def _place(note: Note) -> Place | None:
    session, line = note.source.get("session"), note.source.get("line")
    return (str(session), line) if session and isinstance(line, int) else None
