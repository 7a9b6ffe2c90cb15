"""An index for a process that has a fraction of a second: it refuses long work, and does not import Whoosh to read."""

from collections.abc import Collection, Iterable

from reflect.index.backends import local_keywords_folder, open_keywords
from reflect.index.engines import Keywords, folder_seal
from reflect.index.index import Index
from reflect.index.keywords.bm25 import Postings, PostingsSearch
from reflect.index.keywords.scan import ScannedKeywords
from reflect.store.locks import Busy

_MOST_FILES = 200
_MOST_PASSAGES = 1500


class HurriedIndex(Index):
    """Raises `Busy` when there is more to index than fits in a hook's time."""

    refused_work = False

    def before_work(self, files: int, passages: int) -> None:
        if files > _MOST_FILES or passages > _MOST_PASSAGES:
            self.refused_work = True
            raise Busy("there is more to index than a hook has time for")

    def _open_keywords(self) -> Keywords:
        settings = self.store.settings.index
        uses_whoosh = settings.keywords == "whoosh" and not settings.postgres_url
        return _LazyWhoosh(self) if uses_whoosh else super()._open_keywords()


class _LazyWhoosh(PostingsSearch):
    """Gives Whoosh's answers from a scan, and opens Whoosh itself only to write."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._scan: ScannedKeywords | None = None

    def postings(self, term: str) -> Postings:
        self._scan = self._scan or ScannedKeywords(self._index.catalogue)
        return self._scan.postings(term)

    def seal(self) -> str:
        return folder_seal(local_keywords_folder(self._index.store, self._index.keywords_folder))

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        self._whoosh().update(added, removed)

    def clear(self) -> None:
        self._whoosh().clear()

    def close(self) -> None:
        self._scan = None

    def _whoosh(self) -> Keywords:
        self.close()
        return open_keywords(self._index.store, self._index.keywords_folder)
