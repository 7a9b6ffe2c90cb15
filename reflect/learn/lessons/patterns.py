"""Puts each correction under the pattern that it supports or starts, and settles that against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass

from reflect.guard.correction.drafting import draft_guard
from reflect.index.standing import counted_version
from reflect.learn.lessons.corrections import holds_quote, write_correction
from reflect.learn.lessons.lessons import Lessons, chronological
from reflect.learn.lessons.rivals import Rival, find_rivals, settle
from reflect.learn.likeness import adds_to, same_lesson, similarity
from reflect.learn.ranking import lesson_in
from reflect.learn.user_turns import UserTurn
from reflect.model.guard import Guard
from reflect.model.ids import worded_ids
from reflect.model.note import Note
from reflect.model.outright import as_lesson
from reflect.model.substance import same_substance
from reflect.store.resources import fill
from reflect.text.markdown import block_quote
from reflect.text.strings import one_line, slug

_COMPARED_QUOTES = 3


@dataclass(frozen=True)
class Teaching:
    """One lesson of a turn or a correction, and what is known about it."""

    basis: str
    """Why it is taken for a lesson: `outright`, `written down`, `repeat`, `judge`, `verdict` or `by hand`."""
    lesson: str = ""
    """Without it, the person's own words are the lesson."""
    quote: str = ""
    """The words of the turn that say it."""
    same_as: Sequence[Note] = ()
    replaces: Note | None = None
    guard: Guard | None = None
    accepted: bool = False
    compared: bool = False
    """It has been held against the known lessons already, so a likeness of words does not overrule that."""


@dataclass(frozen=True)
class _Place:
    """Where a lesson belongs among the known ones."""

    pattern: Note | None
    lone: Sequence[Note]
    """The corrections that say the same, and back no pattern."""
    rivals: Sequence[Rival]


def teach_turn(lessons: Lessons, said: UserTurn, teaching: Teaching) -> Note:
    """Writes the turn's correction, unless it is evidence of this lesson already, and returns the pattern."""
    words = teaching.quote or said.text
    unwritten = Note("", "correction", "", block_quote(words), project=said.project, by="reflect", occurred_at=said.at)
    place = _find_place(lessons, unwritten, teaching)
    earlier = [*lessons.corrections_of(said.id), *lessons.corrections_of(said.resends or "")]
    if place.pattern and (counted := [note for note in earlier if place.pattern.id in note.supports]):
        if counted[0].held_back:
            lessons.record_learned(lessons.turn_of(counted[0]) or said.id, counted[0], teaching.basis)
        return _refine(lessons, place.pattern, None, teaching)
    correction = write_correction(lessons, said, teaching.quote, teaching.basis, accepted=teaching.accepted)
    return _attach(lessons, correction, said, teaching, place)


def teach_correction(lessons: Lessons, correction: Note, teaching: Teaching) -> Note:
    """Returns the pattern that a correction, such as a hand-written one, now supports."""
    return _attach(lessons, correction, None, teaching, _find_place(lessons, correction, teaching))


def wordings(lessons: Lessons, note: Note) -> list[str]:
    """The ways in which a lesson has been put."""
    if note.kind != "pattern":
        return [note.quote]
    quotes = [correction.quote for correction in lessons.supporters(note)[-_COMPARED_QUOTES:]]
    return list(dict.fromkeys([note.quote if note.title.endswith("…") else note.title, *quotes]))


def pattern_of(lessons: Lessons, note: Note) -> Note | None:
    """The current pattern that a note is or supports, following one that was accepted for all projects."""
    if note.kind == "pattern":
        return note
    for lesson in note.supports:
        pattern = lessons.notes.get(lesson)
        widened = pattern and lessons.notes.get(pattern.standing.superseded_by or "")
        if widened and widened.usable and note.id in widened.derived_from:
            return widened
        if pattern and pattern.current:
            return pattern
    return None


def new_wording(lessons: Lessons, correction: Note) -> str:
    """The title of a learned correction, if the person has reworded that and left the quote alone."""
    reworded = correction.by != "person" and not holds_quote(correction.quote, correction.title)
    hashes = [e.evidence[e.sources.index(correction.id)] for e in lessons.entries if correction.id in e.sources]
    old = hashes and counted_version(lessons.index.store.root, correction.path, correction.id, hashes[-1])
    return correction.title if reworded and old and same_substance(old.quote, correction.quote) else ""


def may_reword(lessons: Lessons, pattern: Note) -> bool:
    """Only what we worded, and what the person has neither accepted, edited nor had written down."""
    wording = lessons.wording_of(pattern)
    ours = wording is not None and pattern.hash in wording.evidence and wording.detail.get("basis") != "written down"
    return ours and not pattern.accepted


def reword(lessons: Lessons, pattern: Note, lesson: str, basis: str) -> Note:
    """Gives a pattern another wording, under the same id."""
    pattern = lessons.rewrite(pattern, pattern_text(lesson))
    lessons.record_wording(pattern, basis)
    lessons.report.note_update(pattern.id)
    return pattern


def pattern_text(lesson: str) -> str:
    """The lesson's first line is the heading, however long. A list below it is quoted, so that it stays text."""
    line, _, rest = lesson.strip().partition("\n")
    return fill("pattern.md", title=one_line(line).removesuffix("."), lesson=block_quote(rest))


def _find_place(lessons: Lessons, correction: Note, teaching: Teaching) -> _Place:
    near = [] if teaching.compared else _near(lessons, correction, teaching)
    named = {pattern.id for note in teaching.same_as if (pattern := pattern_of(lessons, note))}
    others = {note.id: note for note in near if note.id not in named}.values()
    rivals = find_rivals(lessons, others, teaching.lesson or correction.quote, correction)
    if replaced := teaching.replaces:
        rivals = [Rival(replaced, named=True), *(r for r in rivals if r.note.id != replaced.id)]
    rival_ids = {rival.note.id for rival in rivals}
    # A turn whose transcript named no folder is likelier from a project that has this lesson than meant for all.
    placeless = correction.project is None and correction.by != "person"
    same = [note for note in teaching.same_as if (placeless and note.current) or _in_scope(note, correction)]
    same = [note for note in same if rival_ids.isdisjoint((note.id, *note.supports))]
    same = same or _alike(lessons, correction, [note for note in near if note.id not in rival_ids], teaching)
    pattern = next(filter(None, (pattern_of(lessons, note) for note in same)), None)
    lone = [note for note in same if note.kind == "correction" and not pattern_of(lessons, note)]
    return _Place(pattern, lone, rivals)


def _near(lessons: Lessons, correction: Note, teaching: Teaching) -> list[Note]:
    """The patterns and lone corrections that are worth comparing it with."""
    text = f"{teaching.lesson}\n{correction.quote}"
    found = (pattern_of(lessons, note) or note for note in lessons.near(text, correction.project))
    near = [note for note in found if _in_scope(note, correction) and note.id != correction.id]
    return list({note.id: note for note in near}.values())


def _in_scope(note: Note, correction: Note) -> bool:
    """Whether it is a lesson that holds where the correction does."""
    same_project = note.project == correction.project or (note.project is None and note.kind == "pattern")
    is_lesson = note.kind in ("pattern", "correction")
    return is_lesson and note.current and same_project and note.context == correction.context


def _alike(lessons: Lessons, correction: Note, near: Sequence[Note], teaching: Teaching) -> list[Note]:
    """The nearest pattern that teaches the same, and the lone corrections that do."""
    if teaching.lesson and (same := [note for note in near if same_substance(note.lesson, teaching.lesson)]):
        return same
    # Of a turn that only says "write that down", the words tell nothing about the lesson.
    texts = [teaching.lesson] if teaching.basis == "written down" else [teaching.lesson, correction.quote]
    own = [lessons.meaning.statement(text) for text in dict.fromkeys(texts) if text and near]
    scored = []
    for note in near:
        if adds_to(teaching.lesson, note.lesson):
            continue
        theirs = map(lessons.meaning.statement, wordings(lessons, note))
        if alike := [similarity(a, b) for b in theirs for a in own if same_lesson(a, b)]:
            scored.append((-max(alike), note.id, note))
    return [note for _, _, note in sorted(scored)]


def _attach(lessons: Lessons, correction: Note, said: UserTurn | None, teaching: Teaching, place: _Place) -> Note:
    if place.pattern:
        pattern = _refine(lessons, place.pattern, said, teaching)
    else:
        pattern = _start(lessons, sorted([*place.lone, correction], key=chronological), correction, said, teaching)
    linked = []
    for note in (lessons.notes[each.id] for each in (*place.lone, correction)):
        supports = [*note.supports, pattern.id]
        linked.append(note if pattern.id in note.supports else lessons.update(note, {"supports": supports}))
    lessons.change.record_derivation(pattern.id, linked)
    settle(lessons, pattern, correction, place.rivals, by_person=teaching.accepted or correction.by == "person")
    return lessons.notes[pattern.id]


def _own_words(correction: Note) -> str:
    if correction.by != "person":
        return lesson_in(correction.quote)
    if correction.body == correction.text:
        return as_lesson(correction.quote)
    return correction.title if correction.body.startswith(">") else f"{correction.title}\n{correction.body}"


def _start(lessons: Lessons, evidence: Sequence[Note], newest: Note, said: UserTurn | None, teaching: Teaching) -> Note:
    lesson = teaching.lesson or _own_words(newest)
    calls = (said.before, said.after, said.root) if said else ((), (), None)
    accepted = teaching.accepted or newest.by == "person"
    # Any other pattern's guard is drafted and replayed at the end of the run.
    guard = teaching.guard or (draft_guard(newest.quote, *calls) if accepted else None)
    # The person deleted this pattern and has now said it again: it comes back under the id that its evidence names.
    deleted = [lesson for note in evidence for lesson in note.supports if lesson not in lessons.notes]
    stems = worded_ids("p", lesson, "lesson", evidence[0].id)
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
        "accepted": accepted or None,
    }
    pattern = lessons.create(path, fields, pattern_text(lesson))
    lessons.record_wording(pattern, teaching.basis)
    return pattern


def _refine(lessons: Lessons, pattern: Note, said: UserTurn | None, teaching: Teaching) -> Note:
    changes: dict[str, object] = {}
    # Not on a pattern that the person has been through: a guard that they took out must stay out.
    if not pattern.guard and (teaching.accepted or not pattern.accepted):
        drafted = None
        if said and teaching.accepted:
            drafted = draft_guard(teaching.quote or said.text, said.before, said.after, said.root)
        if guard := teaching.guard or drafted:
            changes["guard"] = guard.to_fields()
    if teaching.accepted and not pattern.accepted:
        changes["accepted"] = True
    if said or changes:
        lessons.report.note_update(pattern.id)
        lessons.report.titles[pattern.id] = pattern.lesson
    return lessons.update(pattern, changes) if changes else pattern
