"""What a process that stays up does with its knowledge base: the watcher, the server and the page."""

from collections.abc import Callable
from typing import Any

from reflect.api.knowledge_base import KnowledgeBase
from reflect.inject.injector import Injector
from reflect.recall.request import Request
from reflect.recall.retrievers import any_question
from reflect.recall.search import search
from reflect.workspace import Workspace


def warm_up(workspace: Workspace) -> None:
    """Loads the model and the indexes now, so that the first real recall is as quick as any other."""
    if embedder := workspace.index.vectors.embedder():
        workspace.index.rebuild_if_corrupt(workspace.index.vectors.missing)
        if workspace.store.settings.embedding.provider == "local":
            any_question(embedder)
    search(workspace.sources(), Request("warm", vectors=False))


def answer(workspace: Workspace, operation: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """What the watcher replies to a client, or None for an operation that it does not offer."""
    if operation == "recall":
        return KnowledgeBase.over(workspace).recall_for_display(**arguments)
    if operation == "inject":
        return Injector(workspace).inject(**arguments)
    return None


def chores(workspace: Workspace) -> dict[str, Callable[[], object]]:
    """What the watcher runs every five minutes."""
    from reflect.hindsight import hindsight  # Only now, so that a new watcher answers sooner.
    from reflect.team.mounts.mounts import Mounts
    from reflect.team.sync.everything import sync_if_wanted
    from reflect.upkeep.upkeep import Upkeep

    return {
        "sync": lambda: sync_if_wanted(workspace),
        "servers": Mounts(workspace).sync,
        "mirroring": lambda: hindsight.catch_up(workspace),
        "upkeep": Upkeep(workspace).run_due,
        "compiling guards": KnowledgeBase.over(workspace).guards.prepare,
        "compiling triggers": Injector(workspace).prepare,
    }
