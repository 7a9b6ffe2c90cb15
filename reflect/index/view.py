"""An index seen through a scope, and the passages that a search finds in it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count, islice
from typing import TYPE_CHECKING

from reflect.index.catalogue import AMONG, NOTE_COLUMNS, Catalogue, among, note_from_row
from reflect.index.engines import KeywordSearch, Vectors
from reflect.index.passages import Voice
from reflect.index.scope import Scope, compared
from reflect.index.source import Source
from reflect.model.note import Note
from reflect.model.windows import Window

if TYPE_CHECKING:
    from reflect.index.models.embedder import Embedder

_JOINED = "passages p JOIN notes n ON n.key = p.note"
_CANDIDATE = """p.rowid, p.note, n.id, n.kind, n.type, p.ordinal, p.key, p.thread, p.place, p.turn, p.at, p.text,
    p.tells_time, p.voice, t.terms"""


class Newest(Enum):
    """The groups of notes that `View.newest` can give."""

    IMPORTANT = "n.important AND n.kind != 'episode'"
    PATTERNS = "n.kind = 'pattern'"
    SKILLS = "n.kind = 'skill'"
    LONE_CORRECTIONS = "n.kind = 'correction' AND json_extract(n.fields, '$.supports') IS NULL"
    MEMORIES = "n.kind = 'memory'"
    PROJECT_MEMORIES = "n.kind = 'memory' AND n.project NOT NULL"
    TRIGGERED_MEMORIES = "n.kind = 'memory' AND instr(n.fields, 'applies_to')"
    PREFERENCES = "n.kind = 'memory' AND n.type = 'preference'"


@dataclass(eq=False, slots=True)
class FoundPassage:
    """A passage that some retriever found."""

    view: "View"
    row: int
    note: int
    """The catalogue's number for its note. `id`, `kind` and `type` are that note's too."""
    id: str
    kind: str
    type: str | None
    ordinal: int
    key: int
    thread: str | None
    place: int
    turn: str | None
    at: float
    text: str
    tells_time: bool
    voice: Voice | None
    terms: str
    matched: dict[str, float] = field(default_factory=dict)
    """Each query term's share of its BM25 score."""
    scores: dict[str, float] = field(default_factory=dict)
    """What each retriever gave it."""
    parts: dict[str, float] = field(default_factory=dict)
    """What its fused score is the sum of."""
    score: float = 0.0
    cosine: float | None = None
    lift: float = -1.0
    """How much nearer it is to the query than to any question at all. The similarity floor applies to this."""

    @property
    def by_agent(self) -> bool:
        """Whether it tells what an agent said or did."""
        return self.voice not in (None, "person")

    @property
    def order(self) -> tuple[str, int, int]:
        """Breaks ties the same way in every build of the index."""
        return self.id, self.ordinal, self.key


class View:
    """Reads only what the scope allows, and collects the candidates of one search."""

    def __init__(self, source: Source, catalogue: Catalogue, keywords: KeywordSearch, scope: Scope) -> None:
        self.source = source
        self.catalogue = catalogue
        self.keywords = keywords
        self.vectors: tuple[Embedder, Vectors] | None = None
        self.candidates: dict[int, FoundPassage] = {}
        """By row, all that any retriever has found."""
        self._passages_with: dict[int, int] = {}
        self._where, self._values = source.index.scope_condition(scope)

    def forget_candidates(self) -> None:
        """So that the next search starts afresh."""
        self.candidates, self._passages_with = {}, {}

    def hide(self, column: str, values: Iterable[str]) -> None:
        """Narrows the scope, to leave out the notes that have one of these values."""
        self._where, self._values = f"{self._where} AND n.{column} NOT {AMONG}", [*self._values, among(values)]

    def add_best(self, ranked: Iterator[int], depth: int) -> int:
        """Adds the best `depth` or more passages in scope from an engine's whole ranking, and returns how many."""
        found = 0
        for attempt in count():
            if attempt == 1 and len(narrow := self._keys(depth)) < depth:
                return self._add_keys(narrow)  # So few are in scope that scoring them all is quicker.
            wanted = (depth + 20) * 2**attempt
            keys = list(islice(ranked, wanted))
            found += self._add_keys(keys)
            if found >= depth or len(keys) < wanted:
                break
        return found

    def add_neighbours(self, candidates: Sequence[FoundPassage], reach: int) -> None:
        """Adds the passages up to `reach` places from these in their conversations or documents.

        In an episode, the agent's side comes only of these very exchanges.
        """
        if not (spots := {(candidate.thread, candidate.place) for candidate in candidates if candidate.thread}):
            return
        thread, place = (f"json_extract(s.value, '$[{part}]')" for part in (0, 1))
        on = f"p.thread = {thread} AND p.place BETWEEN {place} - ? AND {place} + ?"
        on += f" AND (p.place = {place} OR coalesce(p.voice, 'person') = 'person')"
        start = f"json_each(?) s CROSS JOIN passages p ON {on} JOIN notes n ON n.key = p.note"
        values = (among(spots), reach, reach, among(self.candidates))
        self._select(f"p.rowid NOT {AMONG}", *values, start=start, tail="GROUP BY p.rowid")

    def linked(self, kinds: Sequence[str], targets: Sequence[str], limit: int) -> list[FoundPassage]:
        """The passages of the newest notes that have one of these links."""
        if not targets:
            return []
        where = f"p.note IN (SELECT note FROM links WHERE kind {AMONG} AND target {AMONG})"
        newest = f"ORDER BY p.at DESC, n.id, p.ordinal LIMIT {limit}"
        return self._select(where, among(kinds), among(targets), tail=newest)

    def between(self, window: Window | None, limit: int) -> list[FoundPassage]:
        """The passages from a span of time, the nearest to its closed end first."""
        where, values, order = _in_window(window)
        return self._select(where, *values, tail=f"ORDER BY {order} LIMIT {limit}")

    def one_of_each_note(self, window: Window | None, limit: int, kind: str | None = None) -> list[FoundPassage]:
        """As `between`, but only the nearest passage of each note, however many a long session has."""
        where, values, order = _in_window(window)
        # The walk is along the index of time, so that it can stop early.
        tables = "passages p INDEXED BY passages_by_time CROSS JOIN notes n ON n.key = p.note"
        query = f"SELECT p.note, p.rowid FROM {tables} WHERE {where} AND n.kind = coalesce(?, n.kind) AND {self._where}"
        for depth in (limit * 32 * 4**step for step in count()):
            rows = self.catalogue.rows(f"{query} ORDER BY {order} LIMIT {depth}", *values, kind, *self._values)
            nearest: dict[int, int] = {}
            for note, row in rows:
                nearest.setdefault(note, row)
            if len(nearest) >= limit or len(rows) < depth:
                break
        return self._select(f"p.rowid {AMONG}", among(islice(nearest.values(), limit)), tail=f"ORDER BY {order}")

    def of_types(self, types: Iterable[str], limit: int) -> list[FoundPassage]:
        """The newest passages of the memories of these types."""
        memories = f"SELECT key FROM notes WHERE kind = 'memory' AND type {AMONG}"
        return self._select(f"p.note IN ({memories})", among(types), tail=f"ORDER BY p.at DESC, n.id LIMIT {limit}")

    def of_ids(self, ids: Sequence[str]) -> list[FoundPassage]:
        """The passages of the notes with these ids."""
        return self._select(f"n.id {AMONG}", among(ids)) if ids else []

    def of_note(self, note: Note) -> list[FoundPassage]:
        """One note's passages, in their order."""
        return self._select("n.id = ? AND n.path = ?", note.id, note.path, tail="ORDER BY p.ordinal")

    def newest(
        self, group: Newest, limit: int, *, ids: Iterable[str] | None = None, learned_since: int | None = None
    ) -> list[Note]:
        """The notes of a group, newest first."""
        tests: dict[str, object] = {}
        if ids is not None:
            tests[f"n.id {AMONG}"] = among(ids)
        if learned_since is not None:
            tests["n.learned >= ?"] = learned_since
        where = " AND ".join(["p.ordinal = 0", group.value, *tests])
        openings = self._select(where, *tests.values(), tail=f"ORDER BY p.at DESC, n.id LIMIT {limit}")
        notes = self.notes(opening.note for opening in openings)
        return [notes[opening.note] for opening in openings if opening.note in notes]

    def known_links(self, kinds: Iterable[str], targets: Iterable[str]) -> list[tuple[str, str]]:
        """Each kind and target, among these, that a note in scope links with."""
        query = f"SELECT kind, target FROM links WHERE kind {AMONG} AND target {AMONG} GROUP BY 1, 2"
        links = self.catalogue.rows(query, among(kinds), among(targets))
        return [link for link in links if self._has_link(*link)]

    def link_targets(self, kinds: Iterable[str], notes: Collection[int]) -> list[str]:
        """What the notes with these numbers link to."""
        query = f"SELECT DISTINCT target FROM links WHERE note {AMONG} AND +kind {AMONG}"
        return self.catalogue.column(query, among(notes), among(kinds)) if notes else []

    def written_by(self, authors: Collection[str]) -> set[int]:
        """The numbers of those of the candidates' notes that have one of these authors."""
        if not authors:
            return set()
        notes = {candidate.note for candidate in self.candidates.values()}
        query = f"SELECT note FROM links WHERE kind = 'author' AND target {AMONG} AND note {AMONG}"
        return set(self.catalogue.column(query, among(authors), among(notes)))

    def quoted_turns(self, lesson: Note) -> list[str]:
        """The turns that a correction quotes, or that a pattern's corrections do."""
        query = f"""SELECT p.turn FROM notes n JOIN passages p ON p.note = n.key
            WHERE n.kind = 'correction' AND p.turn NOT NULL AND n.key IN (
                SELECT key FROM notes WHERE id {AMONG}
                UNION SELECT note FROM links WHERE kind = 'evidence' AND target = ?)"""
        return self.catalogue.column(query, among((lesson.id, *lesson.derived_from)), lesson.id)

    def notes(self, keys: Iterable[int]) -> dict[int, Note]:
        """The notes with these numbers, without those that the source does not admit."""
        rows = self.catalogue.rows(f"SELECT n.key, {NOTE_COLUMNS} FROM notes n WHERE n.key {AMONG}", among(keys))
        notes = self.source.index.rated(note_from_row(row[1:]) for row in rows)
        return {row[0]: note for row, note in zip(rows, notes, strict=True) if self.source.admits(note)}

    def _select(self, where: str, *values: object, tail: str = "", start: str = _JOINED) -> list[FoundPassage]:
        """The passages in scope that meet a condition of our own. One that is found again is the same object."""
        tables, known = f"{start} JOIN texts t ON t.key = p.key", self.candidates
        query = f"SELECT {_CANDIDATE} FROM {tables} WHERE ({where}) AND {self._where} {tail}"
        rows = self.catalogue.rows(query, *values, *self._values)
        return [known.get(row[0]) or known.setdefault(row[0], FoundPassage(self, *row)) for row in rows]

    def _has_link(self, kind: str, target: str) -> bool:
        """Whether any note in scope has this link."""
        joined = "links l CROSS JOIN notes n ON n.key = l.note CROSS JOIN passages p ON p.note = n.key"
        query = f"SELECT 1 FROM {joined} WHERE l.kind = ? AND l.target = ? AND {self._where} LIMIT 1"
        return bool(self.catalogue.rows(query, kind, target, *self._values))

    def _keys(self, limit: int) -> list[int]:
        return self.catalogue.column(f"SELECT p.key FROM {_JOINED} WHERE {self._where} LIMIT {limit}", *self._values)

    def _add_keys(self, keys: Sequence[int]) -> int:
        """Returns how many passages have these keys. The retrievers find much the same, so each is looked up once."""
        if new := set(keys) - self._passages_with.keys():
            self._passages_with |= dict.fromkeys(new, 0)
            start = "json_each(?) k CROSS JOIN passages p ON p.key = k.value JOIN notes n ON n.key = p.note"
            for candidate in self._select("1", among(new), start=start):
                self._passages_with[candidate.key] += 1
        return sum(self._passages_with[key] for key in set(keys))


def _in_window(window: Window | None) -> tuple[str, list[object], str]:
    """A condition, its parameters, and the order that starts at the window's closed end."""
    start, end = window[:2] if window else (None, None)
    # A day's margin lets SQLite use its index, and leaves the rest to the exact tests.
    tests = ["p.at BETWEEN ? AND ?"]
    values: list[object] = [start.timestamp() - 86400 if start else -1e12, end.timestamp() + 86400 if end else 1e12]
    for operator, bound in ((">=", start), ("<", end)):
        if bound:
            test, *own = compared("p.at", operator, bound)
            tests.append(test)
            values += own
    order = "p.at, n.id, p.ordinal" if start and not end else "p.at DESC, n.id, p.ordinal DESC"
    return " AND ".join(tests), values, order
