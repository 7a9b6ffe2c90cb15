"""Finds a note that has been deleted, as git last had it."""

from collections.abc import Iterator
from pathlib import Path

from reflect.errors import NotFound
from reflect.index.index import Index
from reflect.model.note import Note
from reflect.store.git import history
from reflect.store.notes import notefile
from reflect.store.notes.layout import kind_of

_MOST_FILES = 200


def present_or_deleted(index: Index, name: str) -> Note:
    """The note that `Index.get` gives, or else the deleted one with this id or path."""
    try:
        return index.get(name)
    except NotFound:
        if note := deleted_note(index, name):
            return note
        raise


def deleted_note(index: Index, name: str) -> Note | None:
    """None if it was never committed, is still there, or is not for the index's reader."""
    if not name.isprintable() or index.catalogue.by_id([name]):
        return None
    for note in _last_versions(index.store.root, name):
        if name in (note.id, note.path):
            return index.rated([note])[0] if _may_be_read(index, note) else None
    return None


def _last_versions(root: Path, name: str) -> Iterator[Note]:
    """The notes of the files that have lost something, those first that are named like it."""
    files = [each for each in history.removals(root, name) if kind_of(each[1]) not in (None, "ledger")]
    hint = name.partition("#")[0].rpartition("-")[2]
    for commit, path in sorted(files, key=lambda each: hint not in each[1])[:_MOST_FILES]:
        yield from notefile.parse_file(path, history.file_at(root, commit, path) or b"").notes


def _may_be_read(index: Index, note: Note) -> bool:
    """What `reflect` derived may be in the words of evidence that was hidden, which nothing tells any more."""
    seen = index.visibility
    return not seen or (seen.reader.may_read(note) and note.by != "reflect" and not seen.names_hidden(note.text))
