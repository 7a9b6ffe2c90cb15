"""Adds `supports` and `contradicts` links to the newer of two notes, each only once."""

import re
from collections import defaultdict
from collections.abc import Iterable

from reflect.index.index import Index
from reflect.model.note import Note
from reflect.store.change import Change


class Linker:
    """A link that the person has taken out again is in the ledger, and so stays out."""

    def __init__(self, index: Index, change: Change) -> None:
        self._change = change
        self._made = {(entry.id, entry.detail.get("to")) for entry in index.entries("link")}
        self._edited: dict[str, Note] = {}
        self.linked: list[str] = []

    def supports(self, note: Note, target: str) -> None:
        """Has the note support the one with this id."""
        note = self._edited.get(note.id, note)
        self._link(note, "supports", note.supports, target)

    def contradicts(self, note: Note, target: str) -> None:
        """Has the note contradict the one with this id."""
        note = self._edited.get(note.id, note)
        self._link(note, "relations.contradicts", note.relations.get("contradicts", ()), target)

    def _link(self, note: Note, field: str, present: Iterable[str], target: str) -> None:
        if target in (*note.supports, *note.relations.get("contradicts", ())) or (note.id, target) in self._made:
            return
        self._edited[note.id] = self._change.set_fields(note, {field: [*present, target]})
        self._change.record("link", note.id, [note.hash], to=target)
        self._change.reasons.append(f"{note.id} {field.rpartition('.')[2]} {target}")
        self.linked.append(note.id)


def link_preferences(linker: Linker, preferences: Iterable[Note]) -> None:
    """A repeat supports the first statement of a preference, and its opposite contradicts each earlier one."""
    from reflect.learn.lessons.lessons import chronological
    from reflect.learn.likeness import Statement, opposed, same_lesson
    from reflect.learn.ranking.terms import terms

    earlier: dict[tuple[str | None, str | None, str], list[tuple[int, Note, str]]] = defaultdict(list)
    for place, note in enumerate(sorted(preferences, key=chronological)):
        text, supported = _as_rule(note), False
        keys = [(note.project, note.context, term) for term in set(terms(text))]
        related = {position: (older, said) for key in keys for position, older, said in earlier[key]}
        for _, (older, said) in sorted(related.items()):
            if older.id in note.supersedes or note.id in older.supports or not _same_holder(older, note):
                continue
            if opposed(said, text):
                linker.contradicts(note, older.id)
            elif not supported and same_lesson(Statement(said), Statement(text)):
                linker.supports(note, older.id)
                supported = True
        for key in keys:
            earlier[key].append((place, note, text))


def _same_holder(one: Note, other: Note) -> bool:
    """What Ada prefers says nothing for or against what Ben does."""
    return one.author == other.author and _holder(one) == _holder(other)


def _holder(note: Note) -> str | None:
    found = re.match(r"(?!The |User|She |He )([A-Z]\w+) (?:\w+ )?(?:prefer|like|want|hate)s\b", note.text)
    return found[1] if found else None


def _as_rule(note: Note) -> str:
    """A preference is often reported ("she prefers tabs"), where the comparison expects a rule ("prefer tabs")."""
    text = re.sub(r"(?i)\b(?:dislikes?|hates?)\b", "do not prefer", note.text.removeprefix("# ")[:300])
    text = re.sub(r"(?i)\b(?:prefers|preferred|likes|wants)\b|(?<=n['o]t )like\b|(?<=\bI )like\b", "prefer", text)
    return re.sub(r"^(?:The user|\w+)(?: now| still| really)? (?=prefer|do(?:es)? ?n)", "", text)
