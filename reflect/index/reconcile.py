"""Brings the catalogue and the keyword engine into line with the files."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from reflect.index.catalogue import AMONG, Catalogue, among
from reflect.index.catalogue_writer import CatalogueWriter
from reflect.index.engines import Keywords
from reflect.index.standing import involved, refresh_standings
from reflect.model.problem import Problem
from reflect.store.git import history
from reflect.store.notes import layout, notefile

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""

_UNSURE = "unsure"
"""Stored in place of a signature that cannot be relied on, so that the next pass reads the file again."""
_REFUSALS = {
    "link": "a symbolic link, which is never followed",
    "unreadable": "the folder cannot be read",
    "misnamed": "the name is not valid UTF-8; rename it",
    layout.CONFLICT_COPY: (
        "a file-sync tool's conflict copy, which is ignored: "
        "merge it into the original and delete it, or rename it if it is a note of its own"
    ),
}


@dataclass(frozen=True)
class Reconciled:
    """How many files one pass found changed, and how many gone."""

    changed: int = 0
    removed: int = 0


def plan(on_disk: Mapping[str, str], filed: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The files to read, and those to drop."""
    return sorted(p for p, signature in on_disk.items() if filed.get(p) != signature), sorted(filed.keys() - on_disk)


class Reconciler:
    """One pass, in one transaction. The caller holds the index's lock."""

    def __init__(
        self,
        root: Path,
        catalogue: Catalogue,
        keywords: Keywords,
        progress: Progress,
        before_work: Callable[[int, int], None],
    ) -> None:
        """`before_work` is told how many files or passages come next. If it raises, the pass changes nothing."""
        self._before_work = before_work
        self._root = root
        self._catalogue = catalogue
        self._keywords = keywords
        self._progress = progress

    def run(self, on_disk: Mapping[str, str], listing: str, head: str, *, partial: bool) -> Reconciled:
        """With `partial`, `on_disk` holds only the paths to look at, and an empty signature for one that is gone."""
        with self._catalogue.transaction() as database:
            meta = self._catalogue.meta()
            writer = CatalogueWriter(database, generation := meta.get("generation", 0) + 1)
            if partial:
                on_disk = {**self._possible_copies(on_disk), **on_disk}
            filed = self._filed(on_disk if partial else None)
            to_read, gone = plan({path: signature for path, signature in on_disk.items() if signature}, filed)
            self._before_work(len(to_read), 0)
            for path in gone:
                writer.drop(path)
            database.execute(f"DELETE FROM files WHERE path {AMONG}", (among(gone),))
            changed = self._read_files(database, writer, {path: on_disk[path] for path in to_read})
            if head_moved := meta.get("head") != head:
                self._date_by_git(database, writer)
            removed, growth = writer.finish()
            self._update_keywords(writer.added, removed, intact=meta.get("seal") == self._keywords.seal())
            if head_moved or writer.ledger_changed or not writer.ids.isdisjoint(involved(self._catalogue)) or gone:
                refresh_standings(self._root, self._catalogue, database)
            unsure = database.execute("SELECT 1 FROM files WHERE signature = ?", (_UNSURE,)).fetchone()
            updated = {
                "generation": generation if changed or gone or head_moved else generation - 1,
                "texts": meta.get("texts", 0) + len(writer.added) - len(removed),
                "terms": meta.get("terms", 0) + growth,
                "listing": "" if unsure else listing,
                "head": head,
                "seal": self._keywords.seal(),
            }
            database.executemany("REPLACE INTO meta VALUES (?, ?)", updated.items())
        return Reconciled(changed, len(gone))

    def _possible_copies(self, paths: Iterable[str]) -> dict[str, str]:
        """Whether a file is a conflict copy depends on its original, so those named after these are looked at too."""
        query = "SELECT path FROM files WHERE path > ?1 AND path < ?1 || char(127)"
        found = (other for path in paths for other in self._catalogue.column(query, os.path.splitext(path)[0]))
        return {other: layout.look(str(self._root), other) for other in found}

    def _filed(self, paths: Iterable[str] | None) -> dict[str, str]:
        """The signatures that the catalogue has for these files, or for all."""
        query = "SELECT path, signature FROM files"
        if paths is None:
            return dict(self._catalogue.rows(query))
        return dict(self._catalogue.rows(f"{query} WHERE path {AMONG}", among(paths)))

    def _read_files(self, database: sqlite3.Connection, writer: CatalogueWriter, signatures: Mapping[str, str]) -> int:
        changed = 0
        for done, (path, signature) in enumerate(signatures.items()):
            self._progress("Reading notes", done, len(signatures))
            before = database.execute("SELECT digest, committed FROM files WHERE path = ?", (path,)).fetchone()
            digest, committed = before or (None, None)
            signature = _UNSURE if _too_recent(signature) else signature
            content = self._content(path, signature)
            if isinstance(content, Problem):
                writer.drop(path)
                writer.report(path, [content])
                digest, changed = "", changed + 1
            elif (new_digest := hashlib.sha256(content[0]).hexdigest()[:20]) != digest:
                writer.put(path, content[0], committed or content[1])
                digest, changed = new_digest, changed + 1
            else:
                writer.date(path, committed or content[1])
            database.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (path, signature, digest, committed))
        if changed:
            self._date_by_git(database, writer, list(signatures))
        return changed

    def _content(self, path: str, signature: str) -> tuple[bytes, float] | Problem:
        if signature in _REFUSALS:
            return Problem(path, None, _REFUSALS[signature], "warning" if signature == "link" else "error")
        try:
            with open(self._root / path, "rb") as file:
                status = os.fstat(file.fileno())
                return notefile.size_problem(path, status.st_size) or (file.read(), float(int(status.st_mtime)))
        except OSError as error:
            return Problem(path, None, f"the file cannot be read: {error.strerror}")

    def _date_by_git(
        self, database: sqlite3.Connection, writer: CatalogueWriter, paths: list[str] | None = None
    ) -> None:
        """A note that states no date was learned when its file was first committed, else when it was last saved."""
        query = "SELECT DISTINCT path FROM notes JOIN files USING (path) WHERE undated AND committed IS NULL"
        if paths is None:
            undated = self._catalogue.column(query)
        else:
            undated = self._catalogue.column(f"{query} AND path {AMONG}", among(paths))
        for path, moment in history.first_committed(self._root, undated).items():
            database.execute("UPDATE files SET committed = ? WHERE path = ?", (moment.timestamp(), path))
            writer.date(path, moment.timestamp())

    def _update_keywords(self, added: Mapping[int, str], removed: list[int], *, intact: bool) -> None:
        if not intact:
            added, removed = dict(self._catalogue.rows("SELECT key, terms FROM texts")), []
        self._before_work(0, len(added))
        if not intact:
            self._keywords.clear()
        if added or removed or not intact:
            self._progress("Indexing keywords", 0, len(added))
            self._keywords.update(added.items(), removed)


def _too_recent(signature: str) -> bool:
    """A second write within the clock's grain would leave the signature as it is, so such a file is read again."""
    if signature in _REFUSALS:
        return False
    _size, modified, _inode, status_changed = map(int, signature.split(":"))
    changed = modified if os.name == "nt" else status_changed  # Windows gives the time of creation in its place.
    grain = 2 * 10**9 if changed % 10**9 == 0 else 2 * 10**7
    return abs(time.time_ns() - changed) < grain
