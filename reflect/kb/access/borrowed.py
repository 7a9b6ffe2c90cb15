"""A second handle on an open index, for a subclass to narrow or to write through another `Store`."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, TypeVar

from reflect.index.catalogue import Catalogue
from reflect.index.engines import Keywords
from reflect.index.index import Index
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.index.reconcile import Reconciled

_T = TypeVar("_T")


class Borrowed(Index):
    def __init__(self, whole: Index, store: Store) -> None:
        self._whole = whole
        self.store, self.guard, self.vectors, self.progress = store, whole.guard, whole.vectors, whole.progress

    @property
    def catalogue(self) -> Catalogue:
        return self._whole.catalogue

    @property
    def keywords(self) -> Keywords:
        return self._whole.keywords

    def reconcile(self, also: Collection[str] = ()) -> "Reconciled | None":
        return self._whole.reconcile(also)

    def mending(self, read: Callable[[], _T]) -> _T:
        return self._whole.mending(read)
