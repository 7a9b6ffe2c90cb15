"""One knowledge base's catalogue, keywords and vectors, and keeping them in line with its files."""

import contextlib
import logging
import shutil
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from reflect import __version__
from reflect.errors import Unavailable
from reflect.index.backends import open_keywords
from reflect.index.catalogue import VERSION, Catalogue
from reflect.index.embeddings import Embeddings
from reflect.index.engines import CacheDamaged, Keywords
from reflect.index.lazy_whoosh import LazyWhoosh
from reflect.model.note import digest
from reflect.store.access import is_read_only, is_refusal
from reflect.store.kb_folders import cache_folder
from reflect.store.locks import Busy, locked
from reflect.store.notes import layout
from reflect.store.projects.identity import head_stamp
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.index.reconcile import Progress, Reconciled

log = logging.getLogger("reflect")
_T = TypeVar("_T")
_HURRIED_FILES = 200
_HURRIED_PASSAGES = 1500


def silently(_what: str, _done: int, _total: int) -> None:
    """The `Progress` that shows nothing."""


@dataclass
class _Open:
    """What is open, and how the last pass went. Each caller's narrowed index shares it with the whole one."""

    catalogue: Catalogue | None = None
    inode: int = 0
    keywords: Keywords | None = None
    failed: bool = False
    refused_work: bool = False
    in_memory: bool = False


class Cache:
    """Safe across threads and processes. Call `reconcile` before reading."""

    def __init__(self, store: Store, *, download: bool = True, patience: float = 600, hurried: bool = False) -> None:
        """`patience` is how many seconds to wait while another process updates the cache.

        A `hurried` one raises `Busy` when there is more to index than fits in a hook's time.
        """
        self.store = store
        self.progress: Progress = silently
        self.changes: Callable[[], Collection[str] | None] = lambda: None
        """A watcher sets this to hand over the files changed since it was last asked, or None to have all scanned."""
        self.embeds_in_background = False
        """A watcher sets this, so that a recall leaves many new passages to it."""
        self.lock = threading.RLock()
        """Held by whoever uses the engines."""
        self._patience = patience
        self._hurried = hurried
        self.read_only = _is_read_only(store)
        """What has changed since the cache was last written is then indexed in memory, and gets no vectors."""
        self._folder = Path(cache_folder(str(store.root))) / f"{__version__}-{VERSION}"
        self._catalogue_file = self._folder / "catalogue.sqlite"
        self.keywords_folder = self._folder / "keywords"
        self._open = _Open()
        vectors = self._folder.parent / "vectors"
        self.vectors = Embeddings(vectors, store, lambda: self.catalogue, self.lock, download=download)

    @property
    def catalogue(self) -> Catalogue:
        with self.lock:
            if self._open.catalogue is None and self.read_only and not self._catalogue_file.exists():
                return self._go_on_in_memory(Catalogue(":memory:"))
            if self._open.catalogue is None:
                # Asking the store for its cache folder makes that again, and private, if it was deleted.
                (self.store.cache_folder / self._folder.name).mkdir(exist_ok=True)
                self._open.catalogue = Catalogue(str(self._catalogue_file), min(self._patience, 30))
                self._open.inode = _inode(self._catalogue_file)
            return self._open.catalogue

    @property
    def keywords(self) -> Keywords:
        with self.lock:
            if self._open.keywords is None:
                self._open.keywords = self._open_keywords()
            return self._open.keywords

    @property
    def refused_work(self) -> bool:
        """Whether a hurried cache has met more to index than it has time for."""
        return self._open.refused_work

    def close(self) -> None:
        with self.lock:
            for part in (self._open.catalogue, self._open.keywords):
                if part is not None:
                    part.close()
            self._open.catalogue = self._open.keywords = None
            self._open.in_memory = False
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
        if self.read_only:
            return 0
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
        settings = self.store.settings.index
        if self._hurried and settings.keywords == "whoosh" and not settings.postgres_url:
            return LazyWhoosh(self.store, self.keywords_folder, lambda: self.catalogue)
        return open_keywords(self.store, self.keywords_folder)

    def _go_on_in_memory(self, catalogue: Catalogue) -> Catalogue:
        from reflect.index.keywords.unwritten import UnwrittenKeywords

        self.close()
        self._open.catalogue, self._open.keywords = catalogue, UnwrittenKeywords(catalogue)
        self._open.inode, self._open.in_memory = _inode(self._catalogue_file), True
        return catalogue

    def _before_work(self, files: int, passages: int) -> None:
        if self._hurried and (files > _HURRIED_FILES or passages > _HURRIED_PASSAGES):
            self._open.refused_work = True
            raise Busy("there is more to index than a hook has time for")

    def _was_replaced(self) -> bool:
        """Whether the cache has been deleted or rebuilt since this process opened it."""
        return _inode(self._catalogue_file) != self._open.inode

    def _locked(self) -> contextlib.AbstractContextManager[None]:
        if self.read_only:
            return contextlib.nullcontext()
        return locked(self.store.cache_folder / "update", "indexing", self._patience)

    def _reconcile(self, also: Collection[str] = ()) -> "Reconciled | None":
        if self._open.catalogue and self._was_replaced():
            self.close()
        # A pass that fails has taken the watcher's changes with it, so the next one looks at everything.
        changes, failed_before = self.changes(), self._open.failed
        self._open.failed = True
        done = self._follow(None if failed_before else changes, also)
        self._open.failed = False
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
            if self.read_only and not self._open.in_memory:
                self._go_on_in_memory(self.catalogue.copy_in_memory())
            reconciler = Reconciler(self.store.root, self.catalogue, self.keywords, self.progress, self._before_work)
            if changes is not None:
                return reconciler.run({path: layout.look(root, path) for path in changes}, "", head, partial=True)
            on_disk = layout.scan(root)
            return reconciler.run(on_disk, _listing(on_disk), head, partial=False)


def _is_read_only(store: Store) -> bool:
    try:
        return is_read_only(store.cache_folder)
    except OSError as error:
        return is_refusal(error)


def _listing(on_disk: dict[str, str]) -> str:
    """One hash of every file's signature."""
    return digest(repr(sorted(on_disk.items())), length=20)


def _scan_matches(root: str, meta: dict[str, object]) -> bool:
    return bool(meta.get("listing")) and meta["listing"] == _listing(layout.scan(root))


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return 0
