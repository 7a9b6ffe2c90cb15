"""The audit's routes. They read this machine's checkout and transcripts, so a caller with a token gets nothing."""

from typing import Literal

from fastapi import APIRouter

from reflect.reports.audit.audit import audit
from reflect.reports.audit.broken import keep
from reflect.server.dependencies import Kb, Whole
from reflect.server.replies import Json
from reflect.server.requests import Writing

router = APIRouter(prefix="/api/page/audit")


class GuardRequest(Writing):
    rule: str
    text: str
    action: Literal["watch", "warn", "block"]


@router.get("")
def findings(whole: Whole) -> Json:
    """It asks no judge, and uses what one has answered before."""
    if whole.remote or not whole.current_project:
        return Json({"project": None})
    result = audit(whole)
    keep(whole, result)
    return Json(result.to_json())


@router.post("/guard")
def guard(kb: Kb, body: GuardRequest) -> Json:
    return Json(kb.guard_rule(body.rule, body.action, text=body.text, dry_run=body.dry_run).to_json())
