"""Finds the names of people, systems and things in notes, and which of them mean the same. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from reflect.index.links import holds_name, link_name, wikilinks
from reflect.index.terms import STOP_WORDS
from reflect.model.note import Note

_NAME = r"[A-Z][\w+#]+(?:[ -][A-Z][\w+#]+){0,3}"
# A capital says nothing at the start of a sentence.
_PROPER = re.compile(rf"(?<=[a-z0-9,] ){_NAME}")
_ALSO_KNOWN = re.compile(
    rf"({_NAME}),? \(?(?:also known as|also called|aka|a\.k\.a\.) ([\w+#-]+(?: [A-Z][\w+#]+){{0,3}})"
)
_ABBREVIATED = re.compile(r"((?:[A-Za-z]+ ){2,6})\(([A-Z]{2,6})\)")
_CALENDAR = """monday tuesday wednesday thursday friday saturday sunday january february march april may june july
august september october november december"""
_NO_NAMES = STOP_WORDS | {*_CALENDAR.split(), "never", "always", "ok", "todo"}
_READ_CHARS = 5000


@dataclass
class Named:
    """One thing, with each way that it was written and the notes that name it."""

    spellings: Counter[str] = field(default_factory=Counter)
    notes: dict[str, Note] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
    """The notes that name it in `entities` or a wikilink, and not only in passing."""

    @property
    def names(self) -> list[str]:
        """The most usual first, and none that recall would take for an earlier one anyway."""
        ranked = sorted(self.spellings, key=lambda name: (-self.spellings[name], name))
        return [name for name in ranked if name == next(n for n in ranked if link_name(n) == link_name(name))]


def name_key(name: str) -> str:
    """`Billing API`, `billing-api` and `BillingAPI` are one name."""
    return link_name(name).replace(" ", "")


def declared_names(note: Note) -> list[str]:
    """The names in a note's `entities` and wikilinks."""
    names = (name.strip() for name in (*note.entities, *wikilinks(note)))
    return [name for name in dict.fromkeys(names) if name_key(name)]


def mentions(note: Note, names: Iterable[str]) -> bool:
    """Whether the note has any of these names in its text, its `entities` or its relations."""
    text = link_name(f"{note.title} {note.text}")
    related = [target for targets in note.relations.values() for target in targets]
    keys = set(map(name_key, [*declared_names(note), *related]))
    return any(name_key(name) in keys or holds_name(text, link_name(name)) for name in names)


def gather(notes: Sequence[Note], *, from_text: bool) -> list[Named]:
    """Everything that these notes name. `from_text` also takes the words that are written like names."""
    same: dict[str, str] = {}

    def root(name: str) -> str:
        key = name_key(name)
        while key in same:
            key = same[key]
        return key

    pairs = [(note, pair) for note in notes for pair in _stated_aliases(note.text[:_READ_CHARS])]
    for _, (name, alias) in pairs:
        if root(name) != root(alias):
            same[root(alias)] = root(name)
    found: dict[str, Named] = defaultdict(Named)
    for note in notes:
        declared = declared_names(note)
        passing = _PROPER.findall(note.text[:_READ_CHARS]) if from_text else []
        for name in dict.fromkeys([*declared, *(name for name in passing if name.lower() not in _NO_NAMES)]):
            named = found[root(name)]
            named.spellings[name] += 1
            named.notes[note.id] = note
            named.declared.update([note.id] if name in declared else [])
    for note, pair in pairs:
        named = found[root(pair[0])]
        named.spellings.update([pair[0], *pair])
        named.notes[note.id] = note
    return [found[key] for key in sorted(found)]


def _stated_aliases(text: str) -> Iterator[tuple[str, str]]:
    for name, alias in _ALSO_KNOWN.findall(text):
        if alias.lower() not in _NO_NAMES:
            yield name.removeprefix("The "), alias
    for words, letters in _ABBREVIATED.findall(text):
        spelled = words.split()[-len(letters) :]
        if "".join(word[0] for word in spelled).upper() == letters:
            yield " ".join(spelled), letters
