"""An open knowledge base, and the others that apply in the folder that it is used from."""

import copy
import logging
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Self

from reflect.errors import InvalidInput, ReflectError
from reflect.index.index import Index
from reflect.model.note import WRITERS, Note
from reflect.state import sightings, trust
from reflect.state.working_folder import locate_own
from reflect.store import home
from reflect.store.projects.identity import Project, identify
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.learn.editing import Author
    from reflect.recall.source import Source

log = logging.getLogger("reflect")


class Opened:
    """What every operation stands on. Beyond `close`, `root` and `using`, it is for our own packages only."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
        by: str = "person",
        download: bool = True,
        patience: float = 600,
    ) -> None:
        """Opens the knowledge base at `path`, or the one that the command line would. It is made on the first write.

        `cwd` decides the project, and is the working folder by default. `settings` override all others, by dotted
        name. `by` is `agent` where an agent writes on its own. `download=False` never fetches a model, and
        `patience` is how many seconds to wait for another process that is indexing.
        """
        self.by = _writer(by)
        self.cwd = _absolute(cwd or os.getcwd())
        root, self.named = locate_own(None if path is None else os.fspath(path), self.cwd)
        self.name: str | None = None
        self.confined = False
        """Even a folder that is no repository counts as a project, and never as all of them."""
        self.store = Store(Path(root), settings)
        self._open_index = partial(Index, download=download, patience=patience)
        self._indexes = {root: self._open_index(self.store)}
        self._opening = threading.Lock()
        self._ready = threading.Event()
        self.index = self._indexes[root]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases the indexes. Leaving a `with` block does so too."""
        for index in self._indexes.values():
            index.close()

    @property
    def root(self) -> Path:
        """The knowledge base's folder."""
        return self.store.root

    def using(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        named: bool | None = None,
        by: str | None = None,
        name: str | None = None,
    ) -> Self:
        """The same open knowledge base from another folder, or for another writer.

        `name` goes on the commits. `named` says whether the person chose it, as with `--kb`, which makes it trusted.
        """
        view = copy.copy(self)
        view.cwd = _absolute(cwd) if cwd else self.cwd
        view.by, view.name = _writer(by or self.by), name or self.name
        view.named = self.named if named is None else named
        return view

    def for_learning(self) -> Self:
        """The knowledge base that the person's words go to: this one if it was named, and else the personal one."""
        if self.named or self.store.is_personal:
            return self
        view, root = copy.copy(self), home.personal_root()
        view.store, view._ready = Store(Path(root), self.store.overrides), threading.Event()
        with self._opening:
            if root not in self._indexes:
                self._indexes[root] = self._open_index(view.store)
        view.index = self._indexes[root]
        view.index.progress = self.index.progress
        return view

    @property
    def project(self) -> Project:
        return identify(self.cwd)

    @property
    def current_project(self) -> str | None:
        """The name of the repository that the working folder is in, unless that is the knowledge base itself.

        Where this is `confined`, every folder has one.
        """
        project = self.project
        if self.confined:
            return project.name
        return project.name if project.marked and project.root != str(self.root) else None

    @property
    def author(self) -> "Author":
        from reflect.learn.editing import Author

        return Author(self.by, self.name)

    def mounts(self) -> list[trust.Mount]:
        """This knowledge base, then the project's and the teams', trusted or not."""
        return trust.mounts(str(self.root), self.named, self.project, self.store.settings, self.cwd)

    def readable(self) -> Index:
        """The index, in line with the files."""
        self._prepare()
        self.index.reconcile()
        return self.index

    def writable(self, *, dry_run: bool = False) -> Index:
        """The index of a knowledge base that exists by now, unless this is a dry run."""
        if not self.store.exists and not dry_run:
            from reflect.workspace.create import create

            create(self.store)
        if not dry_run:
            with suppress(OSError):  # It only lets a later rename be followed.
                sightings.record_repository(self.cwd)
        self._prepare()
        return self.index

    def sources(self, *, unasked: bool = False, mounts: list[trust.Mount] | None = None) -> list["Source"]:
        """What recall reads, in line with the files. `unasked` leaves out this one too if it is not trusted."""
        from reflect.recall.source import Source

        found = []
        for mount in mounts or self.mounts():
            own = mount.root == str(self.root)
            if not mount.trusted and (unasked or not own):
                continue
            try:
                index = self.readable() if own else self.index_of(mount.root)
            except ReflectError as error:
                if own:
                    raise
                log.warning("the %s knowledge base is left out: %s", mount.origin, error)
                continue
            found.append(Source(index, mount.origin, partial(_approved, mount) if mount.trusted else lambda _: True))
        return found

    def index_of(self, root: str) -> Index:
        """Another knowledge base's index, in line with its files."""
        with self._opening:
            if root not in self._indexes:
                (store := Store(Path(root), self.store.overrides)).require_known_format()
                self._indexes[root] = self._open_index(store)
        self._indexes[root].progress = self.index.progress
        self._indexes[root].reconcile()
        return self._indexes[root]

    def _prepare(self) -> None:
        self.store.recover()
        if not self._ready.is_set():
            if self.store.encrypted:
                from reflect.store.git.crypt import require_unlocked

                require_unlocked(self.root)
            if self.store.require_known_format():
                from reflect.store.migrations import migrate

                migrate(self.store)
            self._ready.set()


def _writer(by: str) -> str:
    if by not in WRITERS:
        raise InvalidInput(f"by is {by!r}; it must be one of {', '.join(WRITERS)}")
    return by


def _absolute(folder: str | os.PathLike[str]) -> str:
    """A Windows path, as a host under WSL or a remote caller may give, is absolute already."""
    return os.fspath(folder) if PureWindowsPath(folder).is_absolute() else os.path.abspath(folder)


def _approved(mount: trust.Mount, note: Note) -> bool:
    return mount.approves(note.fingerprint)
