"""The notes that a caller sees as files, for a client to keep. They are in parts, so that a refresh is small."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from reflect.index.catalogue import Catalogue
from reflect.index.index import Index
from reflect.index.visibility import Reader
from reflect.model.kinds import FOLDERS
from reflect.model.note import Note, digest
from reflect.server.access.caller import Forbidden


@dataclass(frozen=True)
class Listing:
    """The version of each file of a caller's mirror, and the ids of the notes in it."""

    versions: dict[str, str]
    ids: dict[str, list[str]]

    @property
    def tag(self) -> str:
        """The same on every server with these notes, and unmoved by a change to a hidden one."""
        return digest(*sorted(self.versions.values()))


_listings: WeakKeyDictionary[Catalogue, dict[Reader | None, tuple[object, Listing]]] = WeakKeyDictionary()


def listing(index: Index) -> Listing:
    """Without episodes, which never leave the knowledge base that they were written to."""
    known = _listings.setdefault(index.catalogue, {})
    reader = index.visibility.reader if index.visibility else None
    state = index.catalogue.meta()
    if reader not in known or known[reader][0] != state:
        ids, versions = defaultdict(list), defaultdict(list)
        for kind, note_id, path, version in index.note_versions():
            if kind != "episode":
                part = path if kind == "skill" else f"{FOLDERS[kind]}/{digest(note_id, length=2)}.jsonl"
                ids[part].append(note_id)
                versions[part].append(version)
        known[reader] = state, Listing({part: digest(*versions[part]) for part in ids}, dict(ids))
    return known[reader][1]


def files(index: Index, paths: Sequence[str], source_of: Callable[[str], str]) -> dict[str, str]:
    """A path that the listing does not have is left out. `source_of` gives a note's file, or raises `Forbidden`."""
    ids = listing(index).ids
    return {
        path: "".join(_rendered(note, source_of) for note in index.by_id(ids[path]).values())
        for path in paths
        if path in ids
    }


def _rendered(note: Note, source_of: Callable[[str], str]) -> str:
    """A mirror has no ledger, so what that says about a note goes into its status."""
    if note.kind == "skill":
        try:
            return source_of(note.id) if note.usable else ""
        except Forbidden:
            return ""
    status = note.status
    if note.usable:
        status = "active"
    elif status == "stale":
        status = "expired"
    return json.dumps({**note.extra, **note.fields(), "status": status, "text": note.text}, default=str) + "\n"
