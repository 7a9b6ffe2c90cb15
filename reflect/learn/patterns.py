"""The consistency stage: puts each correction under the pattern that it supports, replaces or starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from reflect.guard.draft import draft_guard
from reflect.index.standing import counted_version
from reflect.learn.corrections import holds_quote
from reflect.learn.lessons import Lessons, chronological
from reflect.learn.likeness import opposed, same_lesson, similarity
from reflect.learn.ranking import lesson_sentence, title_for
from reflect.learn.said import Said
from reflect.model.guard import Guard
from reflect.model.note import Note, digest
from reflect.model.substance import same_substance
from reflect.model.text import block_quote, code_span, one_line, slug
from reflect.store.resources import fill

CONFLICTS_WITH = "conflicts_with"
_COMPARED_QUOTES = 3


@dataclass(frozen=True)
class Ruling:
    """What is known about a correction beyond its words."""

    lasting: bool = False
    """It is a rule, so it needs no repeat to become a pattern."""
    lesson: str = ""
    same_as: Sequence[Note] = ()
    replaces: Note | None = None
    guard: Guard | None = None
    accepted: bool = False
    compared: bool = False
    """A judge has seen the nearest patterns, so likeness does not overrule it."""


def teach(lessons: Lessons, correction: Note, said: Said | None, ruling: Ruling) -> Note | None:
    """Returns the pattern that the correction now supports, if there is one."""
    others = [note for note in lessons.notes.values() if _in_play(note, correction)]
    rivals = _rivals(lessons, correction, others, ruling)
    if correction.project is None and correction.by != "person":
        # Its transcript named no folder. It is likelier from a project that has this lesson than meant for all.
        others += [note for note in lessons.of_kind("pattern") if note.usable and note.project and not note.context]
    rival_ids = {rival.id for rival in rivals}
    compatible = {note.id: note for note in others if rival_ids.isdisjoint((note.id, *note.supports))}
    same = [compatible[note.id] for note in ruling.same_as if note.id in compatible]
    same = same or _alike(lessons, correction, list(compatible.values()), ruling)
    pattern = next(filter(None, (_pattern_of(lessons, note) for note in same)), None)
    evidence = [note for note in same if note.kind == "correction" and not _pattern_of(lessons, note)]
    if pattern is None:
        sessions = {note.source.get("session", note.id) for note in (correction, *evidence)}
        if not (ruling.lasting or len(sessions) > 1 or any(rival.kind == "pattern" for rival in rivals)):
            _settle(lessons, correction, correction, rivals, ruling)
            return None
        pattern = _start(lessons, sorted([*evidence, correction], key=chronological), correction, said, ruling)
    else:
        pattern = _refine(lessons, pattern, said, ruling)
    _support(lessons, pattern, [*evidence, correction])
    _settle(lessons, pattern, correction, rivals, ruling)
    return lessons.notes[pattern.id]


def wordings(lessons: Lessons, note: Note) -> list[str]:
    """The ways in which a lesson has been put."""
    if note.kind != "pattern":
        return [note.quote]
    quotes = [correction.quote for correction in lessons.supporters(note)[-_COMPARED_QUOTES:]]
    return list(dict.fromkeys([note.quote if note.title.endswith("…") else note.title, *quotes]))


def leads_into(title: str, quote: str) -> bool:
    """Whether the title only introduces the lesson, as "Always run these before a push:" does a list."""
    return bool(one_line(quote).casefold().partition(f"{title.casefold()}:")[2])


def new_wording(lessons: Lessons, correction: Note) -> str:
    """The title of a learned correction, if the person has reworded that and left the quote alone."""
    reworded = correction.by != "person" and not holds_quote(correction.quote, correction.title)
    hashes = [e.evidence[e.sources.index(correction.id)] for e in lessons.entries if correction.id in e.sources]
    old = hashes and counted_version(lessons.index.store.root, correction.path, correction.id, hashes[-1])
    return correction.title if reworded and old and same_substance(old.quote, correction.quote) else ""


def _rivals(lessons: Lessons, correction: Note, others: Sequence[Note], ruling: Ruling) -> list[Note]:
    """The patterns and lone corrections that this correction contradicts, or is said to replace."""
    texts = {ruling.lesson or correction.quote, correction.quote}
    rivals = [note for note in others if _stands_alone(lessons, note) and _opposes(lessons, note, texts)]
    if ruling.compared:  # A judge's "the same" outweighs a likeness of words that looks like a contradiction.
        the_same = {each for note in ruling.same_as for each in (note.id, *note.supports)}
        rivals = [rival for rival in rivals if rival.id not in the_same]
    if ruling.replaces and ruling.replaces not in rivals:
        rivals.append(ruling.replaces)
    return rivals


def _in_play(note: Note, correction: Note) -> bool:
    """Whether it is another lesson that holds where the correction does."""
    same_scope = note.project == correction.project or (note.project is None and note.kind == "pattern")
    same_scope &= note.context == correction.context
    return note.kind in ("pattern", "correction") and note.usable and same_scope and note.id != correction.id


def _pattern_of(lessons: Lessons, note: Note) -> Note | None:
    """The pattern in use that it is or supports, following one that was accepted for all projects."""
    if note.kind == "pattern":
        return note
    for lesson in note.supports:
        pattern = lessons.notes.get(lesson)
        widened = pattern and lessons.notes.get(pattern.standing.superseded_by or "")
        if widened and widened.usable and note.id in widened.derived_from:
            return widened
        if pattern and pattern.usable:
            return pattern
    return None


def _stands_alone(lessons: Lessons, note: Note) -> bool:
    return note.kind == "pattern" or _pattern_of(lessons, note) is None


def _opposes(lessons: Lessons, note: Note, texts: Iterable[str]) -> bool:
    return any(opposed(wording, text) for wording in wordings(lessons, note) for text in texts)


def _alike(lessons: Lessons, correction: Note, candidates: Sequence[Note], ruling: Ruling) -> list[Note]:
    """The nearest pattern that teaches the same, and the lone corrections that do."""
    if ruling.lesson and (same := [note for note in candidates if same_substance(note.title, _title(ruling.lesson))]):
        return same
    if ruling.compared:
        return []
    own = [lessons.meaning.statement(text) for text in dict.fromkeys(filter(None, (ruling.lesson, correction.quote)))]
    scored = []
    for note in candidates:
        theirs = map(lessons.meaning.statement, wordings(lessons, note)) if _stands_alone(lessons, note) else ()
        if alike := [similarity(a, b) for b in theirs for a in own if same_lesson(a, b)]:
            scored.append((-max(alike), note.id, note))
    return [note for _, _, note in sorted(scored)]


def _title(lesson: str) -> str:
    return one_line(lesson, 200).removesuffix(".")


def _start(lessons: Lessons, evidence: Sequence[Note], newest: Note, said: Said | None, ruling: Ruling) -> Note:
    # The plainest statement of it gives the wording: one by the person's hand, else the outright one, else the first.
    worded = newest if ruling.lasting else evidence[0]
    point = lesson_sentence(worded.quote)
    title = _title(ruling.lesson) or (worded.title if worded.by == "person" else one_line(title_for(point)))
    calls = (said.before, said.after, said.root) if said else ((), (), None)
    guard = ruling.guard or draft_guard(newest.quote, *calls)
    # The person deleted this pattern and has now said it again: it comes back under the id that its evidence names.
    deleted = [lesson for note in evidence for lesson in note.supports if lesson not in lessons.notes]
    stems = (f"p-{slug(title, 32) or 'lesson'}-{digest(evidence[0].id, str(n), length=4)}" for n in count())
    if deleted and slug(deleted[0], 80) == deleted[0] and lessons.change.read(f"patterns/{deleted[0]}.md") is None:
        note_id, path = deleted[0], f"patterns/{deleted[0]}.md"
    else:
        note_id, path = lessons.free_path("patterns", stems)
    fields = {
        "id": note_id,
        "project": newest.project,
        "context": newest.context,
        "occurred_at": evidence[0].when,
        "learned_at": lessons.change.at,
        "guard": guard and guard.to_fields(),
        "by": "reflect",
        "accepted": ruling.accepted or worded.by == "person" or None,
    }
    lines = []
    if not ruling.lesson and leads_into(title, worded.quote):
        lines.append(block_quote(worded.quote))
    elif not ruling.lesson and title.endswith("…"):
        lines.append(block_quote(point))
    if guard and guard.command and guard.instead:
        lines.append(f"Run {code_span(guard.instead)} instead of {code_span(guard.command)}.")
    return lessons.create(path, fields, fill("pattern.md", title=title, lesson="\n\n".join(lines)))


def _refine(lessons: Lessons, pattern: Note, said: Said | None, ruling: Ruling) -> Note:
    changes: dict[str, object] = {}
    guard = ruling.guard or (said and draft_guard(said.text, said.before, said.after, said.root))
    # Not on a pattern that the person has been through: a guard that they took out must stay out.
    if guard and not pattern.guard and (ruling.accepted or not pattern.accepted):
        changes["guard"] = guard.to_fields()
    if ruling.accepted and not pattern.accepted:
        changes["accepted"] = True
    if pattern.id not in lessons.report.written["patterns"] + lessons.report.updated:
        lessons.report.updated.append(pattern.id)
        lessons.report.titles[pattern.id] = pattern.title
    return lessons.update(pattern, changes) if changes else pattern


def _support(lessons: Lessons, pattern: Note, corrections: Sequence[Note]) -> None:
    linked = [
        note if pattern.id in note.supports else lessons.update(note, {"supports": [*note.supports, pattern.id]})
        for note in (lessons.notes[correction.id] for correction in corrections)
    ]
    lessons.change.record_derivation(pattern.id, linked)


def _settle(lessons: Lessons, lesson: Note, correction: Note, rivals: Sequence[Note], ruling: Ruling) -> None:
    """A later statement supersedes an earlier one. Where neither is plainly later, the person has to choose."""
    for rival in rivals:
        lesson, rival = lessons.notes[lesson.id], lessons.notes[rival.id]
        latest = (lessons.supporters(rival) or [rival])[-1]
        order = 1 if ruling.replaces and rival.id == ruling.replaces.id else _order(correction, latest)
        enforced = rival.accepted and rival.guard is not None and rival.guard.action != "watch"
        by_person = ruling.accepted or correction.by == "person"
        protected = (rival.by == "person" or rival.important or enforced) and not by_person
        if not lesson.usable:
            return
        if order == 0 or protected or rival.project != lesson.project:
            lessons.report.turn_away("check consistency", "conflicts that were raised for review")
            lessons.update(lesson, {"status": "pending", "relations": {**lesson.relations, CONFLICTS_WITH: [rival.id]}})
        else:
            lessons.report.turn_away("check consistency", "lessons that a later statement superseded")
            supersede(lessons, *((rival, lesson) if order > 0 else (lesson, rival)))


def _order(new: Note, old: Note) -> int:
    """1 if `new` was said after `old`, -1 if before, 0 if that cannot be told."""
    if new.source.get("session") and new.source.get("session") == old.source.get("session"):
        gap = float(new.source.get("line", 0) - old.source.get("line", 0))
    else:
        gap = (new.when - old.when).total_seconds() if new.when and old.when else 0.0
    return (gap > 0) - (gap < 0)


def supersede(lessons: Lessons, old: Note, new: Note) -> None:
    """The old lesson and the corrections that back only it are kept, for audits and `--as-of`."""
    ended = [old, *(note for note in lessons.supporters(old) if set(note.supports) <= {old.id})]
    ended = [note for note in ended if note.id not in new.derived_from]
    lessons.update(new, {"supersedes": list(dict.fromkeys([*new.supersedes, *(note.id for note in ended)]))})
    for note in ended:
        lessons.update(note, {"status": "superseded"})
    lessons.change.record("supersede", old.id, [new.hash], superseded_by=new.id)
    lessons.report.superseded.append(old.id)
