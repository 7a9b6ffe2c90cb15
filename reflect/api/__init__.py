"""The public Python API: a thin face over the packages below, which every front door calls too."""

from reflect.api.knowledge_base import KnowledgeBase

__all__ = ["KnowledgeBase"]
