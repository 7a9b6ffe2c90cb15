"""Learning from posted transcripts, and judging what it could not decide."""

from typing import Annotated

from fastapi import APIRouter, Query

from reflect.server import requests, responses
from reflect.server.dependencies import Kb
from reflect.server.replies import Json

router = APIRouter(prefix="/api", tags=["learn"])


@router.post("/learn", response_model=responses.Report)
def learn(kb: Kb, body: requests.LearnRequest) -> Json:
    """Learns from a plain transcript. What becomes a lesson is the team's, and quotes the person's words."""
    messages = [message.model_dump(exclude_none=True) for message in body.messages]
    return Json(kb.learn_messages(body.session, messages, project=body.project, dry_run=body.dry_run).to_json())


@router.get("/pending", response_model=responses.Pending)
def pending(kb: Kb, limit: Annotated[int, Query(ge=1, le=1000)] = 20, project: str = "") -> Json:
    """The caller's turns that wait for a judge, best first."""
    return Json({"turns": kb.pending(limit, project=project)})


@router.get("/proposals", response_model=responses.Proposals)
def proposals(kb: Kb) -> Json:
    """The patterns, skills, procedures and conflicts that wait for a person."""
    return Json({"proposals": [proposal.to_json() for proposal in kb.proposals()]})


@router.post("/review", response_model=responses.Report)
def review(kb: Kb, body: requests.ReviewRequest) -> Json:
    """Applies verdicts on cards, turns and proposals, all or none. Only a person's verdict accepts."""
    return Json(kb.review(body.verdicts, dry_run=body.dry_run).to_json())
