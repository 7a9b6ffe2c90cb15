"""A second handle on an open index, whose changes carry a caller's name."""

import copy
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from reflect.index.catalogue import Catalogue
from reflect.index.engines import Keywords
from reflect.index.index import Index
from reflect.model.note import Note
from reflect.store.change import Change
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.index.reconcile import Reconciled

_T = TypeVar("_T")


class SharedIndex(Index):
    """Uses all that another index has open, and may write through another `Store`. A subclass may narrow it."""

    def __init__(self, whole: Index, store: Store) -> None:
        self._whole = whole
        self.store, self.lock, self.vectors, self.progress = store, whole.lock, whole.vectors, whole.progress

    @property
    def catalogue(self) -> Catalogue:
        return self._whole.catalogue

    @property
    def keywords(self) -> Keywords:
        return self._whole.keywords

    def reconcile(self, also: Collection[str] = ()) -> "Reconciled | None":
        return self._whole.reconcile(also)

    def rebuild_if_corrupt(self, read: Callable[[], _T]) -> _T:
        return self._whole.rebuild_if_corrupt(read)


class _Signed(Change):
    owner: str | None = None

    def create(self, path: str, fields: Mapping[str, Any], body: str) -> Note:
        given = dict(fields)
        if self.owner and given.get("context") == "personal":
            given["author"] = self.owner
        if self.author and isinstance(source := given.get("source"), Mapping):  # A posted transcript has no file.
            given["source"] = {name: value for name, value in source.items() if name != "file"}
        return super().create(path, given, body)


def signing(index: Index, name: str | None, owner: str | None = None) -> Index:
    """The same index, on which each change is committed under `name`, and a new personal note is `owner`'s."""

    def change(subject: str, **options: Any) -> Change:
        made = _Signed(index.store.root, subject, **options)
        made.author, made.owner = name, owner
        return made

    signed = copy.copy(index) if isinstance(index, SharedIndex) else SharedIndex(index, index.store)
    signed.store = copy.copy(index.store)
    vars(signed.store)["change"] = change
    return signed
