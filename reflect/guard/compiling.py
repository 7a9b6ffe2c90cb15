"""Reads what `GuardCache` keeps from the notes themselves, and parses only those that bear on a guard."""

import json
import re
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.guard.rules import LESSON_FOLDERS, Rule, RuleEvidence, catalogues
from reflect.model.dates import format_day
from reflect.model.ledger import Entry
from reflect.model.lifecycle import standings
from reflect.model.note import Note
from reflect.store.notes import layout, notefile
from reflect.text.decoding import text_of
from reflect.text.strings import one_line

_QUOTE_CHARS = 400
_WORD = re.compile(r"[\w./#-]+")


def read_rules(root: str, path: str, signature: str) -> list[Rule]:
    """The guards of one file's active patterns, without their examples, which the hook does not need."""
    text = text_of_file(root, path, signature)
    notes = notefile.parse_file(path, text.encode()).notes if "guard" in text.lower() else []
    rules = []
    for note in notes:
        if note.guard and note.stored_status == "active":
            guard = note.guard._replace(catches=(), allows=())
            tied_to = f"{note.source.get('file')}\n{note.source['rule']}" if "rule" in note.source else None
            standing = (note.project, note.context, note.accepted, note.fingerprint)
            rules.append(Rule(note.id, note.path, note.lesson, *standing, tied_to, guard))
    return rules


def text_of_file(root: str, path: str, signature: str) -> str:
    """Empty for one that may not or cannot be read."""
    return _text(root, path) if _is_readable(signature) else ""


def read_grounds(root: str, on_disk: Mapping[str, str], ids: Collection[str]) -> dict[str, RuleEvidence]:
    """The standing that the index would give these patterns, from the notes and ledger lines that are tied to them."""
    linked = _LinkedNotes(root, [path for path, signature in on_disk.items() if _is_readable(signature)])
    linked.gather(ids)

    def only_typos(note: Note, counted_hash: str) -> bool:
        from reflect.index.standing import typo_check

        return typo_check(Path(root))(note, counted_hash)

    found = standings(linked.notes, linked.entries, only_typos)
    result = dict.fromkeys(ids, RuleEvidence("deleted"))
    for name in found.keys() & ids:
        evidence = [linked.notes[source] for source in found[name].evidence]
        said = max((n for n in evidence if n.kind == "correction"), key=lambda n: str(n.when or ""), default=None)
        own = linked.notes[name]
        quote = said.quote if said else own.body
        day = format_day(said.when) if said and said.when else ""
        names = [each for note in evidence for each in (note.id, note.path)]
        result[name] = RuleEvidence(
            found[name].status, one_line(quote, _QUOTE_CHARS), day, names, sorted(linked.elsewhere)
        )
    return result


class _LinkedNotes:
    """Follows links outwards from some notes. A file or a line is parsed only once it mentions a note that counts."""

    def __init__(self, root: str, paths: list[str]) -> None:
        self.notes: dict[str, Note] = {}
        self.entries: list[Entry] = []
        self.elsewhere: set[str] = set()
        self._root = root
        self._unread = {path: _pieces(root, path) for path in sorted(paths)}

    def gather(self, ids: Collection[str]) -> None:
        """Reads these notes, and all that supports, supersedes or underlies them, at any remove."""
        seen, wanted = set[str](), {*ids, "undo"}
        while wanted:
            seen |= wanted
            for path in _linked_elsewhere(self._root, wanted) - self.elsewhere:
                self.elsewhere.add(path)
                if _is_readable(layout.look(self._root, path)):
                    self._unread[path] = _pieces(self._root, path)
            self._parse_mentions(wanted)
            linked = {source for entry in self.entries if entry.id in seen for source in entry.sources}
            for note in self.notes.values():
                linked |= {note.id} if seen.intersection((*note.supports, *note.supersedes)) else set()
                linked |= set(note.derived_from) if note.id in seen else set()
            wanted = linked - seen
        self.notes = {name: note for name, note in self.notes.items() if name in seen}

    def _parse_mentions(self, ids: set[str]) -> None:
        # Looking for a few ids in each text is quickest; for many, looking each word up is.
        plain = {name for name in ids if _WORD.fullmatch(name)} if len(ids) > 20 else set()
        others, stems = ids - plain, ids | {name.partition("#")[0] for name in ids}
        for path, pieces in self._unread.items():
            if path.rpartition(".")[0] in stems:  # A note that states no id is named after its file.
                found = set(range(len(pieces)))
            else:
                found = {place for name in others for place, text in enumerate(pieces) if name in text}
                if plain:
                    found.update(place for place, text in enumerate(pieces) if plain & set(_WORD.findall(text)))
            if not found:
                continue
            parsed = notefile.parse_file(path, "\n".join(pieces[place] for place in sorted(found)).encode())
            for place in found:
                pieces[place] = ""
            self.entries += parsed.entries.values()
            for note in parsed.notes:
                if note.id not in self.notes or len(note.path) < len(self.notes[note.id].path):
                    self.notes[note.id] = note


def _is_readable(signature: str) -> bool:
    """`layout` gives a plain word in place of a signature for a file that may not be read, such as a link."""
    return ":" in signature


def _pieces(root: str, path: str) -> list[str]:
    """Each note or ledger line of a file, unparsed."""
    text = _text(root, path)
    if not notefile.is_jsonl(path):
        return [text]
    return text.split("\n") if layout.kind_of(path) == "ledger" or not notefile.conflict_line(text) else []


def _text(root: str, path: str) -> str:
    try:
        with open(f"{root}/{path}", "rb") as file:
            data = file.read()
        return text_of(data)
    except (OSError, InvalidInput):
        return ""  # `reflect check` reports it.


def _linked_elsewhere(root: str, ids: Collection[str]) -> set[str]:
    """Memories and other notes may be far too many to read, so the index says which of them are tied to these."""
    query = """SELECT path FROM notes WHERE id IN (SELECT value FROM json_each(?1))
        UNION SELECT n.path FROM links l JOIN notes n ON n.key = l.note
        WHERE l.kind = 'evidence' AND l.target IN (SELECT value FROM json_each(?1)) AND n.kind != 'skill'"""
    for path in catalogues(root):
        try:
            with closing(sqlite3.connect(path, timeout=0.05)) as database:
                rows = database.execute(query, (json.dumps([*ids]),)).fetchall()
        except sqlite3.Error:
            break  # The index mends itself at its next use.
        return {found for (found,) in rows if found.partition("/")[0].lower() not in LESSON_FOLDERS}
    return set()
