"""What the outcomes say should change about a lesson. Each is only offered: the person decides."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from reflect.guard.changing import as_options
from reflect.model.guard import LADDER, Guard
from reflect.model.note import Note, digest
from reflect.reports.stats.outcomes import Lesson
from reflect.state.activity import Event
from reflect.store.git import history
from reflect.store.git.runner import GitError
from reflect.text.strings import count

HEEDED = ("shown", "snoozed", "dismissed")
CARD_PREFIX = "g-"
_SNOOZES = 3
_SNOOZE_WINDOW = timedelta(days=30)
_PATH = re.compile(r"(?<![\w./~:@$*{<-])(?:\./)?(\.?[\w@-]+(?:[./][.\w@-]*\w)+/?|[\w-]+/)(?![\w*{<(/-])")


@dataclass(frozen=True)
class Suggestion:
    """One change to a lesson, with the reason for it."""

    kind: Literal["guard", "important", "step_down", "missing_path"]
    id: str
    title: str
    why: str
    offer: str
    command: str
    """What the person can run to take it up."""
    occasion: str
    """What prompted it. One that was turned down comes back only for another occasion."""
    guard: Guard | None = None
    """The guard as it would be."""
    changes: Mapping[str, object] = field(default_factory=dict)
    """The fields that taking it up would set. A missing path has none: the person rewords or forgets the lesson."""

    @property
    def key(self) -> str:
        """What is recorded when it is dismissed."""
        return f"{self.kind} {self.occasion}"

    @property
    def card_id(self) -> str:
        """What review knows it by."""
        return f"{CARD_PREFIX}{digest(self.id, self.key, length=8)}"

    def to_json(self) -> dict[str, Any]:
        """With the guard as it would stand in front matter."""
        return {**vars(self), "guard": self.guard and self.guard.to_fields()}


def suggest(
    taught: Sequence[Lesson],
    events: Iterable[Event],
    now: datetime,
    draft: Callable[[Lesson], Guard | None],
    folder_of: Callable[[Note], str | None],
) -> list[Suggestion]:
    """Those not dismissed. `draft` finds the guard to offer for a lesson, and `folder_of` its project's checkout."""
    about: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        about[event.note, event.kind].append(event)
    found: list[Suggestion | None] = []
    by_folder: dict[str | None, list[Note]] = defaultdict(list)
    for lesson in taught:
        note = lesson.note
        lower = _step_down(note, about[note.id, "snoozed"], now)
        found.append(lower or _step_up(lesson, about[note.id, "shown"], draft))
        by_folder[folder_of(note)].append(note)
    found += (each for folder, notes in by_folder.items() if folder for each in _missing_paths(notes, folder))
    return [each for each in found if each and each.key not in {event.detail for event in about[each.id, "dismissed"]}]


def _step_up(lesson: Lesson, shown: Sequence[Event], draft: Callable[[Lesson], Guard | None]) -> Suggestion | None:
    note, since = lesson.note, shown[0].at if shown else None
    repeats = [n for n in lesson.repeats if since and n.learned_at and n.learned_at >= since.replace(microsecond=0)]
    if not repeats:
        return None
    why = f"It was shown {count(len(shown), 'time')}, and you still had to say it {count(len(repeats), 'more time')}."
    guard = draft(lesson)
    if guard and guard.action != "block":
        action = LADDER[LADDER.index(guard.action) + 1]
        options = [] if note.guard else as_options(guard)
        guard = guard._replace(action=action)
        changes: dict[str, object] = {"guard.action": action} if note.guard else {"guard": guard.to_fields()}
        offer = f"Let its guard {action}." if note.guard else "Give it a guard that warns."
        command = shlex.join(["reflect", "guard", "set", note.id, action, *options])
        return Suggestion("guard", note.id, note.title, why, offer, command, repeats[-1].id, guard, changes)
    if note.important:
        return None
    offer = "Mark it as important, so that every session starts with it."
    return Suggestion(
        "important", note.id, note.title, why, offer, "reflect review", repeats[-1].id, changes={"important": True}
    )


def _step_down(note: Note, snoozes: Sequence[Event], now: datetime) -> Suggestion | None:
    if not note.guard or not note.accepted or note.guard.action == "watch":
        return None
    recent = [e.at for e in snoozes if e.detail == note.guard.action and e.at and now - e.at <= _SNOOZE_WINDOW]
    if len(recent) < _SNOOZES:
        return None
    lower = LADDER[LADDER.index(note.guard.action) - 1]
    return Suggestion(
        "step_down",
        note.id,
        note.title,
        f"You have snoozed its guard {len(recent)} times in {_SNOOZE_WINDOW.days} days.",
        f"Step it down from {note.guard.action} to {lower}.",
        f"reflect guard set {shlex.quote(note.id)} {lower}",
        f"{len(snoozes)}",
        note.guard._replace(action=lower),
        {"guard.action": lower},
    )


def _missing_paths(notes: Sequence[Note], folder: str) -> Iterator[Suggestion]:
    absent = {note.id: [p for p in _paths_in(note) if not os.path.lexists(os.path.join(folder, p))] for note in notes}
    known = _known_to_git(folder, {path for paths in absent.values() for path in paths})
    for note in notes:
        if gone := [path for path in absent[note.id] if path in known]:
            why = f"It names {', '.join(gone)}, which no longer {'exists' if len(gone) == 1 else 'exist'} in {folder}."
            offer, command = "Reword it, or forget it.", f"reflect forget {shlex.quote(note.id)}"
            yield Suggestion("missing_path", note.id, note.title, why, offer, command, " ".join(gone))


def _paths_in(note: Note) -> list[str]:
    globs = (*note.guard.paths, *note.guard.changed, *note.guard.unless.changed) if note.guard else ()
    guarded = [start for glob in globs for start in re.findall(r"^[^*?\[{]*(?:/|$)", glob)]
    names = {name.strip("/") for name in (*_PATH.findall(note.text), *guarded)}
    return sorted(name for name in names if name and not name.startswith("~") and ".." not in name)


def _known_to_git(folder: str, paths: set[str]) -> set[str]:
    """Much that looks like a path is none (`origin/main`, `Node.js`), so the history has to have held it."""
    if not paths:
        return set()
    try:
        files = history.ever_added(Path(folder), sorted(paths), timeout=10)
    except GitError:
        return set()  # No repository, no commit yet, or a history too long to wait for.
    return {path for path in paths if any(f"{file}/".startswith(f"{path}/") for file in files)}
