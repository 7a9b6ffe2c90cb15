"""The public Python API: its classes, each of whose methods calls one feature."""

from reflect.api.knowledge_base import KnowledgeBase

__all__ = ["KnowledgeBase"]
