"""The detached process that hooks hand their work to. One works and at most one waits, however many are started."""

import contextlib
import os
from pathlib import Path

from reflect.hosts import health
from reflect.store import home, kb_folders
from reflect.store.locks import Busy, locked


def work(root: str) -> None:
    """Waits for its turn, and works off the queue of the knowledge base at `root`."""
    try:
        root, os.environ["REFLECT_HOME"] = os.path.realpath(root), home.reflect_home()  # Either may be relative.
        os.chdir(os.path.abspath(os.sep))  # It must not keep the project's folder busy.
        state = Path(home.make_private(kb_folders.state_folder(root)))
        with contextlib.ExitStack() as turn:
            with contextlib.ExitStack() as place:
                try:
                    place.enter_context(locked(state / "work-next", "waiting", timeout=0))
                except Busy:
                    return  # The one that waits has yet to read the queue, so it will find our line too.
                turn.enter_context(locked(state / "work", "learning in the background", timeout=3600))
            _work(root)
    except Exception as error:  # noqa: BLE001 - a front door: `doctor` and the next session start show it.
        health.record_fault("worker", "", f"learning in the background failed: {health.describe(error)}")


def _work(root: str) -> None:
    from reflect.inject.window import drop_old_windows
    from reflect.learn.background import work_off_queue
    from reflect.workspace import Workspace

    with Workspace.open(root, download=False) as workspace:
        for trouble in work_off_queue(workspace):
            health.record_fault("worker", "", trouble)
    drop_old_windows(root)
