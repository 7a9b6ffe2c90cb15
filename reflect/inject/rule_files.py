"""The notes that a host need not be given, because its rule files say the same, or must not be, as they overrule it."""

from collections.abc import Sequence
from typing import NamedTuple

from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.view import Newest
from reflect.inject.notes import newest
from reflect.learn.coverage.kept import KeptCoverage
from reflect.model.coverage import Coverage
from reflect.model.note import Note
from reflect.workspace import Workspace


class Spared(NamedTuple):
    """Why a note is left out of a session's start."""

    why: str
    for_good: bool = True
    """No prompt and no tool call brings it either."""


def spared_by_rule_files(workspace: Workspace, sources: Sequence[Source], scope: Scope, host: str) -> dict[str, Spared]:
    """By id. What the person has marked as important is always given."""
    kept, spared = KeptCoverage(workspace), {}
    patterns = [found.note for found in newest(sources, scope, Newest.PATTERNS) if not found.note.important]
    coverage = kept.of(patterns)
    for note in patterns:
        if reason := _why_spared(note, coverage[note.id], host):
            spared[note.id] = reason
    for source in sources:
        for note_id, file, from_host, by in source.index.imported_memories(scope.projects or ()):
            # A repository's nested files are not listed. One was loaded by the host that it was imported for.
            if host in kept.hosts_loading(file) or (by == "reflect" and from_host == host):
                spared[note_id] = Spared(f"imported from {file}")
    return spared


def _why_spared(note: Note, coverage: Coverage, host: str) -> Spared | None:
    if "rule" in note.source:
        return Spared(f"only holds the guard for a rule of {note.source.get('file')}")
    if coverage.contradicted_by:
        return Spared(f"held back: {coverage.contradicted_by[0]} says the opposite")
    if line := next((line for line in coverage.covered_by if host in line.hosts), None):
        return Spared(f"{line} says it already", for_good=not coverage.said_again)
    return Spared("exported to a file that the host loads", for_good=False) if host in coverage.exported_to else None
