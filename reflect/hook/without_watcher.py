"""A knowledge base as a hook opens it when no watcher answers: keywords alone, no wait and no long work."""

from functools import partial
from typing import Any

from reflect.api.agents import Agents
from reflect.api.learning import Learning
from reflect.index.hurried import HurriedIndex
from reflect.index.index import Index
from reflect.store.locks import Busy

_PATIENCE = 0.15
"""Seconds to wait for another process that is indexing."""


class Hurried(Learning):
    """Opens every index as a `HurriedIndex`."""

    def __init__(self, root: str, cwd: str, named: bool) -> None:
        super().__init__(root)
        self.cwd, self.named = cwd, named
        hurried: type[Index] = HurriedIndex
        self._open_index = partial(hurried, download=False, patience=_PATIENCE)
        self.index = self._indexes[str(self.root)] = self._open_index(self.store)

    def inject(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """As `Agents.inject`. `unindexed` in the answer asks for the worker."""
        try:
            answer = Agents(self).inject(**arguments, vectors=False)
        except Busy as error:
            answer = {"faults": [f"nothing was recalled: {error}"]}
        unindexed = any(isinstance(index, HurriedIndex) and index.refused_work for index in self._indexes.values())
        return {**answer, "unindexed": unindexed}
