"""One import: from the sources named to one `Change`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.exchange.importing import places
from reflect.exchange.importing.items import items, kind_in
from reflect.exchange.ingest.documents import existing, read_document, walk
from reflect.exchange.ingest.ingest import add_documents
from reflect.index.index import Index
from reflect.learn.memories import add_note
from reflect.model.ledger import in_force
from reflect.model.note import digest
from reflect.model.problem import Problem
from reflect.store.change import Change
from reflect.store.projects.identity import Project, identify
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied
from reflect.text.paths import shown_path
from reflect.text.strings import count
from reflect.workspace import Workspace

SOURCES = (*places.SOURCES, "docs")
_SUFFIXES = (".md", ".markdown", ".mdc", ".txt", ".jsonl")


@dataclass
class Imported:
    """What an import did: the files that it read, and the ids of the new notes."""

    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    known: int = 0
    """Items that the knowledge base has, or had until the person deleted them."""
    chunks: int = 0
    """Of the project's documents."""
    problems: list[Problem] = field(default_factory=list)
    applied: Applied = field(default_factory=Applied)

    def to_json(self) -> dict[str, Any]:
        """For `--json`."""
        parts = {name: value for name, value in vars(self).items() if name != "applied"}
        return {**parts, "problems": [vars(problem) for problem in self.problems]}


class _File(NamedTuple):
    path: Path
    host: str | None
    by: str
    project: Project | None


def import_from(
    workspace: Workspace, sources: Sequence[str], *, everywhere: bool, accept: bool, dry_run: bool
) -> Imported:
    """Each source is one of `SOURCES` or a path. With none, all of `SOURCES` are looked for."""
    if accept:
        workspace.require_person("accept what is imported")
    done, index, root = Imported(), workspace.index, workspace.root
    project = workspace.project if workspace.current_project else None
    sources = ["claude-code" if source == "claude" else source for source in sources]
    files: dict[Path, _File] = {}
    for source in sources or SOURCES:
        found = _known(source, project) if source in SOURCES else _named(source, project, done.problems)
        for file in found:
            if not file.path.is_relative_to(root):
                files.setdefault(file.path, file)
    docs = [Path(project.root, name) for name in places.DOCS] if project and "docs" in (sources or SOURCES) else []
    docs = [path for path in docs if path.exists() and not path.is_symlink() and not path.is_relative_to(root)]
    with workspace.transaction(by="reflect", dry_run=dry_run) as change:
        if docs:
            ingested = add_documents(index, change, [*map(str, docs)], everywhere=everywhere)
            done.chunks, done.problems = ingested.chunks, [*done.problems, *ingested.problems]
        seen = {hashed for entry in in_force(index.entries("import", "undo")) for hashed in entry.evidence}
        seen |= {_hash(note.text, note.project) for note in index.notes("memory", "correction", "pattern", "discovery")}
        for file in files.values():
            _import_file(index, change, file, None if everywhere else file.project, accept, seen, done)
        change.subject = f"Import {count(len(done.notes), 'note')}"
        if done.chunks:
            change.subject += f" and {count(done.chunks, 'chunk')} of documents"
    done.applied = change.applied
    return done


def _known(source: str, project: Project | None) -> Iterator[_File]:
    """The files in a host's own places."""
    if source not in places.SOURCES:
        return
    for place in places.SOURCES[source](project):
        for path in sorted(place.folder.glob(place.pattern)):
            # A cloned repository must not be able to point at the user's other files.
            shipped = project is not None and place.folder == Path(project.root)
            if path.is_file() and (not shipped or path.resolve().is_relative_to(place.folder)):
                yield _File(path.resolve(), source, place.by, project if place.of_project else None)


def _named(given: str, project: Project | None, problems: list[Problem]) -> Iterator[_File]:
    """The files at a path. One that is also in a host's own place keeps that place's writer and scope."""
    if not Path(given).expanduser().exists():
        raise InvalidInput(f"{given} is no file, folder or known source", f"The sources are {', '.join(SOURCES)}.")
    top = existing(given)
    known = {file.path: file for source in places.SOURCES for file in _known(source, project)}
    paths = [path for path in walk(top, problems) if path.suffix.lower() in _SUFFIXES] if top.is_dir() else [top]
    for path in paths:
        owner = identify(str(path.parent))
        # A home folder that is a repository, for dotfiles, is no project.
        in_project = owner.marked and Path(owner.root) not in (Path.home().resolve(), top)
        yield known.get(path) or _File(path, None, "agent", owner if in_project else None)


def _hash(text: str, project: str | None) -> str:
    return digest(" ".join(text.casefold().split()).rstrip("."), project or "")


def _import_file(
    index: Index, change: Change, file: _File, project: Project | None, accept: bool, seen: set[str], done: Imported
) -> None:
    shown, name = shown_path(file.path, file.project and file.project.root), project.name if project else None
    try:
        text = redact(read_document(file.path))
    except (InvalidInput, OSError) as error:
        done.problems.append(Problem(shown, None, f"left out: {getattr(error, 'strerror', error)}", "warning"))
        return
    done.files.append(shown)
    kind, before = kind_in(file.path.parent.name, file.path.name), len(done.notes)
    kind = "memory" if file.by == "reflect" else kind
    for item in items(file.path.name, text):
        if isinstance(item, Problem):
            done.problems.append(replace(item, path=shown))
        elif seen & {hashed := _hash(item.text, name), _hash(item.text, None)}:
            done.known += 1
        else:
            change.by = "agent" if item.by_agent else file.by
            source = {"host": file.host, "file": shown, "line": item.line}
            fields = {**item.fields, "project": name, "source": source, "accepted": accept or None}
            try:
                note = add_note(index, change, kind, item.text, fields)
            except InvalidInput as error:
                done.problems.append(Problem(shown, item.line, str(error)))
                continue
            change.record("import", note.id, [hashed], by="reflect")
            seen.add(hashed)
            done.notes.append(note.id)
    if added := len(done.notes) - before:
        change.reasons.append(f"{added:,} from {shown}")
