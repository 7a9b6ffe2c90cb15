"""The routes under `/api/page`. Those that take `Whole` are for an admin, or the person at this machine."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from reflect.index.index import Clock
from reflect.learn.review.order import SITTING
from reflect.learn.review.verdict import Verdict
from reflect.server.dependencies import Kb, Whole
from reflect.server.page.content import graph, history, notes, reports, review
from reflect.server.page.markdown import tree
from reflect.server.replies import Json
from reflect.server.requests import MAX_BATCH, Body, Filters, Name

router = APIRouter(prefix="/api/page")
Limit = Annotated[int, Query(ge=1, le=200)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Ids = Annotated[list[Name], Field(max_length=MAX_BATCH)]


class BrowseRequest(Filters):
    clock: Clock = "learned"
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0


class QueueRequest(Body):
    limit: Annotated[int, Field(ge=0, le=200)] = SITTING
    without: Ids = Field(default_factory=list)


class CardsRequest(Body):
    ids: Ids


def _rendered(found: dict[str, Any]) -> Json:
    return Json({**found, "body": tree(found.get("body", ""))})


@router.get("/stamps")
def stamps(kb: Kb) -> Json:
    return Json(notes.stamps(kb))


@router.post("/browse")
def browse(kb: Kb, body: BrowseRequest) -> Json:
    return Json(notes.browse(kb, **body.model_dump()))


@router.get("/projects")
def projects(kb: Kb) -> Json:
    return Json(kb.project_names())


@router.get("/note")
def note(kb: Kb, id: str) -> Json:
    return _rendered(notes.note(kb, id))


@router.get("/trace")
def trace(kb: Kb, id: str) -> Json:
    return Json(notes.trace(kb, id))


@router.get("/outcomes")
def outcomes(whole: Whole, id: str) -> Json:
    return Json(notes.outcomes(whole, id))


@router.get("/history")
def commits(
    kb: Kb, id: str = "", limit: Limit = 20, offset: Annotated[int, Query(ge=0, le=history.DEEPEST)] = 0
) -> Json:
    return Json(history.commits(kb, id, limit, offset))


@router.get("/diff")
def diff(kb: Kb, commit: str, id: str = "") -> Json:
    return Json(history.diff(kb, commit, id))


@router.post("/queue")
def queue(kb: Kb, body: QueueRequest) -> Json:
    return Json(review.queue(kb, body.limit, body.without))


@router.post("/cards")
def cards(kb: Kb, body: CardsRequest) -> Json:
    return Json(review.cards(kb, body.ids))


@router.post("/replays")
def replays(kb: Kb, body: CardsRequest) -> Json:
    return Json(review.replays(kb, body.ids))


@router.get("/nearest")
def nearest(kb: Kb, id: str, search: str = "") -> Json:
    return Json(review.nearest(kb, id, search))


@router.post("/opposites")
def opposites(kb: Kb, body: Verdict) -> Json:
    return Json(review.opposites(kb, body))


@router.get("/health")
def health(whole: Whole) -> Json:
    return Json(reports.health(whole))


@router.get("/cost")
def cost(whole: Whole) -> Json:
    return Json(reports.cost(whole))


@router.get("/lessons")
def lessons(whole: Whole) -> Json:
    return Json(reports.lessons(whole))


@router.get("/sessions")
def sessions(whole: Whole, limit: Limit = 50, offset: Offset = 0) -> Json:
    return Json(reports.sessions(whole, limit, offset))


@router.get("/session")
def session(whole: Whole, id: str) -> Json:
    return Json(reports.session(whole, id))


@router.get("/graph")
def entities(whole: Whole, around: str = "") -> Json:
    return Json(graph.picture(whole, around))
