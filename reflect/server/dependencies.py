"""What a route under `/api` asks for to learn who calls, and to reach their knowledge base."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from reflect.kb import KnowledgeBase
from reflect.kb.access import Caller, Visit
from reflect.kb.servers import Namespaces
from reflect.server.telemetry import Telemetry


async def caller_of(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


def visit_by(caller: Caller, namespaces: Namespaces, telemetry: Telemetry) -> Visit:
    namespace = namespaces.open(caller.namespace)

    @contextmanager
    def around_write(operation: str) -> Iterator[None]:
        with namespace.writing(lambda stage: telemetry.stage(operation, stage)):
            yield

    visit = Visit(namespace.kb, caller)
    visit.around_write, visit.trace_id = around_write, telemetry.trace_id()
    visit.on_recall, visit.on_report = telemetry.recalled, telemetry.learned
    return visit


def visit_of(request: Request, caller: Annotated[Caller, Depends(caller_of)]) -> Visit:
    return visit_by(caller, request.app.state.namespaces, request.app.state.telemetry)


def whole_of(visit: Annotated[Visit, Depends(visit_of)]) -> KnowledgeBase:
    visit.require_all("see this, which covers every caller's notes")
    return visit if visit.caller.name else visit.whole  # Even an admin's token opens none of the server's mounts.


Who = Annotated[Caller, Depends(caller_of)]
Kb = Annotated[Visit, Depends(visit_of)]
"""The knowledge base as the caller may use it. Its `index` holds only what they see; `index.catalogue` holds all."""
WholeKb = Annotated[KnowledgeBase, Depends(whole_of)]
"""For reading what has no access rules of its own. Anybody but an admin, or the person at this machine, gets 403."""
