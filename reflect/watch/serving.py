"""What a process that stays up does with its knowledge base: the watcher, the server and the page."""

from collections.abc import Callable
from typing import Any

from reflect.api import hindsight
from reflect.api.knowledge_base import KnowledgeBase
from reflect.recall.request import Request
from reflect.recall.retrievers import any_question
from reflect.recall.search import search


def warm_up(kb: KnowledgeBase) -> None:
    """Loads the model and the indexes now, so that the first real recall is as quick as any other."""
    if embedder := kb.index.vectors.embedder():
        kb.index.rebuild_if_corrupt(kb.index.vectors.missing)
        if kb.store.settings.embedding.provider == "local":
            any_question(embedder)
    search(kb.sources(), Request("warm", vectors=False))


def answer(kb: KnowledgeBase, operation: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """What the watcher replies to a client, or None for an operation that it does not offer."""
    if operation == "recall":
        return kb.recall_for_display(**arguments)
    if operation == "inject":
        return kb.agents.inject(**arguments)
    return None


def chores(kb: KnowledgeBase) -> dict[str, Callable[[], object]]:
    """What the watcher runs every five minutes."""
    return {
        "sync": kb.team.sync_if_wanted,
        "servers": kb.servers.sync,
        "mirroring": lambda: hindsight.catch_up(kb),
        "upkeep": kb.upkeep.run_due,
        "compiling guards": kb.guards.prepare,
    }
