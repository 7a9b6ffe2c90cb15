"""Which notes one of a server's callers can see."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from reflect.index.catalogue import AMONG, Catalogue, among
from reflect.model.ledger import Entry
from reflect.model.note import Note

_WORD = re.compile(r"[\w./-]*\w")
_EVIDENCE = """
SELECT n.id, n.context = 'personal' AND json_extract(n.fields, '$[0].author') IS NULL, source.value
FROM notes n INDEXED BY notes_with_standing, json_each(n.standing, '$.evidence') source
WHERE n.standing IS NOT NULL AND n.writer != 'person'
UNION SELECT n.id, n.context = 'personal' AND json_extract(n.fields, '$[0].author') IS NULL, source.key
FROM notes n INDEXED BY notes_with_standing, json_each(n.standing, '$.lost') source
WHERE n.standing IS NOT NULL AND n.writer != 'person'
"""


@dataclass(frozen=True)
class Reader:
    """A person or an agent who sees the team's notes and their own."""

    name: str | None
    own_context: str
    """`agent:NAME`, or `personal`, in which a note is its `author`'s."""

    def may_read(self, note: Note) -> bool:
        """By the note's own fields. `condition` says the same in SQL."""
        context = note.context or ("personal" if note.kind == "episode" else "team")
        if context == "team":
            return True
        return context == self.own_context and (context != "personal" or note.author == self.name)

    def condition(self) -> tuple[str, list[object]]:
        """On `notes n`, with its parameters. It is never NULL, so it can be negated."""
        context = "coalesce(n.context, iif(n.kind = 'episode', 'personal', 'team'))"
        if self.own_context != "personal":
            return f"({context} IN ('team', ?))", [self.own_context]
        own = f"{context} = 'personal' AND json_extract(n.fields, '$[0].author') IS ?"
        return f"({context} = 'team' OR ({own}))", [self.name]


class Visibility:
    """Which notes a caller sees.

    A note that `reflect` or an agent derived is in its evidence's words, so it is seen only with all of that.
    """

    def __init__(self, catalogue: Callable[[], Catalogue], reader: Reader) -> None:
        self._catalogue = catalogue
        self.reader = reader
        self._worked_out: tuple[object, tuple[str, list[object]]] | None = None

    def condition(self) -> tuple[str, list[object]]:
        """On `notes n`, with its parameters."""
        generation = self._catalogue().meta().get("generation")
        if self._worked_out is None or self._worked_out[0] != generation:
            own, values = self.reader.condition()
            withheld, inherited = self._derived()
            test = f"(({own} OR n.id {AMONG}) AND n.id NOT {AMONG})"
            self._worked_out = generation, (test, [*values, among(inherited), among(withheld)])
        return self._worked_out[1]

    def _derived(self) -> tuple[set[str], set[str]]:
        """Those that rest on something hidden, and the personal ones that are the caller's through their evidence."""
        catalogue = self._catalogue()
        own, values = self.reader.condition()
        if not (links := catalogue.rows(_EVIDENCE)):
            return set(), set()
        query = f"SELECT n.id, {own}, n.context IS 'personal' FROM notes n WHERE n.id {AMONG}"
        rows = catalogue.rows(query, *values, among({name for note, _, source in links for name in (note, source)}))
        mine = {note for note, readable, personal in rows if readable and personal}
        inherited: set[str] = set()
        while more := {note for note, ownerless, source in links if ownerless and source in mine} - inherited:
            inherited |= more
            mine |= more
        hidden = {note for note, readable, _ in rows if not readable} - inherited
        withheld: set[str] = set()
        while more := {note for note, _, source in links if source in hidden} - withheld:
            withheld |= more
            hidden |= more
        return withheld, inherited

    def visible(self, ids: Iterable[str]) -> set[str]:
        """Those of these ids that name a visible note."""
        return self._select("id", ids, "")

    def hidden(self, ids: Iterable[str]) -> set[str]:
        """Those of these ids that name a note which the caller may not see."""
        return self._select("id", ids, "NOT")

    def hidden_paths(self, paths: Iterable[str]) -> set[str]:
        """The files that hold a hidden note, or something unreadable, whose context nobody knows."""
        paths = list(paths)
        broken = f"SELECT path FROM problems WHERE severity = 'error' AND path {AMONG}"
        return self._select("path", paths, "NOT") | set(self._catalogue().column(broken, among(paths)))

    def names_hidden(self, text: str) -> bool:
        """An id is made of its note's first words, so it is as private as the note."""
        words = set(_WORD.findall(text))
        return bool(self.hidden(words) or self._select("path", words, "NOT"))

    def _select(self, column: str, values: Iterable[str], negation: str) -> set[str]:
        if not (values := list(values)):
            return set()
        test, parameters = self.condition()
        query = f"SELECT n.{column} FROM notes n WHERE n.{column} {AMONG} AND {negation} {test}"
        return set(self._catalogue().column(query, among(values), *parameters))

    def visible_entries(self, entries: Sequence[Entry]) -> list[Entry]:
        """The ledger lines about visible notes, without what they say of others."""
        seen = self.visible({name for entry in entries for name in (entry.id, *entry.sources)})
        return [_entry(entry, seen) for entry in entries if entry.id in seen or entry.action == "undo"]

    def without_hidden_links(self, notes: Sequence[Note]) -> list[Note]:
        """These notes, without the id of any that the caller may not see."""
        named = {name for note in notes for name in (*links_of(note), *note.standing.evidence, *note.standing.lost)}
        named |= {note.standing.superseded_by for note in notes if note.standing.superseded_by}
        if not (unseen := named - self.visible(named)):
            return list(notes)
        hidden = self.hidden(unseen)
        return [_without(note, unseen, hidden) for note in notes]


def links_of(note: Note) -> set[str]:
    """Every id and name that a note points to."""
    return {*note.supersedes, *note.supports, *note.derived_from, *(t for ts in note.relations.values() for t in ts)}


def _without(note: Note, unseen: Collection[str], hidden: Collection[str]) -> Note:
    """A deleted note's id goes too, as it may have been private. A relation may name an entity, and keeps that."""

    def kept(ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in ids if name not in unseen)

    old = note.standing
    standing = replace(
        old,
        evidence=kept(old.evidence),
        lost={name: old.lost[name] for name in kept(old.lost)},
        proof_count=old.proof_count if kept(old.evidence) == old.evidence else len(kept(old.evidence)),
        superseded_by=None if old.superseded_by in unseen else old.superseded_by,
    )
    relations = {name: [to for to in targets if to not in hidden] for name, targets in note.relations.items()}
    return replace(
        note,
        standing=standing,
        supersedes=kept(note.supersedes),
        supports=kept(note.supports),
        derived_from=kept(note.derived_from),
        relations={name: targets for name, targets in relations.items() if targets},
    )


def _entry(entry: Entry, seen: Collection[str]) -> Entry:
    if not entry.sources:
        return replace(entry, detail={})
    pairs = [pair for pair in zip(entry.sources, entry.evidence, strict=False) if pair[0] in seen]
    dropped = [name for name in entry.detail.get("dropped", ()) if name in seen]
    sources, evidence = tuple(name for name, _ in pairs), tuple(hashed for _, hashed in pairs)
    return replace(entry, sources=sources, evidence=evidence, detail={"dropped": dropped})
