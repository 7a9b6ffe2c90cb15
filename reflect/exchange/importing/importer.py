"""One import: from the sources named to one `Change`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.exchange.importing.following import EarlierImports, folded, text_hash, this_machine
from reflect.exchange.importing.item import Item
from reflect.exchange.importing.items import items, kind_in
from reflect.exchange.importing.places import DOCS
from reflect.exchange.importing.sources import SOURCES, SourceFile, files_of
from reflect.exchange.ingest.documents import read_document
from reflect.exchange.ingest.ingest import add_documents
from reflect.hosts.rule_files.generated import generated_blocks
from reflect.learn.coverage.kept import with_coverage
from reflect.learn.memories import add_note
from reflect.model.problem import Problem
from reflect.store.projects.identity import Project, identify, switched_off
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied
from reflect.text.strings import count, one_line
from reflect.workspace import Workspace
from reflect.workspace.transaction import Transaction


@dataclass
class Imported:
    """What an import did: the files that it read, and the ids of the notes that are new or back."""

    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    known: int = 0
    """Items that the knowledge base has, or had until the person deleted them."""
    retired: list[str] = field(default_factory=list)
    """Notes of earlier imports whose text has left its source."""
    chunks: int = 0
    """Of the project's documents."""
    problems: list[Problem] = field(default_factory=list)
    applied: Applied = field(default_factory=Applied)

    def to_json(self) -> dict[str, Any]:
        """For `--json`."""
        parts = {name: value for name, value in vars(self).items() if name != "applied"}
        return {**parts, "problems": [vars(problem) for problem in self.problems]}


class _Found(NamedTuple):
    """An item, with the project that it is filed under."""

    file: SourceFile
    item: Item
    project: str | None


def import_from(
    workspace: Workspace, sources: Sequence[str], *, everywhere: bool, accept: bool, dry_run: bool
) -> Imported:
    """Each source is one of `SOURCES` or a path. With none, all of `SOURCES` are looked for."""
    if accept:
        workspace.require_person("accept what is imported")
    done, root = Imported(), workspace.root
    project = workspace.project if workspace.current_project else None
    sources = ["claude-code" if source == "claude" else source for source in sources] or list(SOURCES)
    files = [file for file in files_of(sources, project, done.problems) if not file.path.is_relative_to(root)]
    read = dict(_read(files, done))
    found = list(_cut(read, done, everywhere=everywhere))
    docs = [Path(project.root, name) for name in DOCS] if project and "docs" in sources else []
    docs = [path for path in docs if path.exists() and not path.is_symlink() and not path.is_relative_to(root)]
    with workspace.transaction(by="reflect", dry_run=dry_run) as change:
        if docs:
            ingested = add_documents(workspace.index, change, [*map(str, docs)], everywhere=everywhere)
            done.chunks, done.problems = ingested.chunks, [*done.problems, *ingested.problems]
        earlier = EarlierImports(change, project)
        done.retired = [note.id for note in earlier.retire(read, {folded(each.item.text) for each in found}, sources)]
        _add(change, found, earlier, done, accept=accept)
        change.subject = f"Import {count(len(done.notes), 'note')}"
        change.subject += f" and {count(done.chunks, 'chunk')} of documents" if done.chunks else ""
        change.subject += f", and retire {len(done.retired):,}" if done.retired else ""
    done.applied = change.applied
    done.problems += _conflicts(workspace)
    return done


def _read(files: Sequence[SourceFile], done: Imported) -> Iterator[tuple[SourceFile, str]]:
    for file in files:
        try:
            text = redact(read_document(file.path))
        except (InvalidInput, OSError) as error:
            done.problems.append(Problem(file.shown, None, f"left out: {getattr(error, 'strerror', error)}", "warning"))
            continue
        done.files.append(file.shown)
        for block in generated_blocks(text):
            done.problems.append(Problem(file.shown, block.line, f"left out: the block of {block.name}", "warning"))
        yield file, text


def _cut(read: Mapping[SourceFile, str], done: Imported, *, everywhere: bool) -> Iterator[_Found]:
    project_at = cache(identify)
    for file, text in read.items():
        for item in items(file.path, text, file.scope):
            if isinstance(item, Problem):
                done.problems.append(replace(item, path=file.shown))
                continue
            folder = item.folder and os.path.expanduser(item.folder)
            project: Project | None = project_at(folder) if folder else file.project
            if not (folder and switched_off(folder)):
                yield _Found(file, item, project.name if project and not everywhere else None)


def _add(
    change: Transaction, found: Sequence[_Found], earlier: EarlierImports, done: Imported, *, accept: bool
) -> None:
    notes = change.index.notes("memory", "correction", "pattern", "discovery")
    ended = {*done.retired, *(note.id for note in earlier.retired.values())}
    known = {text_hash(note.text, note.project) for note in notes if note.id not in ended}
    added: dict[str, int] = {}
    for file, item, project in found:
        hashed, bare = text_hash(item.text, project), item.bare or item.text
        in_its_file = text_hash(f"{file.shown} {bare}", project)
        refused = {in_its_file, *(text_hash(text, name) for text in (item.text, bare) for name in (project, None))}
        if known & {hashed, text_hash(item.text, None)} or refused & earlier.refused:
            done.known += 1
            continue
        if note := earlier.retired.get(hashed):
            earlier.restore(note)
        else:
            change.by = "agent" if item.by_agent else file.by
            kind = "memory" if file.by == "reflect" else kind_in(file.path.parent.name, file.path.name)
            source = {"host": file.host, "file": file.shown, "line": item.line}
            fields = {**item.fields, "project": project, "source": source, "accepted": accept or None}
            try:
                note = add_note(change.index, change, kind, item.text, fields)
            except InvalidInput as error:
                done.problems.append(Problem(file.shown, item.line, str(error)))
                continue
            change.record("import", note.id, [hashed, in_its_file], by="reflect", machine=this_machine())
        known.add(hashed)
        done.notes.append(note.id)
        added[file.shown] = added.get(file.shown, 0) + 1
    change.reasons += [f"{number:,} from {shown}" for shown, number in added.items()]


def _conflicts(workspace: Workspace) -> Iterator[Problem]:
    for note in with_coverage(workspace, workspace.index.notes("pattern", status="active")):
        if note.coverage and note.coverage.contradicted_by:
            line = note.coverage.contradicted_by[0]
            message = f"this contradicts the older lesson {note.id}, which is held back: {one_line(note.lesson, 80)}"
            yield Problem(line.path, line.line, message, "warning")
