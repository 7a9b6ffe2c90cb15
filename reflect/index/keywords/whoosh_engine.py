"""Keywords in Whoosh."""

import errno
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from whoosh import columns, fields, index
from whoosh.analysis import SpaceSeparatedTokenizer

from reflect.index.engines import CacheDamaged, folder_seal
from reflect.index.keywords.bm25 import Postings, PostingsSearch

_SCHEMA = fields.Schema(
    key=fields.ID(),
    terms=fields.KEYWORD(analyzer=SpaceSeparatedTokenizer()),
    passage=fields.COLUMN(columns.NumericColumn("q")),
    length=fields.COLUMN(columns.NumericColumn("i")),
)
_MAX_SEGMENTS = 8
_NOT_DAMAGE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EMFILE)


class WhooshKeywords(PostingsSearch):
    """Whoosh stores the postings. Its searcher and its query parser are not used."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: str | None = None
        self._reader: Any = None
        self._segments: list[tuple[Any, Callable[[int], tuple[int, int]]]] = []
        self._recent_postings = lru_cache(maxsize=500)(self._read_postings)

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        self.close()
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._noticing_damage():
            exists = index.exists_in(self._folder)
            writer = (index.open_dir(self._folder) if exists else index.create_in(self._folder, _SCHEMA)).writer()
            try:
                if removed:
                    with writer.searcher() as searcher:
                        for key in removed:
                            writer.delete_by_term("key", f"{key:x}", searcher=searcher)
                for key, terms in added:
                    writer.add_document(key=f"{key:x}", terms=terms, passage=key, length=terms.count(" ") + 1)
            except BaseException:
                writer.cancel()
                raise
            writer.commit(mergetype=_merge)

    def postings(self, term: str) -> Postings:
        return self._recent_postings(term)

    def seal(self) -> str:
        if (seal := folder_seal(self._folder)) != self._opened:
            self.close()  # Another process has written, so what is open is out of date.
        return seal

    def clear(self) -> None:
        self.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        if self._reader is not None:
            self._reader.close()
        self._reader, self._opened, self._segments = None, None, []
        self._recent_postings.cache_clear()

    def _read_postings(self, term: str) -> Postings:
        found = []
        with self._noticing_damage():
            if self._reader is None:
                self._open()
            for segment, key_and_length in self._segments:
                if ("terms", term) in segment:
                    matcher = segment.postings("terms", term)
                    while matcher.is_active():
                        key, length = key_and_length(matcher.id())
                        found.append((key, int(matcher.weight()), length))
                        matcher.next()
        return found

    def _open(self) -> None:
        self._opened, self._reader = folder_seal(self._folder), index.open_dir(self._folder).reader()
        segments = (segment for segment, _ in self._reader.leaf_readers() if segment.doc_count_all())
        self._segments = [(segment, _column_lookup(segment)) for segment in segments]

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Whoosh unpickles its files, which can raise anything, and raises bare `Exception`.
            self.close()
            if isinstance(error, OSError) and error.errno in _NOT_DAMAGE:
                raise
            raise CacheDamaged(f"the keyword index cannot be read: {error!r}") from error


def _column_lookup(segment: Any) -> Callable[[int], tuple[int, int]]:
    """From Whoosh's number for a passage to its key and length."""
    keys, lengths = (segment.column_reader(name, translate=False) for name in ("passage", "length"))
    return cache(lambda number: (keys[number], lengths[number]))


def _merge(writer: Any, segments: list[Any]) -> list[Any]:
    """Merges only the small and the mostly deleted, so that saving one note never rewrites the whole index."""
    from whoosh.reading import SegmentReader

    by_size = sorted(segments, key=lambda segment: segment.doc_count())
    merged = [segment for segment in by_size if segment.deleted_count() > segment.doc_count()]
    if len(segments) >= _MAX_SEGMENTS:
        total = 0
        for place, segment in enumerate(by_size):
            if place > 1 and segment.doc_count() > 2 * total:
                break
            total += segment.doc_count()
            if segment not in merged:
                merged.append(segment)
    for segment in merged:
        if segment.doc_count():
            with SegmentReader(writer.storage, writer.schema, segment) as reader:
                writer.add_reader(reader)
    return [segment for segment in segments if segment not in merged]
