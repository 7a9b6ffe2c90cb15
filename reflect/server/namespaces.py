"""The knowledge bases that a server keeps open, one for each namespace, and in step with their git remotes."""

import logging
import os
import threading
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from reflect.api.knowledge_base import KnowledgeBase
from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.index.backends import FALLBACK_NOTICE, job_lock, outage
from reflect.server.access import require_name
from reflect.store import home
from reflect.store.git import remotes, repository
from reflect.store.locks import Busy
from reflect.team.sync.sync import sync
from reflect.upkeep.upkeep import Upkeep
from reflect.workspace import Workspace

log = logging.getLogger("reflect")
DEFAULT = "default"
UPKEEP_SECONDS = 300


class Events(Protocol):
    """What the file system says has changed. Without it, every request scans all files."""

    def start(self) -> str | None: ...

    def stop(self) -> None: ...

    def take(self) -> Collection[str] | None: ...


Watch = Callable[[str, threading.Event], Events]


class Namespace:
    """One knowledge base of a server."""

    def __init__(self, workspace: Workspace, *, replicated: bool = False) -> None:
        """A write to a `replicated` one counts only once it is on the git remote."""
        self.workspace = workspace
        self.replicated = replicated
        self.sync_failure: ReflectError | None = None
        self._syncing = threading.Lock()
        self._last_began = float("-inf")

    @contextmanager
    def writing(self, timed: Callable[[str], AbstractContextManager[object]]) -> Iterator[None]:
        """Around each write. It also pushes for one that changed nothing, whose first try may not have got out."""
        with timed("store"):
            yield
            self.workspace.store.commit_pending()
        if self.replicated:
            try:
                with timed("push"):
                    self.sync()
            except ReflectError as error:  # What git says may name the remote, and other people's files.
                log.warning("a write to %s was not pushed: %s", self.workspace.root, error)
                raise Unavailable("the write has not reached the git remote", "Send it again.") from error

    def sync(self, *, join: bool = False) -> None:
        """Returns once all that was committed before the call is on the remote. Callers that wait share one push."""
        asked = time.monotonic()
        with self._syncing:
            if self._last_began <= asked:
                # Only callers that asked before this began share its outcome, be that a success or a failure.
                began, failure = time.monotonic(), None
                try:
                    with job_lock(self.workspace.store, "sync", timeout=60):
                        began = time.monotonic()
                        # What the remote has is acknowledged already, so it wins. Git's history keeps the other side.
                        for notice in sync(self.workspace, keep="theirs", join=join).notices:
                            log.warning("%s: %s", self.workspace.root, notice)
                except ReflectError as error:
                    failure = error
                self._last_began, self.sync_failure = began, failure
            if self.sync_failure:
                raise Unavailable(str(self.sync_failure), self.sync_failure.remedy) from self.sync_failure

    def embed(self, stop: Callable[[], bool]) -> None:
        """Computes the missing vectors, unless another server is doing so."""
        with suppress(Busy), job_lock(self.workspace.store, "embed"):
            self.workspace.readable().embed(wait=False, patient=True, stop=stop)

    def upkeep(self) -> None:
        """Joins patterns and runs the scheduled jobs, unless another server is doing so."""
        with suppress(Busy), job_lock(self.workspace.store, "upkeep"):
            if self.replicated:
                self.sync(join=True)
            if Upkeep(self.workspace).run_due() and self.replicated:
                self.sync()


class Namespaces:
    """Opens each namespace when it is first used, and runs its background jobs."""

    def __init__(
        self,
        default: KnowledgeBase,
        *,
        folder: Path | None = None,
        remote: str | None = None,
        watch: Watch | None = None,
        sync_seconds: float = 5,
    ) -> None:
        """`default` is the namespace of that name, and the others are made in `folder` when first used.

        `remote` is the URL of each one's git repository, with `{namespace}` where its name goes. With `watch`, the
        namespaces are looked after in the background: pulled every `sync_seconds`, embedded, and kept up.
        """
        self._default = default.workspace
        self._folder = (folder or Path(home.reflect_home(), "namespaces")).absolute()
        # Git runs in each clone's folder, where a relative path would name another place.
        self._remote = os.path.abspath(remote) if remote and ":" not in remote else remote
        self._watch = watch
        self._sync_seconds = sync_seconds
        self._open: dict[str, Namespace] = {}
        self._opening: dict[str, threading.Lock] = {}
        self._events: list[Events] = []
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()

    def open(self, name: str) -> Namespace:
        """Clones or makes it if need be."""
        if name not in self._open:
            with self._opening.setdefault(require_name(name, "namespace"), threading.Lock()):
                if name not in self._open:
                    self._open[name] = self._start(name)
        return self._open[name]

    def troubles(self) -> Mapping[str, str]:
        """What is degraded, by part. Fit for anybody to read: the log has the causes."""
        found = {"database": FALLBACK_NOTICE} if outage(self._default.store) else {}
        if any(namespace.sync_failure for namespace in list(self._open.values())):
            found["remote"] = "a git remote cannot be synced with, so writes to its namespace are refused"
        return found

    @contextmanager
    def running(self) -> Iterator[None]:
        """For as long as the server runs. Afterwards, all that was opened here is closed."""
        try:
            yield
        finally:
            self._stopping.set()
            for thread in self._threads:
                thread.join(30)
            for events in self._events:
                events.stop()
            for namespace in self._open.values():
                if namespace.workspace is not self._default:
                    namespace.workspace.close()

    def _start(self, name: str) -> Namespace:
        root = self._default.root if name == DEFAULT else self._folder / name
        if url := self._url(name):
            _clone(url, root)
        workspace = self._default
        if name != DEFAULT:
            workspace = Workspace.open(root, cwd=root.anchor, settings=self._default.store.overrides)
        if url or name != DEFAULT or self._watch:
            workspace.ensure_exists()
            workspace.prepare()
        namespace = Namespace(workspace, replicated=bool(url))
        if self._watch:
            events = self._watch(str(workspace.root), threading.Event())
            if reason := events.start():
                log.warning("%s", reason)
            workspace.index.changes = events.take
            workspace.index.embeds_in_background = True
            self._events.append(events)
            self._repeat(name, "embedding", 1, lambda: namespace.embed(self._stopping.is_set))
            self._repeat(name, "upkeep", UPKEEP_SECONDS, namespace.upkeep)
            if url:
                self._repeat(name, "sync", self._sync_seconds, namespace.sync)
        return namespace

    def _url(self, name: str) -> str | None:
        if self._remote and "{namespace}" not in self._remote and name != DEFAULT:
            raise Unavailable(f"the namespace {name} has no remote", "Put {namespace} in the URL of --remote.")
        return self._remote and self._remote.replace("{namespace}", name)

    def _repeat(self, name: str, what: str, seconds: float, chore: Callable[[], object]) -> None:
        def loop() -> None:
            said = ""
            while not self._stopping.wait(seconds):
                try:
                    chore()
                    said = ""
                except Exception as error:  # noqa: BLE001 - if this thread ended, the server would stop pulling.
                    if str(error) != said:
                        a_bug = not isinstance(error, ReflectError | OSError)
                        cause = traceback.format_exc() if a_bug else error
                        log.warning("%s of the namespace %s failed: %s", what, name, cause)
                    said = str(error)

        self._threads.append(thread := threading.Thread(target=loop, name=f"{what} {name}", daemon=True))
        thread.start()


def _clone(url: str, root: Path) -> None:
    if not (root / ".git").exists():
        if root.exists() and any(root.iterdir()):
            raise InvalidInput(f"{root} holds files and is no git repository, so the remote cannot be cloned there")
        root.parent.mkdir(parents=True, exist_ok=True)
        remotes.clone(url, root)
    elif (name := remotes.remote_of(root)) is None:
        remotes.add(root, "origin", url)
    elif repository.setting(root, f"remote.{name}.url") != url:
        raise InvalidInput(f"{root} has another remote than --remote names", f"See `git -C {root} remote -v`.")
