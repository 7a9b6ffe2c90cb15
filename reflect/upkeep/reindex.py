"""`reflect index`: brings the whole cache into line with the files, vectors included."""

from typing import Any

from reflect.upkeep.check import unreadable
from reflect.workspace import Workspace


def reindex(workspace: Workspace, *, rebuild: bool) -> dict[str, Any]:
    """`rebuild` starts from nothing."""
    workspace.prepare()
    index = workspace.index
    if rebuild:
        index.clear(paid=True)
    done = index.reconcile()
    embedded = index.embed(patient=True)
    return {
        "notes": sum(index.catalogue.counts().values()),
        "passages": index.catalogue.meta().get("texts", 0),
        "changed": done.changed if done else 0,
        "removed": done.removed if done else 0,
        "embedded": embedded,
        "problems": [vars(problem) for problem in unreadable(index)],
        "notices": [f"keywords only: {trouble}"] if (trouble := index.vectors.trouble) else [],
    }
