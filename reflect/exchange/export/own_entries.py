"""Tells this knowledge base's entries in a block from those of teammates, who export into the same file."""

import html
from collections.abc import Iterable, Sequence
from functools import cached_property

from reflect.exchange.export.block import entry_for
from reflect.hosts.rule_files.lines import plain_words
from reflect.index.source import Source
from reflect.model.note import digest
from reflect.store.git import history
from reflect.store.json_state import read_record, write_json
from reflect.store.notes import notefile
from reflect.workspace import Workspace

_COMMITS = 2000


def mark_of(entry: str) -> str:
    """The same after a formatter has been over it."""
    return digest(plain_words(html.unescape(entry)))


class OwnEntries:
    """An entry is ours if a pattern says it, or did: by the record of this machine's exports, or by git."""

    def __init__(self, workspace: Workspace, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._path = workspace.store.state_folder / "exported.json"
        self._recorded = set(read_record(self._path).get("entries", ()))

    def __contains__(self, entry: str) -> bool:
        mark = mark_of(entry)
        return mark in self._recorded or mark in self._of_today or mark in self._of_the_past

    def record(self, entries: Iterable[str]) -> None:
        if new := set(map(mark_of, entries)) - self._recorded:
            write_json(self._path, {"entries": sorted(self._recorded | new)})

    @cached_property
    def _of_today(self) -> set[str]:
        return {mark_of(entry_for(note)) for source in self._sources for note in source.index.notes("pattern")}

    @cached_property
    def _of_the_past(self) -> set[str]:
        roots = (source.index.store.root for source in self._sources)
        commits = (changed for root in roots for _, changed in history.mainline_versions(root, ["patterns"], _COMMITS))
        versions = {version for changed in commits for version in changed.items()}
        return {mark_of(entry_for(note)) for path, data in versions for note in notefile.parse_file(path, data).notes}
