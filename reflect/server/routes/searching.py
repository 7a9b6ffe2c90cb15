"""Recall, and the traces that explain it."""

from typing import Annotated

from fastapi import APIRouter, Query

from reflect.server import responses
from reflect.server.dependencies import Kb
from reflect.server.replies import Json
from reflect.server.requests import AskRequest, RecallRequest, TimelineRequest

router = APIRouter(prefix="/api", tags=["search"])


@router.post("/recall", response_model=responses.Recall)
def recall(kb: Kb, body: RecallRequest) -> Json:
    """Searches by keywords, meaning, links and time."""
    return Json(kb.recall(**body.model_dump(exclude={"explain"})).to_json(explain=body.explain))


@router.post("/timeline", response_model=responses.Recall)
def timeline(kb: Kb, body: TimelineRequest) -> Json:
    """The notes on a topic, or the latest of all, in the order in which things happened."""
    return Json(kb.timeline(**body.model_dump()).to_json())


@router.post("/ask", response_model=responses.Answer)
def ask(kb: Kb, body: AskRequest) -> Json:
    """An answer with citations."""
    return Json(kb.ask(**body.model_dump()).to_json())


@router.get("/traces", response_model=responses.Traces)
def traces(kb: Kb, limit: Annotated[int, Query(ge=1, le=500)] = 20) -> Json:
    """The caller's latest recalls."""
    return Json({"traces": kb.traces(limit)})


@router.get("/traces/{id}", response_model=responses.Trace)
def trace(kb: Kb, id: str) -> Json:
    """Why one recall gave what it gave."""
    return Json(kb.trace(id))
