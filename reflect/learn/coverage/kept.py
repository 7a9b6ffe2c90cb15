"""Coverage as the hooks can afford it: worked out once for each lesson, and kept until a rule file changes."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflect import __version__
from reflect.model.coverage import Coverage, RuleLine
from reflect.model.note import Note, digest
from reflect.store import kb_folders
from reflect.store.json_state import read_record, write_json
from reflect.workspace import Workspace

if TYPE_CHECKING:
    from reflect.hosts.rule_files.reading import RuleFiles

_MOST_KEPT = 5000


class KeptCoverage:
    """For the project that the workspace is in. For one use: it looks at the rule files only once."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = Path(workspace.project.root) if workspace.current_project else None
        name = f"coverage-{digest(str(self._root), __version__, *Coverage._fields)}.json"
        self._path = os.path.join(kb_folders.cache_folder(str(workspace.root)), name)

    def of(self, notes: Iterable[Note]) -> dict[str, Coverage]:
        """By id."""
        if not (keys := {_key(note): note for note in notes}) or not self._kept["hosts"]:
            return {note.id: Coverage() for note in keys.values()}
        known = self._kept["lessons"]
        if new := [key for key in keys if key not in known]:
            from reflect.learn.coverage.assessing import Assessor

            assessor = Assessor([file for file in self._found.files if file.is_always_loaded])
            if len(known) > _MOST_KEPT:
                known = self._kept["lessons"] = {key: known[key] for key in keys if key in known}
            known |= {key: assessor.assess(keys[key]) for key in new}
            self._save(self._kept)
        return {note.id: _from_row(known[key]) for key, note in keys.items()}

    def hosts_loading(self, shown: str) -> Sequence[str]:
        """Those that load this file, at the start or when it is needed. Files in sub-folders are not known."""
        return list(self._kept["hosts"].get(shown, ()))

    @cached_property
    def _kept(self) -> dict[str, Any]:
        kept = read_record(self._path)
        if kept and all(_stamp(path) == stamp for path, stamp in kept["stamps"].items()):
            return kept
        from reflect.hosts.rule_files import places

        stamps = {str(path): _stamp(path) for path in places.to_watch(self._root)}
        read = [*(file.path for file in self._found.files), *self._found.missing]
        hosts = {file.shown: file.hosts for file in self._found.files}
        kept = {"stamps": {str(path): _stamp(path) for path in read} | stamps, "hosts": hosts, "lessons": {}}
        self._save(kept)
        return kept

    @cached_property
    def _found(self) -> "RuleFiles":
        from reflect.hosts.rule_files.reading import read_rule_files

        return read_rule_files(self._root, nested=False)

    def _save(self, kept: dict[str, Any]) -> None:
        with suppress(OSError):  # Without a cache it is slower, and no less right.
            write_json(self._path, kept)


def with_coverage(workspace: Workspace, notes: Sequence[Note]) -> list[Note]:
    """The same notes. Each pattern that holds where the workspace is has its `coverage`."""
    patterns = [note for note in notes if note.kind == "pattern" and not workspace.remote]
    names = (None, *workspace.project.names) if patterns else ()
    here = [note for note in patterns if note.project in names]
    found = KeptCoverage(workspace).of(here) if here else {}
    return [replace(note, coverage=found[note.id]) if note.id in found else note for note in notes]


def prepare_coverage(workspace: Workspace) -> None:
    """After learning, so that the next session's start need not read the rule files for a new lesson."""
    with_coverage(workspace, workspace.index.notes("pattern", status="active"))


def _key(note: Note) -> str:
    return digest(note.id, note.lesson, str(note.project), str(note.standing.last_proved or note.when))


def _stamp(path: str | Path) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def _from_row(row: Sequence[Any]) -> Coverage:
    covered, contradicted = (
        tuple(RuleLine(path, line, tuple(hosts)) for path, line, hosts in part) for part in row[:2]
    )
    return Coverage(covered, contradicted, tuple(row[2]), row[3])
