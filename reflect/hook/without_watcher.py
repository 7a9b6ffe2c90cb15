"""Injection by the hook itself when no watcher answers: keywords alone, no wait and no long work."""

from dataclasses import replace
from typing import Any

from reflect.inject.injector import Injector
from reflect.store.locks import Busy
from reflect.workspace import Workspace

_PATIENCE = 0.15
"""Seconds to wait for another process that is indexing."""


def inject(root: str, cwd: str, named: bool, arguments: dict[str, Any]) -> dict[str, Any]:
    """As `Injector.inject`. `unindexed` in the answer asks for the worker."""
    opened = Workspace.open(root, download=False, patience=_PATIENCE, hurried=True)
    workspace = replace(opened, cwd=cwd, named=named)
    try:
        answer = Injector(workspace).inject(**arguments, vectors=False)
    except Busy as error:
        answer = {"faults": [f"nothing was recalled: {error}"]}
    return {**answer, "unindexed": any(index.refused_work for index in workspace.indexes.all())}
