"""The Python API for asyncio: the same methods, each run in a worker thread."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Final, Generic, ParamSpec, Self, TypeVar

from reflect.api.knowledge_base import KnowledgeBase
from reflect.entities.entities import Entities
from reflect.state.short_term import short_term_of
from reflect.tasks.tasks import Tasks
from reflect.upkeep.upkeep import Upkeep

_P = ParamSpec("_P")
_S = TypeVar("_S")
_T = TypeVar("_T")
_Blocking_co = TypeVar("_Blocking_co", covariant=True)


class _Face(Generic[_Blocking_co]):
    def __init__(self, blocking: _Blocking_co) -> None:
        self.blocking: Final = blocking
        """The blocking object behind this one."""


def _in_thread(
    method: Callable[Concatenate[_S, _P], _T],
) -> Callable[Concatenate[_Face[_S], _P], Coroutine[Any, Any, _T]]:
    @wraps(method)
    async def call(face: _Face[_S], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await asyncio.to_thread(method, face.blocking, *args, **kwargs)

    return call


class AsyncTasks(_Face[Tasks]):
    start = _in_thread(Tasks.start)
    checkpoint = _in_thread(Tasks.checkpoint)
    merge = _in_thread(Tasks.merge)
    pause = _in_thread(Tasks.pause)
    resume = _in_thread(Tasks.resume)
    approve = _in_thread(Tasks.approve)
    reject = _in_thread(Tasks.reject)
    finish = _in_thread(Tasks.finish)
    get = _in_thread(Tasks.get)
    list = _in_thread(Tasks.list)


class AsyncEntities(_Face[Entities]):
    list = _in_thread(Entities.list)
    show = _in_thread(Entities.show)
    merge = _in_thread(Entities.merge)
    split = _in_thread(Entities.split)
    graph = _in_thread(Entities.graph)


class AsyncUpkeep(_Face[Upkeep]):
    run = _in_thread(Upkeep.run)
    run_due = _in_thread(Upkeep.run_due)
    last = _in_thread(Upkeep.last)
    tiers = _in_thread(Upkeep.tiers)
    place = _in_thread(Upkeep.place)
    pin = _in_thread(Upkeep.pin)
    moves = _in_thread(Upkeep.moves)


class AsyncKnowledgeBase(_Face[KnowledgeBase]):
    """`KnowledgeBase` for asyncio. Its methods, and those of `tasks`, `entities` and `upkeep`, are awaited.

    Cancelling a call stops the wait and not the work: a write that has begun is still made, and made whole.
    """

    def __init__(self, path: str | os.PathLike[str] | KnowledgeBase | None = None, **options: Any) -> None:
        """Takes the arguments of `KnowledgeBase`, or one that is open already."""
        super().__init__(path if isinstance(path, KnowledgeBase) else KnowledgeBase(path, **options))
        self.tasks = AsyncTasks(self.blocking.tasks)
        self.entities = AsyncEntities(self.blocking.entities)
        self.upkeep = AsyncUpkeep(self.blocking.upkeep)
        self.short_term = short_term_of(str(self.blocking.root))
        """Never blocks, so it is not awaited."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def using(self, **view: Any) -> "AsyncKnowledgeBase":
        """See `KnowledgeBase.using`."""
        return AsyncKnowledgeBase(self.blocking.using(**view))

    # mypy objects where `**filters` could hold a key named "self", though it infers those signatures too.
    init = _in_thread(KnowledgeBase.init)
    close = _in_thread(KnowledgeBase.close)
    recall = _in_thread(KnowledgeBase.recall)  # type: ignore[arg-type]
    timeline = _in_thread(KnowledgeBase.timeline)  # type: ignore[arg-type]
    last = _in_thread(KnowledgeBase.last)
    ask = _in_thread(KnowledgeBase.ask)  # type: ignore[arg-type]
    get = _in_thread(KnowledgeBase.get)
    notes = _in_thread(KnowledgeBase.notes)
    why = _in_thread(KnowledgeBase.why)
    trace = _in_thread(KnowledgeBase.trace)
    log = _in_thread(KnowledgeBase.log)
    check = _in_thread(KnowledgeBase.check)
    doctor = _in_thread(KnowledgeBase.doctor)
    reindex = _in_thread(KnowledgeBase.reindex)
    remember = _in_thread(KnowledgeBase.remember)  # type: ignore[arg-type]
    remember_many = _in_thread(KnowledgeBase.remember_many)
    correct = _in_thread(KnowledgeBase.correct)
    forget = _in_thread(KnowledgeBase.forget)
    update = _in_thread(KnowledgeBase.update)
    undo = _in_thread(KnowledgeBase.undo)
    ingest = _in_thread(KnowledgeBase.ingest)
    learn = _in_thread(KnowledgeBase.learn)
    pending = _in_thread(KnowledgeBase.pending)
    cards = _in_thread(KnowledgeBase.cards)
    review = _in_thread(KnowledgeBase.review)
    accept = _in_thread(KnowledgeBase.accept)
