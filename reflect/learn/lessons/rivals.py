"""The latest word wins: a lesson supersedes its opposite, or the two wait for the person as a conflict."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from reflect.learn.lessons.lessons import Lessons
from reflect.model.note import CONFLICTS_WITH, Note

_CLOCK_SKEW = timedelta(hours=1)


class Rival(NamedTuple):
    """A lesson that cannot hold beside a new one."""

    note: Note
    named: bool = False
    """A verdict says that the new one replaces it, whatever their dates."""
    unclear: bool = False
    """The two may be meant for different things."""


def find_rivals(lessons: Lessons, others: Iterable[Note], lesson: str, correction: Note) -> list[Rival]:
    """Those that the lesson of this correction contradicts, or makes another choice than."""
    from reflect.learn.likeness import opposed, other_choice

    rivals = []
    for note in others:
        theirs = note.quote if note.kind != "pattern" or note.title.endswith("…") else note.title
        latest = (lessons.supporters(note) or [note])[-1]
        if latest.when and correction.when and latest.when > correction.when:
            choice = other_choice(lesson, theirs, latest.quote)
        else:
            choice = other_choice(theirs, lesson, correction.quote)
        if opposed(theirs, lesson):
            rivals.append(Rival(note))
        elif choice:
            rivals.append(Rival(note, unclear=choice == "unclear"))
    return rivals


def settle(lessons: Lessons, lesson: Note, correction: Note, rivals: Sequence[Rival], *, by_person: bool) -> None:
    """`correction` is the lesson's newest evidence. `by_person` says that they wrote or accepted it."""
    for rival in rivals:
        lesson, other = lessons.notes[lesson.id], lessons.notes[rival.note.id]
        if not lesson.current:
            return
        if not other.current or lesson.id in other.relations.get(CONFLICTS_WITH, ()):
            continue
        later = rival.named or is_later(correction, lessons.supporters(other) or [other])
        enforced = other.accepted and other.guard is not None and other.guard.action != "watch"
        protected = (other.by == "person" or other.important or enforced) and not by_person
        if later is None or rival.unclear or protected or other.project != lesson.project:
            raise_conflict(lessons, lesson, other)
        else:
            lessons.report.count_skipped("check consistency", "lessons that a later statement superseded")
            if later and lesson.relations.get(CONFLICTS_WITH) == [other.id]:  # Said again, and now plainly later.
                lesson = lessons.update(lesson, out_of_conflict(lesson))
            supersede(lessons, *((other, lesson) if later else (lesson, other)))


def raise_conflict(lessons: Lessons, lesson: Note, rival: Note) -> None:
    """The lesson waits for the person. So does its rival, unless they have accepted that."""
    lessons.report.count_skipped("check consistency", "conflicts that were raised for review")
    lessons.update(lesson, {"status": "pending", "relations": {**lesson.relations, CONFLICTS_WITH: [rival.id]}})


def out_of_conflict(note: Note) -> dict[str, object | None]:
    """The changes of fields that put a waiting note in force."""
    changes: dict[str, object | None] = {"status": None} if note.stored_status == "pending" else {}
    if CONFLICTS_WITH in note.relations:
        changes["relations"] = {name: to for name, to in note.relations.items() if name != CONFLICTS_WITH} or None
    return changes


def is_later(new: Note, old: Sequence[Note]) -> bool | None:
    """Whether `new` was said after all of `old`. None if that cannot be told."""
    orders = [_is_after(new, note) for note in old]
    return False if False in orders else None if None in orders else True


def _is_after(new: Note, old: Note) -> bool | None:
    if new.source.get("session") and new.source.get("session") == old.source.get("session"):
        gap = int(new.source.get("line", 0)) - int(old.source.get("line", 0))
        return gap > 0 if gap else None
    new_time, old_time = _sure_time(new), _sure_time(old)
    # Whatever a doubtful date says, the words were said before they were learned.
    if new_time and (old_at_latest := old_time or old.learned_at) and new_time > old_at_latest:
        return True
    if old_time and (new_at_latest := new_time or new.learned_at) and old_time > new_at_latest:
        return False
    return None


def _sure_time(note: Note) -> datetime | None:
    """When it was said, unless that is a guess or lies in the future."""
    if "session" not in note.source:
        return note.when
    if note.occurred_at is None or note.source.get("time") == "guessed":
        return None
    return None if note.learned_at and note.occurred_at > note.learned_at + _CLOCK_SKEW else note.occurred_at


def supersede(lessons: Lessons, old: Note, new: Note) -> None:
    """The old lesson and the corrections that back only it are kept, for audits and `--as-of`."""
    ended = [old, *(note for note in lessons.supporters(old) if set(note.supports) <= {old.id})]
    ended = [note for note in ended if note.id not in new.derived_from]
    lessons.update(new, {"supersedes": list(dict.fromkeys([*new.supersedes, *(note.id for note in ended)]))})
    for note in ended:
        lessons.update(note, {"status": "superseded"})
    lessons.change.record("supersede", old.id, [new.hash], superseded_by=new.id)
    lessons.report.superseded.append(old.id)


def merge_patterns(lessons: Lessons, note: Note, into: Note) -> None:
    """The corrections of `note` move to `into`, which supersedes it. A turn that backs both is counted once."""
    counted = {lessons.turn_of(each) for each in lessons.supporters(into)} - {None}
    moved = []
    for each in lessons.supporters(note):
        if into.id in each.supports or lessons.turn_of(each) not in counted:
            supports = dict.fromkeys([*(to for to in each.supports if to != note.id), into.id])
            moved.append(lessons.update(each, {"supports": list(supports)}))
    if moved:
        lessons.change.record_derivation(into.id, moved)
    supersede(lessons, note, into)
