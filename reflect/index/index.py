"""One knowledge base's cache, and the notes as it has them."""

import contextlib
import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from reflect import __version__
from reflect.errors import InvalidInput, NotFound, Unavailable
from reflect.index.backends import open_keywords
from reflect.index.catalogue import AMONG, VERSION, Catalogue, among
from reflect.index.engines import CacheDamaged, Keywords
from reflect.index.vectors.embeddings import Embeddings
from reflect.model.confidence import confidence
from reflect.model.ledger import Entry
from reflect.model.note import Note
from reflect.store import clock
from reflect.store.locks import locked
from reflect.store.notes import layout
from reflect.store.projects.identity import head_stamp
from reflect.store.store import Store
from reflect.text.strings import valid_utf8

if TYPE_CHECKING:
    from reflect.index.reconcile import Progress, Reconciled

log = logging.getLogger("reflect")
_T = TypeVar("_T")


def silently(_what: str, _done: int, _total: int) -> None:
    """The `Progress` that shows nothing."""


class Index:
    """Catalogue, keywords and vectors. Safe across threads and processes. Call `reconcile` before reading."""

    def __init__(self, store: Store, *, download: bool = True, patience: float = 600) -> None:
        """`patience` is how many seconds to wait while another process updates the cache."""
        self.store = store
        self.progress: Progress = silently
        self.changes: Callable[[], Collection[str] | None] = lambda: None
        """A watcher sets this to hand over the files changed since it was last asked, or None to have all scanned."""
        self.lock = threading.RLock()
        """Held by whoever uses the engines."""
        self._patience = patience
        self._folder = store.cache_folder / f"{__version__}-{VERSION}"
        self._catalogue_file = self._folder / "catalogue.sqlite"
        self.keywords_folder = self._folder / "keywords"
        self._catalogue: Catalogue | None = None
        self._inode = 0
        self._failed = False
        self._keywords: Keywords | None = None
        vectors = store.cache_folder / "vectors"
        self.vectors = Embeddings(vectors, store, lambda: self.catalogue, self.lock, download=download)

    @property
    def catalogue(self) -> Catalogue:
        with self.lock:
            if self._catalogue is None:
                # Asking the store for its cache folder makes that again, and private, if it was deleted.
                (self.store.cache_folder / self._folder.name).mkdir(exist_ok=True)
                self._catalogue = Catalogue(str(self._catalogue_file), min(self._patience, 30))
                self._inode = _inode(self._catalogue_file)
            return self._catalogue

    @property
    def keywords(self) -> Keywords:
        with self.lock:
            if self._keywords is None:
                self._keywords = self._open_keywords()
            return self._keywords

    def close(self) -> None:
        with self.lock:
            for part in (self._catalogue, self._keywords):
                if part is not None:
                    part.close()
            self._catalogue = self._keywords = None
            self.vectors.forget()

    def reconcile(self, also: Collection[str] = ()) -> "Reconciled | None":
        """Brings the catalogue and the keywords into line with the files. None if they were in line already.

        `also` names files that this process has just written, which a watcher may not have been told of yet.
        """
        self.store.require_folder()
        with self.lock:
            done = self.rebuild_if_corrupt(lambda: self._reconcile(also))
            self.vectors.restore_paid()
            return done

    def after_write(self, paths: Collection[str]) -> bool:
        """`reconcile` for files that have just been written. The write stands whatever this says, so it only warns."""
        try:
            self.reconcile(also=paths)
        except Unavailable as error:
            log.warning("the change is saved, but not indexed yet: %s", error)
            return False
        return True

    def embed(self, *, wait: bool = True, patient: bool = False, stop: Callable[[], bool] = lambda: False) -> int:
        """Gives a vector to each passage that lacks one, if there is a model, and returns how many that was."""
        return self.rebuild_if_corrupt(lambda: self.vectors.fill(self.progress, wait=wait, patient=patient, stop=stop))

    def rebuild_if_corrupt(self, read: Callable[[], _T]) -> _T:
        """Runs `read`. If it meets a damaged file of the cache, rebuilds that and runs it again."""
        try:
            try:
                return read()
            except CacheDamaged as damage:
                with self.lock:
                    if not damage.cleared:
                        self.clear(vectors=False)
                    self._reconcile()
                return read()
        except OSError as error:
            remedy = "Free some space or check its permissions. The cache is safe to delete."
            raise Unavailable(f"cannot use the cache in {self._folder.parent}: {error}", remedy) from error

    def before_work(self, files: int, passages: int) -> None:
        """Called before so many files are read or passages indexed. A subclass may raise to refuse that."""

    def clear(self, *, vectors: bool = True, paid: bool = False) -> None:
        """Deletes the cache, which the next `reconcile` builds again.

        That puts back the vectors that were paid for, of the passages that are still there, unless `paid` is true.
        """
        with self.lock, self._locked():
            if vectors and not paid:
                self.vectors.hold_paid()
            self.close()
            for part in self.store.cache_folder.iterdir():
                if part.is_dir() and (vectors or part.name != "vectors"):
                    shutil.rmtree(part, ignore_errors=True)

    def _open_keywords(self) -> Keywords:
        return open_keywords(self.store, self.keywords_folder)

    def _was_replaced(self) -> bool:
        """Whether the cache has been deleted or rebuilt since this process opened it."""
        return _inode(self._catalogue_file) != self._inode

    def _locked(self) -> contextlib.AbstractContextManager[None]:
        return locked(self.store.cache_folder / "update", "indexing", self._patience)

    def _reconcile(self, also: Collection[str] = ()) -> "Reconciled | None":
        if self._catalogue and self._was_replaced():
            self.close()
        # A pass that fails has taken the watcher's changes with it, so the next one looks at everything.
        changes, failed_before, self._failed = self.changes(), self._failed, True
        done = self._follow(None if failed_before else changes, also)
        self._failed = False
        return done

    def _follow(self, changes: Collection[str] | None, also: Collection[str]) -> "Reconciled | None":
        root, meta = str(self.store.root), self.catalogue.meta()
        head, intact = head_stamp(root), meta.get("seal") == self.keywords.seal()
        changes = {*changes, *also} if meta and changes is not None else None
        if intact and meta.get("head") == head:
            unchanged = _scan_matches(root, meta) if changes is None else not changes
            if unchanged:
                return None

        from reflect.index.reconcile import Reconciler  # With the parsers, which a read of an unchanged index spares.

        with self._locked():
            if self._was_replaced():
                self.close()
                changes = None
            reconciler = Reconciler(self.store.root, self.catalogue, self.keywords, self.progress, self.before_work)
            if changes is not None:
                return reconciler.run({path: layout.look(root, path) for path in changes}, "", head, partial=True)
            on_disk = layout.scan(root)
            return reconciler.run(on_disk, _listing(on_disk), head, partial=False)

    def notes(self, *kinds: str, where: str = "1", values: Sequence[object] = ()) -> list[Note]:
        """Every note of these kinds, or of all, whatever its status and project."""
        if kinds:
            where, values = f"n.kind {AMONG} AND ({where})", (among(kinds), *values)
        return self.rated(self.catalogue.notes(where, *values))

    def by_id(self, ids: Iterable[str]) -> dict[str, Note]:
        """Those of these notes that exist."""
        return {note.id: note for note in self.rated(self.catalogue.by_id(ids).values())}

    def get(self, name: str) -> Note:
        """The note with this id or path, or the only one whose id starts or ends so."""
        name = valid_utf8(name)
        if note := self.by_id([name]).get(name):
            return note
        try:
            path = os.path.relpath(os.path.realpath(name), self.store.root).replace(os.sep, "/")
        except ValueError:  # A NUL, or on Windows a working folder on another drive.
            path = ""
        found = self.notes(where="n.path IN (?, ?, ?)", values=(name, path, f"skills/{name}/SKILL.md"))
        if not found and len(name) >= 4:
            found = self.notes(where="substr(n.id, 1, ?1) = ?2 OR substr(n.id, -?1) = ?2", values=(len(name), name))
        if len(found) > 1:
            raise InvalidInput(f"{name!r} could be {', '.join(note.id for note in found[:5])}", "Give the whole id.")
        if not found:
            broken = [problem for problem in self.catalogue.problems() if name and name in problem.path]
            remedy = f"A file could not be read: {broken[0]}" if broken else "`reflect list` shows the ids."
            raise NotFound(f"there is no note {name!r}", remedy)
        return found[0]

    def entries(self, *actions: str, about: str | None = None) -> list[Entry]:
        """The ledger's lines with these actions, or all, oldest first."""
        return self.catalogue.entries(actions, about=about)

    def rated(self, notes: Iterable[Note]) -> list[Note]:
        """The same notes, each with its confidence as of now."""
        now, half_lives = clock.now(), self.store.settings.half_life.as_mapping()
        return [replace(note, confidence=confidence(note, now, half_lives).total) for note in notes]


def _listing(on_disk: dict[str, str]) -> str:
    """One hash of every file's signature."""
    return hashlib.sha256(repr(sorted(on_disk.items())).encode("utf-8", "replace")).hexdigest()[:20]


def _scan_matches(root: str, meta: dict[str, object]) -> bool:
    return bool(meta.get("listing")) and meta["listing"] == _listing(layout.scan(root))


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return 0
