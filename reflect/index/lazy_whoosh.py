"""Keyword search for a process that has no time to import Whoosh."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from reflect.index.backends import local_keywords_folder, open_keywords
from reflect.index.catalogue import Catalogue
from reflect.index.engines import Keywords, folder_seal
from reflect.index.keywords.bm25 import Postings, PostingsSearch
from reflect.index.keywords.scan import ScannedKeywords
from reflect.store.store import Store


class LazyWhoosh(PostingsSearch):
    """Gives Whoosh's answers from a scan, and opens Whoosh itself only to write."""

    def __init__(self, store: Store, folder: Path, catalogue: Callable[[], Catalogue]) -> None:
        self._store = store
        self._folder = folder
        self._catalogue = catalogue
        self._scan: ScannedKeywords | None = None

    def postings(self, term: str) -> Postings:
        self._scan = self._scan or ScannedKeywords(self._catalogue())
        return self._scan.postings(term)

    def seal(self) -> str:
        return folder_seal(local_keywords_folder(self._store, self._folder))

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        self._whoosh().update(added, removed)

    def clear(self) -> None:
        self._whoosh().clear()

    def close(self) -> None:
        self._scan = None

    def _whoosh(self) -> Keywords:
        self.close()
        return open_keywords(self._store, self._folder)
