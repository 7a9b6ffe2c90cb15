"""The knowledge bases that a server keeps open, one for each namespace."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from reflect.kb.knowledge_base import KnowledgeBase

log = logging.getLogger("reflect")


class Namespace:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb

    @contextmanager
    def writing(self, timed: Callable[[str], AbstractContextManager[object]]) -> Iterator[None]:
        with timed("store"):
            yield


class Namespaces:
    def __init__(self, default: KnowledgeBase) -> None:
        self._open = {"default": Namespace(default)}
        self._opening = threading.Lock()

    def open(self, name: str) -> Namespace:
        return self._open[name]

    def troubles(self) -> dict[str, str]:
        return {}

    @contextmanager
    def tended(self) -> Iterator[None]:
        yield
