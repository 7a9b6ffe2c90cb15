"""Keeps a bank in line with one knowledge base, and maps what it finds back to the files."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from reflect.errors import InvalidInput, Unavailable
from reflect.hindsight.client import Client, Missing, Refused
from reflect.hindsight.documents import Document, owner_tag, search_tags
from reflect.hindsight.queue import UNSURE, Queue, Waiting
from reflect.index.index import Index
from reflect.index.scope import Scope
from reflect.model.dates import format_time
from reflect.model.note import Note, digest, kind_named
from reflect.store import clock, home, kb_folders
from reflect.store.locks import locked
from reflect.store.machine import machine_id
from reflect.store.redaction.redact import redact
from reflect.text.strings import printable, slug

BATCH = 32
_RECONCILE_EVERY = timedelta(hours=1)


@dataclass
class Mirrored:
    """Notes go by their id, and deleted ones, whose id is no longer known, by their document's."""

    sent: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Found:
    """One document that Hindsight gave."""

    text: str
    note: Note | None
    """None unless it is a note in force, in the version that its file has now."""


class Mirror:
    def __init__(self, index: Index, patience: float = 30) -> None:
        """`patience` is how many seconds to wait for the local state."""
        self._index, store = index, index.store
        self.settings, root = store.settings.hindsight, str(store.root)
        self.kinds = tuple(map(kind_named, self.settings.kinds))
        # Each clone has its own: two that are a pull apart would otherwise undo each other's work for ever.
        writer = store.settings.writer or machine_id()
        first = kb_folders.first_root(root)
        self.owner = f"{slug(os.path.basename(first), 20) or 'kb'}-{digest(writer, home.path_key(first), length=8)}"
        self.bank = bank_name(self.settings.bank, kb=self.owner, agent=store.settings.agent or "all", writer=writer)
        self.queue = Queue(root, digest(self.settings.url.strip().rstrip("/"), self.bank, self.owner), patience)

    def client(self) -> Client:
        return Client(self.settings, self.bank)

    def documents(self) -> dict[str, Document]:
        """What the bank should hold: the notes in force, of the chosen kinds."""
        catalogue = self._index.catalogue
        ids = catalogue.usable_ids(self.kinds)
        documents = (Document(note, self.owner) for note in catalogue.by_id(ids).values() if self._mirrors(note))
        return {document.id: document for document in documents}

    def stamp(self) -> str:
        """Changes when the notes or the chosen kinds do, and not when a file is only touched or read again."""
        meta = self._index.catalogue.meta()
        return digest(repr((meta.get("generation"), meta.get("seal"), self.kinds)))  # A rebuild counts from 1 again.

    def due(self) -> bool:
        marks = self.queue.marks()
        return marks.get("synced") != self.stamp() or _reconcile_due(marks)

    def preview(self, *, reconcile: bool = False) -> Mirrored:
        """What `sync` would do."""
        documents, held = self.documents(), self.queue.held()
        if reconcile or _reconcile_due(self.queue.marks()):
            with self.client() as client:
                held = {name: revision for name, (revision, _) in self._held(client, documents).items()}
        changed = [each.note.id for name, each in documents.items() if held.get(name) != each.revision]
        return Mirrored(sorted(changed), sorted(held.keys() - documents.keys()))

    def sync(self, *, reconcile: bool = False, wait: float = 600) -> Mirrored:
        """Queues what has changed, and sends the queue. What a failure leaves unsent stays there.

        It reconciles when asked, the first time, after a failure and once an hour, by the bank's own list.
        """
        with locked(self._index.store.state_folder / "hindsight.lock", "mirroring to Hindsight", wait):
            self._index.reconcile()
            stamp, documents, done = self.stamp(), self.documents(), Mirrored()
            self.queue.want({name: document.revision for name, document in documents.items()})
            try:
                with self.client() as client:
                    if reconcile or _reconcile_due(self.queue.marks()):
                        client.create_bank()
                        self.queue.record(self._held(client, documents), complete=True)
                        self.queue.mark(reconciled=format_time(clock.now()))
                    self._drain(client, documents, done)
            except (Unavailable, Refused) as error:
                self.queue.mark(error=str(error))
                raise
            self.queue.mark(synced=stamp, error="")
        done.refused = self.refusals(documents)
        return done

    def refusals(self, documents: Mapping[str, Document]) -> dict[str, str]:
        return {
            documents[each.document].note.id if each.document in documents else each.document: each.refusal
            for each in self.queue.waiting()
            if each.refusal
        }

    def clear(self, *, dry_run: bool = False) -> Mirrored:
        """Deletes this knowledge base's documents, and leaves whatever else the bank holds."""
        lock = self._index.store.state_folder / "hindsight.lock"
        with locked(lock, "mirroring to Hindsight"), self.client() as client:
            doomed = sorted(self._held(client, {}))
            if not dry_run:
                self.queue.mark(synced="", reconciled="")
                for name in doomed:
                    client.delete(name)
                self.queue.record({}, complete=True)
        return Mirrored(deleted=doomed)

    def search(self, query: str, projects: Sequence[str] | None, *, deep: bool = False) -> tuple[list[Found], float]:
        """Each document once, best first, and how many milliseconds Hindsight took."""
        with self.client() as client:
            query, started = printable(redact(query)), time.perf_counter()
            hits = client.recall(query, search_tags(self.owner, projects), deep=deep)
            milliseconds = round((time.perf_counter() - started) * 1000, 1)
        first: dict[str, tuple[str, Mapping[str, object]]] = {}
        for hit in hits:
            metadata = hit["metadata"] if isinstance(hit.get("metadata"), dict) else {}
            first.setdefault(str(hit.get("document_id") or hit.get("id")), (str(hit.get("text", "")), metadata))
        notes = self._index.catalogue.by_id(str(metadata.get("note")) for _, metadata in first.values())
        documents = [Document(note, self.owner) for note in notes.values() if self._mirrors(note)]
        current: dict[tuple[str, object], Note] = {(each.id, each.revision): each.note for each in documents}
        found = [Found(text, current.get((name, str(told.get("revision"))))) for name, (text, told) in first.items()]
        return found, milliseconds

    def allowed(self, found: Sequence[Found], scope: Scope) -> list[str]:
        """The ids of those that are current and in scope, in their order."""
        ids = [each.note.id for each in found if each.note]
        inside = self._index.ids_in_scope(ids, scope)
        return [name for name in ids if name in inside]

    def _mirrors(self, note: Note) -> bool:
        return note.usable and note.kind in self.kinds

    def _held(self, client: Client, documents: Mapping[str, Document]) -> dict[str, tuple[str, str]]:
        try:
            listed = client.documents()
        except Missing:
            return {}
        held = {}
        for entry in listed:
            document = documents.get(name := str(entry.get("id")))
            if document and document.matches(entry):
                held[name] = document.revision, document.date
            elif document or owner_tag(self.owner) in (entry.get("tags") or ()):
                held[name] = UNSURE, UNSURE
        return held

    def _drain(self, client: Client, documents: Mapping[str, Document], done: Mirrored) -> None:
        waiting = [each for each in self.queue.waiting() if not each.refusal]
        for each in (each for each in waiting if each.wanted is None):  # First: what is wrong does more harm.
            self.queue.begin([each.document])
            client.delete(each.document)
            self.queue.record({each.document: None})
            done.deleted.append(each.document)
        changed = sorted((each for each in waiting if each.wanted), key=lambda each: documents[each.document].note.id)
        for start in range(0, len(changed), BATCH):
            self._index.progress("Mirroring notes", start, len(changed))
            self._send(client, changed[start : start + BATCH], documents, done)

    def _send(
        self, client: Client, batch: Sequence[Waiting], documents: Mapping[str, Document], done: Mirrored
    ) -> None:
        sending = [documents[each.document] for each in batch]
        self.queue.begin(document.id for document in sending)
        for each, document in zip(batch, sending, strict=True):
            if each.sent_date not in (None, document.date):  # Hindsight keeps the old date of a text that it knows.
                client.delete(document.id)
        try:
            client.retain([document.item() for document in sending])
        except Refused as error:
            if len(batch) == 1:
                self.queue.refuse(batch[0].document, str(error))
                return
            for each in batch:
                self._send(client, [each], documents, done)
            return
        self.queue.record({document.id: (document.revision, document.date) for document in sending})
        done.sent += [document.note.id for document in sending]


def bank_name(template: str, **values: str) -> str:
    name = re.sub(r"\{(\w+)\}", lambda found: slug(values.get(found[1], ""), 60) or found[0], template)
    if not re.fullmatch(r"\w[\w.:@-]{0,127}", name):
        fields = ", ".join(f"{{{field}}}" for field in values)
        raise InvalidInput(f"hindsight.bank gives {name!r}", f"Use letters, digits, . : @ - and the fields {fields}.")
    return name


def _reconcile_due(marks: Mapping[str, str]) -> bool:
    """After a failure too: the bank may be gone, or a request that was given up on may have landed late."""
    last = not marks.get("error") and marks.get("reconciled")
    return not last or abs(clock.now() - datetime.fromisoformat(last)) >= _RECONCILE_EVERY
