"""Copies documents and code into `knowledge/`: one JSONL file for each, one chunk a line."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.exchange.ingest.chunking import Chunk, chunks
from reflect.exchange.ingest.documents import existing, read_document, walk
from reflect.index.index import Index
from reflect.model.dates import format_time
from reflect.model.ledger import in_force
from reflect.model.note import Note, digest
from reflect.model.problem import Problem
from reflect.store.change import Change
from reflect.store.projects.identity import Project, identify
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied
from reflect.text.decoding import text_of
from reflect.text.paths import shown_path
from reflect.text.strings import count, one_line, slug
from reflect.workspace import Workspace


@dataclass
class Ingested:
    """What an ingest did."""

    files: int = 0
    """Those that were new or had changed."""
    chunks: int = 0
    unchanged: int = 0
    duplicates: int = 0
    withdrawn: int = 0
    """Files that are gone from an ingested folder, or are left out by now."""
    problems: list[Problem] = field(default_factory=list)
    applied: Applied = field(default_factory=Applied)

    def to_json(self) -> dict[str, Any]:
        """The counts and problems, for `--json`."""
        counts = {name: value for name, value in vars(self).items() if isinstance(value, int)}
        return {**counts, "problems": [vars(problem) for problem in self.problems]}


class _Document(NamedTuple):
    id: str
    file: str
    path: str
    """Of its chunks, in the knowledge base."""
    project: str | None
    chunks: Sequence[tuple[str, Chunk]] = ()
    """Each with its hash."""


def ingest(workspace: Workspace, paths: Sequence[str], *, everywhere: bool, dry_run: bool) -> Ingested:
    """Adds or updates the documents at these paths, as one change. `everywhere` ties them to no project."""
    with workspace.transaction(by="reflect", dry_run=dry_run) as change:
        done = add_documents(change.index, change, paths, everywhere=everywhere)
        change.subject = f"Ingest {count(done.files, 'file')}"
        if done.withdrawn:
            change.subject += f", withdraw {done.withdrawn:,}"
    done.applied = change.applied
    return done


def add_documents(index: Index, change: Change, paths: Sequence[str], *, everywhere: bool) -> Ingested:
    """Puts the edits in `change`, and withdraws the documents that are gone from under `paths`."""
    done, tops = Ingested(), [existing(path) for path in paths]
    if inside := [top for top in tops if top.is_relative_to(index.store.root)]:
        raise InvalidInput(f"{inside[0]} is inside the knowledge base", "Its notes are searched as they are.")
    project_of = cache(lambda folder: project if (project := identify(str(folder))).marked else None)
    unread: list[Path] = []
    walks = [walk(top, done.problems, unread) if top.is_dir() else [top] for top in tops]
    files = dict.fromkeys(chain.from_iterable(walks))
    documents, unreadable = [], set()
    for number, file in enumerate(files):
        index.progress("Reading documents", number, len(files))
        project = project_of(file.parent)
        document = _document(project, redact(shown_path(file, project and project.root)), everywhere)
        try:
            # As a whole, since a private passage or a key can span what become several chunks.
            found = chunks(file.name, redact(read_document(file)))
            documents.append(document._replace(chunks=[(_hash(chunk.text), chunk) for chunk in found]))
        except (InvalidInput, OSError) as error:
            if isinstance(error, OSError):  # It may be readable again tomorrow, so its chunks stay.
                unreadable.add(document.id)
            done.problems.append(Problem(str(file), None, f"left out: {getattr(error, 'strerror', error)}", "warning"))
    stored = [note for note in index.notes("knowledge") if "hash" in note.source and note.line]
    projects = {project_of(folder) for folder in (*filter(Path.is_dir, tops), *(file.parent for file in files))}
    present = unreadable | {document.id for document in documents}
    gone = [each for each in _stored_under(stored, tops, unread, projects) if each.id not in present]
    writer = _Writer(index, change, stored, [*documents, *gone], done)
    done.files = sum(map(writer.write, documents))
    done.unchanged, done.withdrawn = len(documents) - done.files, sum(map(writer.write, gone))
    return done


def _hash(text: str) -> str:
    return digest(" ".join(text.split()), length=12)


def _document(project: Project | None, file: str, everywhere: bool = False) -> _Document:
    key = digest(project.name if project else "", file, length=8)
    folder = slug(re.split(r"[/\\]", project.name)[-1]) if project else ""
    path = f"knowledge/{folder or 'documents'}/{slug(file[-60:], 60) or 'file'}-{key}.jsonl"
    return _Document(f"k-{key}", file, path, project.name if project and not everywhere else None)


def _stored_under(
    stored: Sequence[Note], tops: Sequence[Path], unread: Sequence[Path], projects: set[Project | None]
) -> list[_Document]:
    """The documents that were ingested earlier from under `tops`, but not from under a folder that is `unread`."""
    found = []
    for path, file in {note.path: str(note.source.get("file")) for note in stored}.items():
        for project in projects:
            source = Path(project.root, file) if project else Path(file).expanduser().resolve()
            looked_for = any(map(source.is_relative_to, tops)) and not any(map(source.is_relative_to, unread))
            if looked_for and (document := _document(project, file)).path == path:
                found.append(document)
    return found


class _Writer:
    """Brings each document's JSONL file into line with its chunks."""

    def __init__(
        self, index: Index, change: Change, stored: Sequence[Note], documents: Sequence[_Document], done: Ingested
    ) -> None:
        self._change = change
        self._done = done
        self._written: dict[str, set[str]] = defaultdict(set)
        """For each document, the chunks that were written and not withdrawn. If one is missing, it was deleted."""
        for entry in in_force(index.entries("ingest", "undo")):
            self._written[entry.id] -= set(entry.detail.get("dropped", ()))
            self._written[entry.id] |= set(entry.evidence)
        wanted = {each.id: {(each.project, hashed) for hashed, _ in each.chunks} for each in documents}
        self._holder: dict[tuple[str | None, str], str] = {}
        """The id of the note that holds each text in each project."""
        for note in stored:
            key, document_id = (note.project, str(note.source["hash"])), "-".join(note.id.split("-")[:2])
            if document_id not in wanted or key in wanted[document_id]:
                self._holder.setdefault(key, note.id)

    def write(self, document: _Document) -> bool:
        """Returns whether that changes anything. A chunk that is the same keeps its line, with any edit to it."""
        before = self._change.read(document.path)
        old, kept = _stored_lines(before)
        lines, ids, seen = dict[str, str](), dict[tuple[str, ...], str](), Counter[tuple[str, ...]]()
        for hashed, chunk in document.chunks:
            seen[chunk.trail] += 1
            holder = self._holder.get((document.project, hashed))
            if hashed in lines or (holder and not holder.startswith(document.id)):
                self._done.duplicates += 1
            elif hashed in old or hashed not in self._written[document.id]:
                # Named by its place, so that links to it outlive a change of its text.
                holder = f"{document.id}-{digest(*chunk.trail, str(seen[chunk.trail]), length=8)}"
                lines[hashed] = self._line(document, holder, chunk, hashed, ids, old.get(hashed))
                self._holder[document.project, hashed] = holder
            if holder:
                ids.setdefault(chunk.trail, holder)
        edited = [_set_apart(fields) for hashed, (_, fields) in old.items() if hashed not in lines and _edited(fields)]
        after = [*lines.values(), *edited, *kept]
        if sorted(after) == sorted([*(line for line, _ in old.values()), *kept]):
            return False
        self._change.put(document.path, "".join(f"{line}\n" for line in after).encode() or None)
        added = [hashed for hashed in lines if hashed not in old]
        self._change.record("ingest", document.id, added, dropped=sorted(old.keys() - lines.keys()))
        self._change.reasons.append(document.file)
        self._done.chunks += len(added)
        return True

    def _line(
        self,
        document: _Document,
        note_id: str,
        chunk: Chunk,
        hashed: str,
        ids: Mapping[tuple[str, ...], str],
        old: tuple[str, dict[str, Any]] | None,
    ) -> str:
        """It has no line number, which would change every line below an insertion."""
        trails = (chunk.trail[:depth] for depth in range(len(chunk.trail), -1, -1))
        parent = next((ids[trail] for trail in trails if trail in ids), None)
        title = one_line(" › ".join((document.file, *chunk.trail)), 200)
        placing = {"id": note_id, "title": title, "project": document.project}
        fields: dict[str, Any] = {**placing, "relations": parent and {"part_of": [parent]}}
        if old and all(old[1].get(name) == value for name, value in fields.items()):
            return old[0]
        rest = {"learned_at": format_time(self._change.at), "source": {"file": document.file, "hash": hashed}}
        fields = {**old[1], **fields} if old else {**fields, **rest, "by": "reflect", "text": chunk.text}
        return json.dumps({name: value for name, value in fields.items() if value is not None}, ensure_ascii=False)


def _stored_lines(data: bytes | None) -> tuple[dict[str, tuple[str, dict[str, Any]]], list[str]]:
    """Our lines by their hash, and the lines that somebody else has added or broken."""
    ours: dict[str, tuple[str, dict[str, Any]]] = {}
    others = []
    for line in filter(str.strip, text_of(data or b"").split("\n")):
        try:
            fields = json.loads(line)
            ours[str(fields["source"]["hash"])] = line, fields
        except (ValueError, KeyError, TypeError):
            others.append(line)
    return ours, others


def _edited(fields: Mapping[str, Any]) -> bool:
    return bool(_hash(str(fields.get("text"))) != fields["source"]["hash"])


def _set_apart(fields: Mapping[str, Any]) -> str:
    """An edited chunk whose source has changed or gone stays, as the person's own note."""
    source = {name: value for name, value in fields["source"].items() if name != "hash"}
    own = {**fields, "id": f"{fields.get('id')}-{fields['source']['hash'][:4]}", "source": source}
    return json.dumps(own, ensure_ascii=False)
