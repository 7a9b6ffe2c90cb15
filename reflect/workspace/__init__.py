"""The open knowledge bases, and the transaction through which every write goes."""

from reflect.workspace.workspace import Workspace

__all__ = ["Workspace"]
