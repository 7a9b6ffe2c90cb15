"""Learns what people keep telling their coding agents, and keeps it as plain files in git."""

__version__ = "0.2.0"
__all__ = [
    "AsyncConversation",
    "AsyncKnowledgeBase",
    "Conflict",
    "Conversation",
    "Hit",
    "InvalidInput",
    "KnowledgeBase",
    "NotFound",
    "Note",
    "Recall",
    "ReflectError",
    "Task",
    "Unavailable",
]

# Not imported from `typing`, and the exports are lazy: every hook imports this package first.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflect.api import KnowledgeBase
    from reflect.api.aio import AsyncKnowledgeBase
    from reflect.api.chat import AsyncConversation, Conversation
    from reflect.errors import Conflict, InvalidInput, NotFound, ReflectError, Unavailable
    from reflect.model.note import Note
    from reflect.model.task import Task
    from reflect.recall.request import Hit, Recall

_HOMES = {
    "AsyncConversation": "api.chat",
    "AsyncKnowledgeBase": "api.aio",
    "Conflict": "errors",
    "Conversation": "api.chat",
    "Hit": "recall.request",
    "InvalidInput": "errors",
    "KnowledgeBase": "api",
    "NotFound": "errors",
    "Note": "model.note",
    "Recall": "recall.request",
    "ReflectError": "errors",
    "Task": "model.task",
    "Unavailable": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'reflect' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"reflect.{_HOMES[name]}"), name)
