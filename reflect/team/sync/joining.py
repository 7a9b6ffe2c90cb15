"""What two machines each made for one lesson becomes one note."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations

from reflect.index.index import Index
from reflect.index.terms import terms
from reflect.learn.lessons.lessons import Lessons, chronological
from reflect.learn.lessons.patterns import wordings
from reflect.learn.lessons.rivals import merge_patterns
from reflect.learn.repair import repair
from reflect.model.guard import LADDER
from reflect.model.ledger import in_force
from reflect.model.note import Note, digest
from reflect.model.substance import same_substance

_COMMON_TERMS = {"use", "alway", "never"}
"""Stemmed. Most lessons have one, so sharing it says nothing."""


def join_patterns(lessons: Lessons, compared: Collection[str], unapproved: Collection[str]) -> dict[str, str]:
    """Returns each pattern that went into another. Pairs within `compared` were looked at by an earlier sync.

    Those that are `unapproved` are left alone, or somebody else's guard would pass for the person's own change.
    """
    joined: dict[str, str] = {}
    _follow_earlier_joins(lessons, unapproved)
    for first, second in _pairs(lessons, compared):
        while first in joined:
            first = joined[first]
        if first == second or second in joined or first in unapproved or second in unapproved:
            continue
        kept, other = sorted((lessons.notes[first], lessons.notes[second]), key=_precedence)
        if not _same(lessons, kept, other):
            continue
        if _guards_differ(kept, other):
            lessons.report.notices.append(f"{kept.id} and {other.id} teach one lesson, but each has its own guard")
            continue
        merge_patterns(lessons, other, _carry_over(lessons, other, kept))
        lessons.change.record("merge", other.id, [_state(other)], into=kept.id)
        lessons.change.reasons.append(f"{other.id} teaches the same as {kept.id}.")
        joined[other.id] = kept.id
    if lessons.change:
        lessons.restand()
        repair(lessons)
    return joined


def drop_repeated_discoveries(lessons: Lessons) -> None:
    """Two machines that read one transcript each note its fixes in their own file, under the same ids."""
    first: dict[str, Note] = {}
    repeats = []
    for note in sorted(lessons.index.notes("discovery"), key=lambda note: note.stored_status == "pending"):
        if (kept := first.setdefault(note.id, note)) is not note and kept.hash == note.hash:
            repeats.append(note)
    for note in sorted(repeats, key=lambda note: -(note.line or 0)):
        lessons.change.remove(note)


def _pairs(lessons: Lessons, compared: Collection[str]) -> Iterator[tuple[str, str]]:
    """Those made on different machines that share a word. Two that one machine made were kept apart on purpose."""
    patterns = sorted((note for note in lessons.of_kind("pattern") if note.status == "active"), key=_precedence)
    if all(note.id in compared for note in patterns):
        return
    makers, split_again = _makers(lessons.index), {entry.id for entry in lessons.entries if entry.action == "merge"}
    words = {note.id: set(terms(" ".join(wordings(lessons, note)))) - _COMMON_TERMS for note in patterns}
    for a, b in combinations(patterns, 2):
        if (a.id in compared and b.id in compared) or a.audience != b.audience:
            continue
        apart = makers.get(a.id) != makers.get(b.id) or (a.id not in makers and same_substance(a.text, b.text))
        if apart and words[a.id] & words[b.id] and not {a.id, b.id} & split_again:
            yield a.id, b.id


def _makers(index: Index) -> dict[str, str]:
    """The ledger file that first names each derived note."""
    lines = defaultdict(list)
    for note_id, at, path in index.catalogue.derivations():
        lines[note_id].append((at, path))
    return {note_id: min(found)[1] for note_id, found in lines.items()}


def _precedence(note: Note) -> tuple[object, ...]:
    """What the person has vouched for stays, then the older."""
    strength = LADDER.index(note.guard.action) if note.guard and note.accepted else -1
    return not note.accepted, note.by != "person", -strength, chronological(note)


def _same(lessons: Lessons, a: Note, b: Note) -> bool:
    from reflect.learn.likeness import opposed, same_lesson

    pairs = [(one, other) for one in wordings(lessons, a) for other in wordings(lessons, b)]
    if any(opposed(*pair) for pair in pairs):
        return False
    if a.accepted and b.accepted:  # One remark can hold two lessons, so here only the person's wording counts.
        pairs = pairs[:1]
    return any(same_lesson(*map(lessons.meaning.statement, pair)) for pair in pairs)


def _guards_differ(a: Note, b: Note) -> bool:
    return bool(a.accepted and b.accepted and a.guard and b.guard and a.guard.check != b.guard.check)


def _carry_over(lessons: Lessons, other: Note, kept: Note) -> Note:
    changes: dict[str, object] = {}
    if other.accepted and not kept.accepted:
        changes |= {"accepted": True, "guard": other.guard and other.guard.to_fields()}
    elif other.guard and other.accepted == kept.accepted:
        stronger = kept.guard is None or LADDER.index(other.guard.action) > LADDER.index(kept.guard.action)
        if stronger:
            changes["guard"] = other.guard.to_fields()
    if other.important and not kept.important:
        changes["important"] = True
    if set(other.tags) - set(kept.tags):
        changes["tags"] = list(dict.fromkeys(kept.tags + other.tags))
    return lessons.update(kept, changes) if changes else kept


def _state(note: Note) -> str:
    return digest(repr((note.accepted, note.important, note.guard)))


def _follow_earlier_joins(lessons: Lessons, unapproved: Collection[str]) -> None:
    """A machine that was away may have accepted a pattern, or added evidence to it, after it went into another."""
    joins = {entry.id: entry for entry in in_force(lessons.entries) if entry.action == "merge"}
    for note_id, entry in joins.items():
        trail = [note_id]
        while trail[-1] in joins and (into := str(joins[trail[-1]].detail.get("into"))) not in trail:
            trail.append(into)
        other, kept = lessons.notes.get(note_id), lessons.notes.get(trail[-1])
        if not (other and kept and kept.usable) or other.usable or other.id in unapproved:
            continue
        if _state(other) not in entry.evidence:
            if _guards_differ(kept, other):
                lessons.report.notices.append(f"{other.id} went into {kept.id}, which has another guard")
            else:
                kept = _carry_over(lessons, other, kept)
            lessons.change.record("merge", other.id, [_state(other)], into=kept.id)
        if lessons.supporters(other):
            merge_patterns(lessons, other, kept)
