"""Looks among the lessons in force for those that a sentence contradicts, or could be merged into."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache

from reflect.index.index import Index
from reflect.index.terms import terms
from reflect.learn.lessons.lessons import chronological
from reflect.learn.likeness import Statement, comparable_terms, opposed, other_choice, similarity
from reflect.learn.likeness.nearest import WordIndex
from reflect.model.ledger import in_force
from reflect.model.note import Note
from reflect.text.words import fold

_COMPARED = 20


class InForce:
    """The usable patterns, as they are when first asked for."""

    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def patterns(self) -> dict[str, Note]:
        return {note.id: note for note in self._index.usable_notes("pattern")}

    def conflicts(self, among: Collection[str] | None = None) -> list[tuple[Note, Note]]:
        """The pairs, older first, that hold in one project and cannot both be followed, as after a hand edit."""
        pairs = sharing_words(self.patterns.values(), among)
        return [(a, b) for a, b in pairs if a.project == b.project and opposed(a.title, b.title) and self._open(a, b)]

    def opposites(self, text: str, project: str | None, own: Note | None) -> list[Note]:
        """Those that cannot be followed beside `text`, anywhere that it would hold. `own` is the note that says it."""
        near = [note for note in self._near(text, own) if project is None or note.project in (project, None)]
        rivals = [note for note in near if opposed(note.title, text) or other_choice(note.title, text, text)]
        return [note for note in rivals if own is None or self._open(note, own)]

    def nearest(self, text: str, project: str | None, own: Note | None, search: str = "") -> list[Note]:
        """Those that hold in the project and have every word of `search`, the most like `text` first."""
        wanted, statement = fold(search).split(), Statement(text)
        ranked = sorted(self._near(text, own), key=lambda note: -similarity(statement, Statement(note.lesson)))
        others = sorted(self.patterns.values(), key=lambda note: (-note.proof_count, note.id))
        found = {note.id: note for note in (*ranked, *others) if _is_peer(note, own)}.values()
        here = (note for note in found if note.project in (project, None))
        return [note for note in here if all(word in fold(f"{note.lesson} {note.id}") for word in wanted)]

    def _near(self, text: str, own: Note | None) -> list[Note]:
        near = (self.patterns[key] for key in self._words.nearest(_comparable(text), _COMPARED))
        return [note for note in near if _is_peer(note, own)]

    @cached_property
    def _words(self) -> WordIndex:
        words = WordIndex()
        for note in self.patterns.values():
            words.put(note.id, _comparable(note.title))
        return words

    def _open(self, one: Note, other: Note) -> bool:
        """False if the person has said that both are to stay."""
        return frozenset((one.id, other.id)) not in self._kept_together

    @cached_property
    def _kept_together(self) -> set[frozenset[str]]:
        entries = in_force(self._index.entries("keep-both", "undo"))
        return {frozenset((entry.id, str(other))) for entry in entries for other in entry.detail.get("beside", ())}


def _is_peer(note: Note, own: Note | None) -> bool:
    """Another lesson than `own`, for the same readers."""
    if own is None:
        return note.context in (None, "team")
    return note.id != own.id and note.id not in own.supersedes and note.context == own.context


@lru_cache(maxsize=1 << 14)
def _comparable(text: str) -> frozenset[str]:
    return frozenset(comparable_terms(text))


@lru_cache(maxsize=1 << 14)
def _subject(title: str) -> frozenset[str]:
    return frozenset(terms(title)) - {"use", "alway", "never"}


def sharing_words(patterns: Iterable[Note], among: Collection[str] | None = None) -> Iterator[tuple[Note, Note]]:
    """The pairs worth comparing, older first. With `among`, only those whose newer one has such an id."""
    earlier, by_id = WordIndex(), {pattern.id: pattern for pattern in patterns}
    for b in sorted(by_id.values(), key=chronological):
        words = _subject(b.title)
        near = earlier.nearest(words, _COMPARED) if among is None or b.id in among else []
        for a in (by_id[key] for key in near):
            shared, fewer = words & _subject(a.title), min(len(words), len(_subject(a.title)))
            if a.context == b.context and len(shared) >= fewer / 3:
                yield a, b
        earlier.put(b.id, words)
