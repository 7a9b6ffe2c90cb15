"""The indexes that one process has open."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from reflect.index.index import Index
from reflect.store.store import Store


class OpenIndexes:
    """One for each knowledge base, opened when it is first asked for. Safe across threads."""

    def __init__(self, open_index: Callable[[Store], Index], settings: Mapping[str, object] | None) -> None:
        self._open_index = open_index
        self._settings = settings
        self._indexes: dict[str, Index] = {}
        self._prepared: set[Path] = set()
        self._lock = threading.Lock()

    def at(self, root: str) -> Index:
        with self._lock:
            if root not in self._indexes:
                self._indexes[root] = self._open_index(Store(Path(root), self._settings))
            return self._indexes[root]

    def all(self) -> list[Index]:
        with self._lock:
            return list(self._indexes.values())

    def prepare(self, store: Store) -> None:
        """Finishes an interrupted change. The first time, it also refuses locked files and migrates an old format."""
        store.recover()
        if store.root in self._prepared:
            return
        if store.encrypted:
            from reflect.store.git.crypt import require_unlocked

            require_unlocked(store.root)
        if store.require_known_format():
            from reflect.store.migrations import migrate

            migrate(store)
        self._prepared.add(store.root)
