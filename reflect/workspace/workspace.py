"""An open knowledge base, as one writer uses it from one folder."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Self

from reflect.errors import InvalidInput, NotFound, ReflectError
from reflect.index.index import Index
from reflect.index.source import Source
from reflect.model.note import WRITERS, Note
from reflect.state import sightings, trust
from reflect.state.working_folder import locate_own
from reflect.store import home
from reflect.store.locks import locked
from reflect.store.projects.identity import Project, identify
from reflect.store.store import Applied, Store
from reflect.workspace.indexes import OpenIndexes

# A hook opens a workspace too, so what only writing needs is imported where it is used.
if TYPE_CHECKING:
    from reflect.llm import Llm
    from reflect.store.change import Origin
    from reflect.workspace.transaction import Transaction

log = logging.getLogger("reflect")


@dataclass(frozen=True)
class Workspace:
    """What every feature is given. `dataclasses.replace` makes a variant that shares all that is open."""

    indexes: OpenIndexes
    index: Index
    """Of the knowledge base that is written to. `readable` brings it into line with the files."""
    cwd: str
    named: bool
    """The person chose this knowledge base, as with `--kb`, which makes it trusted."""
    by: str = "person"
    name: str | None = None
    """On each commit, if that is not made for this machine's user."""
    confined: bool = False
    """Even a folder that is no repository counts as a project, and never as all of them."""
    remote: bool = False
    """For a server's caller, who gets none of the other knowledge bases that the server's own user has."""
    owner: str | None = None
    """Becomes the `author` of each new personal note."""
    read_only: bool = False

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
        by: str = "person",
        download: bool = True,
        patience: float = 600,
        hurried: bool = False,
        confined: bool = False,
    ) -> Self:
        """Takes the arguments of `KnowledgeBase`. `hurried` is for a hook: see `Cache`."""
        by, cwd = _writer(by), _absolute(cwd or os.getcwd())
        root, named = locate_own(None if path is None else os.fspath(path), cwd)
        indexes = OpenIndexes(partial(Index, download=download, patience=patience, hurried=hurried), settings)
        return cls(indexes, indexes.at(root), cwd, named, by, confined=confined)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for index in self.indexes.all():
            index.close()

    def using(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        named: bool | None = None,
        by: str | None = None,
        name: str | None = None,
    ) -> Self:
        """From another folder, or for another writer."""
        return replace(
            self,
            cwd=_absolute(cwd) if cwd else self.cwd,
            named=self.named if named is None else named,
            by=_writer(by or self.by),
            name=name or self.name,
        )

    def at(self, root: str) -> Self:
        """Another knowledge base, for the same writer in the same folder."""
        index = self.indexes.at(root)
        index.progress = self.index.progress
        return replace(self, index=index)

    def for_learning(self) -> Self:
        """The knowledge base that the person's words go to: this one if it was named, and else the personal one."""
        return self if self.keeps_episodes else self.at(home.personal_root())

    @property
    def store(self) -> Store:
        return self.index.store

    @property
    def root(self) -> Path:
        return self.store.root

    @property
    def keeps_episodes(self) -> bool:
        """Episodes are private, so they go only to the personal knowledge base or one that was named."""
        return self.named or self.store.is_personal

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

    def require_person(self, what: str, remedy: str = "") -> None:
        """Refuses an agent. `what` completes "only the person can …"."""
        if self.by != "person":
            raise InvalidInput(f"only the person can {what}", remedy)

    def mounts(self) -> list[trust.Mount]:
        """This knowledge base, then the project's and the teams', trusted or not."""
        if self.remote:
            return [trust.Mount("named", str(self.root), True)]
        return trust.mounts(str(self.root), self.named, self.project, self.store.settings, self.cwd)

    def sources(self, *, unasked: bool = False, mounts: list[trust.Mount] | None = None) -> list[Source]:
        """What recall reads, in line with the files. `unasked` leaves out this one too if it is not trusted."""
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
            found.append(Source(index, mount.origin, partial(_admits, index, mount)))
        return found

    def readable(self) -> Index:
        """The index, in line with the files."""
        self.prepare()
        self.index.reconcile()
        return self.index

    def index_of(self, root: str) -> Index:
        """Another knowledge base's index, in line with its files. Those are never migrated just to be read."""
        index = self.at(root).index
        index.store.require_known_format()
        index.reconcile()
        return index

    def index_holding(self, name: str) -> Index:
        """That of the first source which has this note, or else the first of all, to say that it has not."""
        indexes = [source.index for source in self.sources()]
        for index in indexes:
            with suppress(NotFound):
                index.get(name)
                return index
        return indexes[0]

    def get(self, name: str) -> Note:
        """One note of any source, by its id, its path, or a unique start or end of its id."""
        return self.index_holding(name).get(name)

    def llm(self, backend: str | None = None, *, unasked: bool = False) -> "Llm | None":
        """The LLM that the person has chosen, if they have. Used `unasked`, it must be paid as they were told."""
        settings = self.store.settings.judge
        if (backend := backend or settings.backend) in ("unset", "none"):
            return None
        from reflect.llm import open_llm

        return open_llm(
            backend,
            model=settings.model,
            base_url=settings.base_url,
            api_key_env=settings.api_key_env,
            promised=settings.payer if unasked else "",
            timeout=settings.timeout,
        )

    @contextmanager
    def transaction(
        self,
        subject: str = "",
        *,
        by: str | None = None,
        origin: "Origin" = "asked",
        dry_run: bool = False,
        branch: str | None = None,
        defer_commit: bool = False,
        create: bool = True,
        hold_lock: bool = True,
        use_index: bool = True,
    ) -> Iterator["Transaction"]:
        """The way to write: locks, reconciles, hands over a change, then applies it, commits it and reindexes.

        Nothing is written if the block raises. `subject` is the commit's first line, and the block may set it later.

        `create=False` makes no knowledge base where there is none. `hold_lock=False` lets others write during a long
        block, and raises `Conflict` if they wrote to the same files. `use_index=False` is for a block that reads
        only files, and leaves the indexing to the next read.
        """
        from reflect.workspace.transaction import Transaction, Writer

        if self.read_only:
            raise InvalidInput("the knowledge base is open only for reading")
        if create and not dry_run:
            self.ensure_exists()
        self.prepare()
        writer = Writer(by or self.by, self.name, self.owner, self.remote)
        with self.store.lock(dry_run=dry_run or not hold_lock or not self.root.is_dir()):
            if use_index:
                self.index.reconcile()
            change = Transaction(
                self.index, writer, subject, origin=origin, dry_run=dry_run, branch=branch, defer_commit=defer_commit
            )
            yield change
            change.apply()
            if use_index:
                change.reindex()

    def create(self, *, dry_run: bool = False) -> Applied:
        """Makes the knowledge base, or adopts a folder of Markdown as one. It changes no file that exists."""
        from reflect.workspace.create import add_starting_files, describe_adoption, make_folders

        def add_missing_files() -> Applied:
            # Not something that `undo` should take back.
            with self.transaction(
                "Start a knowledge base", origin="background", dry_run=dry_run, create=False, use_index=False
            ) as change:
                describe_adoption(change)
                add_starting_files(change)
            return change.applied

        if self.root.exists() and not self.root.is_dir():
            raise InvalidInput(f"{self.root} is a file, not a folder")
        if dry_run:
            return add_missing_files()
        with locked(self.store.state_folder / "create", f"creating {self.root}"):
            existed = self.store.exists
            make_folders(self.store)
            if existed:
                return Applied()
            applied = add_missing_files()
            trust.grant(str(self.root))
        return applied

    def ensure_exists(self) -> None:
        """Makes the knowledge base if there is none yet."""
        if not self.store.exists:
            self.create()
        with suppress(OSError):  # It only lets a later rename be followed.
            sightings.record_repository(self.cwd)

    def prepare(self) -> None:
        """Makes the files fit to read, without indexing them."""
        self.indexes.prepare(self.store)


def _writer(by: str) -> str:
    if by not in WRITERS:
        raise InvalidInput(f"by is {by!r}; it must be one of {', '.join(WRITERS)}")
    return by


def _absolute(folder: str | os.PathLike[str]) -> str:
    """A Windows path, as a host under WSL or a remote caller may give, is absolute already."""
    return os.fspath(folder) if PureWindowsPath(folder).is_absolute() else os.path.abspath(folder)


def _admits(index: Index, mount: trust.Mount, note: Note) -> bool:
    # `--as-of` finds earlier versions, whose context may have been a wider one.
    if index.visibility and index.visibility.hidden([note.id]):
        return False
    return not mount.trusted or mount.approves(note.fingerprint)
