"""What a route under `/api` asks for to learn who calls, and to reach their knowledge base."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from reflect.server.access import Caller, CallerView, Observers
from reflect.server.namespaces import Namespaces
from reflect.server.telemetry import Telemetry
from reflect.workspace import Workspace


async def caller_of(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


def view_for(caller: Caller, namespaces: Namespaces, telemetry: Telemetry) -> CallerView:
    """The caller's view of their namespace, with its writes pushed and its work measured."""
    namespace = namespaces.open(caller.namespace)

    @contextmanager
    def around_write(operation: str) -> Iterator[None]:
        with namespace.writing(lambda stage: telemetry.stage(operation, stage)):
            yield

    observers = Observers(around_write, telemetry.recalled, telemetry.learned, telemetry.trace_id())
    return CallerView(namespace.workspace, caller, observers)


def view_of(request: Request, caller: Annotated[Caller, Depends(caller_of)]) -> CallerView:
    return view_for(caller, request.app.state.namespaces, request.app.state.telemetry)


def whole_of(view: Annotated[CallerView, Depends(view_of)]) -> Workspace:
    return view.whole_workspace("see this, which covers every caller's notes")


Who = Annotated[Caller, Depends(caller_of)]
Kb = Annotated[CallerView, Depends(view_of)]
"""The knowledge base as the caller may use it."""
Whole = Annotated[Workspace, Depends(whole_of)]
"""For reading what has no access rules of its own. Anybody but an admin, or the person at this machine, gets 403."""
