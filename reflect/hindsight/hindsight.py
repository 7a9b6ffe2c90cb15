"""What `reflect hindsight` does: syncing the mirror, repeating queries in it, and its status."""

from contextlib import suppress
from typing import Any

from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.hindsight.mirror import Mirror, Mirrored
from reflect.hindsight.shadow import ShadowLog
from reflect.store.locks import Busy, locked
from reflect.workspace import Workspace


class Hindsight:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.store.settings.hindsight
        self._log = ShadowLog(str(workspace.root))

    def mirror(self) -> Mirror:
        """Only once the person has chosen a mode, because until then nothing may be sent."""
        if self._settings.mode == "off":
            raise InvalidInput("hindsight.mode is off", "Run `reflect config set hindsight.mode shadow`.")
        return Mirror(self._workspace.readable())

    def sync(self, *, reconcile: bool = False, dry_run: bool = False) -> Mirrored:
        """Sends what has changed. `reconcile` first checks every document against the bank's own list."""
        mirror = self.mirror()
        if dry_run:
            return mirror.preview(reconcile=reconcile)
        done = mirror.sync(reconcile=reconcile)
        mirror.queue.mark(resting="")
        return done

    def clear(self, *, dry_run: bool = False) -> Mirrored:
        """Deletes this knowledge base's notes from the bank, in any mode."""
        return Mirror(self._workspace.readable()).clear(dry_run=dry_run)

    def shadowed(self, limit: int = 20) -> list[dict[str, Any]]:
        """The queries that were repeated in Hindsight, newest first, with both answers."""
        return self._log.entries(limit)

    def catch_up(self) -> None:
        """Sends what has changed and repeats the queries that wait, unless another process is at it."""
        if self._settings.mode == "off":
            return
        with suppress(Busy), locked(self._workspace.store.state_folder / "hindsight.lock", "mirroring", 0):
            if (mirror := self.mirror()).due():
                mirror.sync()
            try:
                self._log.replay(mirror)
            except Unavailable as error:
                mirror.queue.mark(error=str(error))
                raise

    def work(self) -> None:
        """What a recall starts in the background. After a failure it keeps its lease, which spaces the retries."""
        with suppress(Busy), locked(self._workspace.store.state_folder / "hindsight.lock", "mirroring", 5):
            while self._settings.mode != "off":
                self.catch_up()
                self._log.release()
                # What came in while we held the lease started no worker of its own.
                if not ((self._log.waiting() or self.mirror().due()) and self._log.claim()):
                    return

    def status(self) -> dict[str, Any]:
        """Asks the server too, unless the mode is off."""
        mirror = Mirror(self._workspace.readable())
        status: dict[str, Any] = {"mode": self._settings.mode, "url": self._settings.url, "bank": mirror.bank}
        if self._settings.mode == "off":
            return status
        try:
            with mirror.client() as client:
                status["version"] = client.check()
        except ReflectError as error:
            status |= {"error": str(error), "remedy": error.remedy}
        documents, held, marks = mirror.documents(), mirror.queue.held(), mirror.queue.marks()
        mirrored = sum(held.get(name) == document.revision for name, document in documents.items())
        return status | {
            "mirrored": mirrored,
            "waiting": len(documents.keys() | held.keys()) - mirrored,
            "refused": mirror.refusals(documents),
            "reconciled": marks.get("reconciled") or None,
            "last_failure": marks.get("error") or None,
            "queries_waiting": self._log.waiting(),
        }


def catch_up(workspace: Workspace) -> None:
    """The watcher's chore. An outage is no fault of the watcher's: `doctor` reports it for as long as it lasts."""
    with suppress(Unavailable):
        Hindsight(workspace).catch_up()
