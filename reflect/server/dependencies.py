"""What a route under `/api` asks for to learn who calls, and to reach their knowledge base."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from reflect.api import KnowledgeBase
from reflect.server.access import Caller, CallerView
from reflect.server.namespaces import Namespaces
from reflect.server.telemetry import Telemetry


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

    view = CallerView(namespace.kb, caller)
    view.around_write, view.trace_id = around_write, telemetry.trace_id()
    view.on_recall, view.on_report = telemetry.recalled, telemetry.learned
    return view


def view_of(request: Request, caller: Annotated[Caller, Depends(caller_of)]) -> CallerView:
    return view_for(caller, request.app.state.namespaces, request.app.state.telemetry)


def whole_of(view: Annotated[CallerView, Depends(view_of)]) -> KnowledgeBase:
    view.require_admin("see this, which covers every caller's notes")
    return view if view.caller.name else view.whole  # Even an admin's token opens none of the server's mounts.


Who = Annotated[Caller, Depends(caller_of)]
Kb = Annotated[CallerView, Depends(view_of)]
"""The knowledge base as the caller may use it. Its `index` holds only what they see; `index.catalogue` holds all."""
WholeKb = Annotated[KnowledgeBase, Depends(whole_of)]
"""For reading what has no access rules of its own. Anybody but an admin, or the person at this machine, gets 403."""
