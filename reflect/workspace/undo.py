"""`reflect undo`: takes back the last change as a new commit."""

from reflect.store.git.history import Commit
from reflect.store.store import Applied
from reflect.store.undo import plan_undo
from reflect.workspace.workspace import Workspace


def undo(workspace: Workspace, named: str | None = None, *, dry_run: bool = False) -> tuple[Commit, Applied]:
    """For a writer with a name, only that one's changes count. `named` is a commit, if not the last."""
    store = workspace.store
    with workspace.transaction(origin="undo", dry_run=dry_run, create=False) as change:
        if not dry_run:
            store.commit_pending()
        undone = {entry.id for entry in change.index.entries("undo")}
        commit, step = plan_undo(store, change, undone, named)
        change.apply()
        if step and not dry_run:
            store.undo_log.remove(step.change)
    return commit, change.applied
