"""Repairs or retires each derived note whose evidence was edited, deleted or superseded, and restores it on return."""

from collections.abc import Iterator

from reflect.index.standing import counted_version
from reflect.learn.lessons.lessons import Lessons
from reflect.model.ledger import Entry, in_force
from reflect.model.lifecycle import baselines
from reflect.model.note import Note
from reflect.model.substance import same_substance
from reflect.store.change import read_inside
from reflect.store.notes.layout import kind_of
from reflect.text.decoding import searchable_text
from reflect.text.markdown import block_quote
from reflect.text.strings import one_line

_ENDINGS = ("retire", "restore", "forget")


def repair(lessons: Lessons) -> None:
    """Patterns first, then what is built on them."""
    unreadable = _unreadable_text(lessons)
    _record_deletions(lessons, unreadable)
    for patterns in (True, False):
        counted, entries_before = baselines(lessons.entries), len(lessons.change.entries)
        endings = {entry.id: entry for entry in in_force(lessons.entries) if entry.action in _ENDINGS}
        for note in [note for note in lessons.notes.values() if (note.kind == "pattern") == patterns]:
            # A file with a typo in its header is not a deleted note.
            if note.by == "person" or any(source in unreadable for source in note.standing.lost):
                continue
            ending = endings.get(note.id)
            if note.stored_status == "expired" and ending and ending.action == "retire" and _has_enough(note):
                _restore(lessons, note, ending)
            elif note.stored_status in ("active", "pending") and note.status != "superseded" and note.standing.derived:
                _mend(lessons, note, counted.get(note.id, {}))
        if len(lessons.change.entries) > entries_before:
            lessons.restand()


def restore_exceptions(lessons: Lessons) -> None:
    """Release 0.1.0 titled a pattern with one sentence of its rule. The exception that it left out goes below that."""
    for pattern in lessons.of_kind("pattern"):
        if pattern.by != "reflect" or not pattern.usable or lessons.wording_of(pattern):
            continue
        from reflect.model.outright import outright_rules

        rules = (rule for note in lessons.supporters(pattern) for rule in outright_rules(note.quote))
        whole = next((rule.lesson for rule in rules if rule.lesson.startswith(f"{pattern.title}. ")), "")
        if (rest := whole.removeprefix(f"{pattern.title}. ")) and one_line(rest) not in pattern.lesson:
            pattern = lessons.rewrite(pattern, f"{lessons.change.body_of(pattern)}\n\n{block_quote(rest)}")
            lessons.record_wording(pattern, "outright")
            lessons.report.note_update(pattern.id)


def _restore(lessons: Lessons, note: Note, retirement: Entry) -> None:
    """It comes back as it was: in use, or still waiting for the person."""
    lessons.update(note, {"status": "pending" if retirement.detail.get("pending") else None})
    lessons.change.record("restore", note.id, by="reflect")
    lessons.report.updated.append(note.id)


def _mend(lessons: Lessons, note: Note, counted: dict[str, str]) -> None:
    """Drops the evidence that no longer holds, and retires the note if that was all of it."""
    held = [lessons.notes[source] for source in note.standing.evidence]
    changed = [lessons.notes[source] for source, fate in note.standing.lost.items() if fate == "changed"]
    kept = [source for source in changed if _still_backs(lessons, note, source, counted[source.id])]
    for source in changed:
        if source not in kept and note.id in source.supports:
            lessons.update(source, {"supports": [other for other in source.supports if other != note.id] or None})
    dropped = [source for source in note.standing.lost if source not in {each.id for each in kept}]
    if len(held) + len(kept) < _fewest(note):
        if note.status == "stale" or dropped:
            _retire(lessons, note)
        return
    # Also evidence that was linked by hand or came with a merge, and evidence whose typo was mended.
    recount = [*kept, *(source for source in held if counted.get(source.id) != source.hash)]
    if dropped or kept:
        if note.kind == "skill":
            from reflect.learn.skills.rules import follow_patterns

            note = follow_patterns(lessons, note, dropped, kept)
        if set(dropped) & set(note.derived_from):
            lessons.update(note, {"derived_from": [each for each in note.derived_from if each not in dropped] or None})
        lessons.report.updated.append(note.id)
        lessons.report.titles[note.id] = note.title
    if dropped or recount:
        lessons.change.record_derivation(note.id, recount, dropped)


def _fewest(note: Note) -> int:
    """The evidence that it needs. A routine's skill rests on its runs, and one pattern is no checklist."""
    if note.sources:
        return 0
    return 2 if note.kind == "skill" and "activity" in note.extra and not note.accepted else 1


def _has_enough(note: Note) -> bool:
    return len(note.standing.evidence) >= max(_fewest(note), 1)


def _still_backs(lessons: Lessons, note: Note, source: Note, counted_hash: str) -> bool:
    """A skill follows its patterns' new wording. A correction holds if only the text around its quote has changed."""
    if note.kind == "skill":
        return True
    old = counted_version(lessons.index.store.root, source.path, source.id, counted_hash)
    return old is not None and same_substance(old.quote, source.quote) and same_substance(old.title, source.title)


def _retire(lessons: Lessons, note: Note) -> None:
    successor = next(_successors(lessons, note), None)
    lessons.update(note, {"status": "expired"})
    pending = note.stored_status == "pending" or None
    lessons.change.record("retire", note.id, by="reflect", superseded_by=successor, pending=pending)
    lessons.report.retired.append(note.id)


def _successors(lessons: Lessons, note: Note) -> Iterator[str]:
    sources = (lessons.notes[source] for source in note.standing.lost if source in lessons.notes)
    return (source.standing.superseded_by for source in sources if source.standing.superseded_by)


def _unreadable_text(lessons: Lessons) -> str:
    """The names and content of the files that have errors, in which to look for an id that seems to be gone."""
    problems = lessons.index.catalogue.problems()
    paths = sorted(
        {problem.path for problem in problems if problem.severity == "error" and kind_of(problem.path) != "ledger"}
    )
    texts = []
    for path in paths:
        try:
            texts.append(path + searchable_text(read_inside(lessons.index.store.root, path) or b""))
        except OSError:
            texts.append(path)
    return "\n".join(texts)


def _record_deletions(lessons: Lessons, unreadable: str) -> None:
    last = {entry.id: entry for entry in in_force(lessons.entries) if entry.action in ("learn", "derive", "delete")}
    for note_id, entry in last.items():
        if entry.action != "delete" and note_id not in lessons.notes and note_id not in unreadable:
            lessons.change.record("delete", note_id, entry.evidence, by="person")
