"""The notes that a caller sees as files, for a client to keep. They are in parts, so that a refresh is small."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from reflect.index.index import Index
from reflect.model.kinds import FOLDERS
from reflect.model.note import Note, digest
from reflect.server.access.caller import Caller, Forbidden
from reflect.server.access.reads import Reads


@dataclass(frozen=True)
class Listing:
    """The version of each file of a caller's mirror, and the ids of the notes in it."""

    versions: dict[str, str]
    ids: dict[str, list[str]]

    @property
    def tag(self) -> str:
        """The same on every server with these notes, and unmoved by a change to a hidden one."""
        return digest(*sorted(self.versions.values()))


_listings: WeakKeyDictionary[Index, dict[Caller, tuple[object, Listing]]] = WeakKeyDictionary()


def listing(kb: Reads) -> Listing:
    """Without episodes, which never leave the knowledge base that they were written to."""
    catalogue, known = kb.readable().catalogue, _listings.setdefault(kb.whole.index, {})
    state = catalogue.meta()
    if kb.caller not in known or known[kb.caller][0] != state:
        where, values = kb.visible_where()
        query = f"SELECT n.kind, n.id, n.path, n.content, n.status, n.usable FROM notes n WHERE {where} ORDER BY n.id"
        ids, marks = defaultdict(list), defaultdict(list)
        for kind, note_id, path, *rest in catalogue.rows(query, *values):
            if kind != "episode":
                part = path if kind == "skill" else f"{FOLDERS[kind]}/{digest(note_id, length=2)}.jsonl"
                ids[part].append(note_id)
                marks[part].append(repr((note_id, *rest)))
        known[kb.caller] = state, Listing({part: digest(*marks[part]) for part in ids}, dict(ids))
    return known[kb.caller][1]


def files(kb: Reads, paths: Sequence[str]) -> dict[str, str]:
    """A path that the listing does not have is left out."""
    ids = listing(kb).ids
    return {
        path: "".join(_rendered(kb, note) for note in kb.index.by_id(ids[path]).values())
        for path in paths
        if path in ids
    }


def _rendered(kb: Reads, note: Note) -> str:
    """A mirror has no ledger, so what that says about a note goes into its status."""
    if note.kind == "skill":
        try:
            return kb.source(note.id)[0] if note.usable else ""
        except Forbidden:
            return ""
    status = "active" if note.usable else "expired" if note.status == "stale" else note.status
    return json.dumps({**note.extra, **note.fields(), "status": status, "text": note.text}, default=str) + "\n"
