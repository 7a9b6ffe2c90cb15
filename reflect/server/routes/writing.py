"""Changes to notes. Each is one commit under the caller's name."""

from typing import Any

from fastapi import APIRouter

from reflect.errors import Conflict
from reflect.server import requests, responses
from reflect.server.dependencies import Kb
from reflect.server.replies import Json, failure
from reflect.workspace.transaction import Saved

router = APIRouter(prefix="/api", tags=["write"])


def _saved(note: Saved) -> Json:
    return Json({"note": note.to_json(), **note.applied.to_json()})


def _memory(memory: requests.Memory) -> dict[str, Any]:
    return memory.model_dump(exclude={"dry_run"}, exclude_defaults=True)


@router.post("/remember", response_model=responses.Saved)
def remember(kb: Kb, body: requests.RememberRequest) -> Json:
    """Adds a memory. One that is known already is returned, with no paths."""
    return _saved(kb.remember_many([_memory(body)], dry_run=body.dry_run)[0])


@router.post("/remember/batch", response_model=responses.SavedBatch)
def remember_batch(kb: Kb, body: requests.RememberBatchRequest) -> Json:
    """Adds them all in one commit, or none."""
    notes = kb.remember_many(map(_memory, body.memories), dry_run=body.dry_run)
    return Json({"notes": [note.to_json() for note in notes], **notes[0].applied.to_json()})


@router.post("/correct", response_model=responses.Saved)
def correct(kb: Kb, body: requests.CorrectRequest) -> Json:
    """Supersedes a note with a new one, which is returned."""
    return _saved(kb.correct(**body.model_dump()))


@router.post("/forget", response_model=responses.Saved)
def forget(kb: Kb, body: requests.ForgetRequest) -> Json:
    """Expires a note. Its file stays."""
    return _saved(kb.forget(**body.model_dump()))


@router.post("/update", response_model=responses.Saved)
def update(kb: Kb, body: requests.UpdateRequest) -> Json:
    """Changes fields, one line each."""
    return _saved(kb.update(**body.model_dump()))


@router.post("/rewrite", response_model=responses.Saved, responses={409: {"model": responses.EditConflict}})
def rewrite(kb: Kb, body: requests.RewriteRequest) -> Json:
    """Replaces what `/api/source` gave. If that has changed since, the answer is 409 with both versions."""
    try:
        return _saved(kb.rewrite(**body.model_dump()))
    except Conflict as error:
        text, version = kb.source(body.id)
        return failure(409, str(error), error.remedy, yours=body.text, current={"text": text, "version": version})


@router.post("/undo", response_model=responses.Undone)
def undo(kb: Kb, body: requests.UndoRequest) -> Json:
    """Reverts the caller's last change on this server, or a named one, as a new commit."""
    commit, applied = kb.undo(body.commit, dry_run=body.dry_run)
    return Json({"undone": commit.to_json(), **applied.to_json()})
