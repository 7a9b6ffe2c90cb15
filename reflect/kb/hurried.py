"""A knowledge base as a hook opens it when no watcher answers: keywords alone, no wait and no long work."""

from functools import cached_property, partial
from typing import Any

from reflect.index.backends import open_keywords
from reflect.index.engines import Keywords
from reflect.index.index import Index
from reflect.index.scanned_keywords import ScannedKeywords
from reflect.kb.agents import Agents
from reflect.kb.learning import Learning
from reflect.store.locks import Busy

_PATIENCE = 0.15
_AT_ONCE = {"Reading notes": 200, "Indexing keywords": 1500}
"""How much of each step of indexing fits in a hook's time."""


class _HurriedIndex(Index):
    @property
    def keywords(self) -> Keywords:
        settings = self.store.settings.index
        return super().keywords if settings.keywords != "whoosh" or settings.postgres_url else self._scanned

    @cached_property
    def _scanned(self) -> Keywords:
        folder = self._folder / "keywords"
        return ScannedKeywords(lambda: self.catalogue, folder / "whoosh", partial(open_keywords, self.store, folder))


class Hurried(Learning):
    def __init__(self, root: str, cwd: str, named: bool) -> None:
        super().__init__(root)
        self.cwd, self.named = cwd, named
        hurried: type[Index] = _HurriedIndex
        self._open_index = partial(hurried, download=False, patience=_PATIENCE)
        self.index = self._indexes[str(self.root)] = self._open_index(self.store)
        self.index.progress = self._refuse_long_work
        self._unindexed = False

    def inject(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """As `Agents.inject`. `unindexed` in the answer asks for the worker."""
        try:
            answer = Agents(self).inject(**arguments, vectors=False)
        except Busy as error:
            answer = {"faults": [f"nothing was recalled: {error}"]}
        return {**answer, "unindexed": self._unindexed}

    def _refuse_long_work(self, what: str, _done: int, total: int) -> None:
        if total > _AT_ONCE.get(what, total):
            self._unindexed = True
            raise Busy("there is more to index than a hook has time for")
