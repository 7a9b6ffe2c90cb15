"""Notes, their evidence and their history. An id may also be a note's path, or a unique start or end of an id."""

from typing import Annotated

from fastapi import APIRouter, Query

from reflect.server import responses
from reflect.server.dependencies import Kb, Who
from reflect.server.replies import Json

router = APIRouter(prefix="/api", tags=["read"])


@router.get("/whoami", response_model=responses.Caller)
def whoami(caller: Who) -> Json:
    """Who the token stands for, and the contexts that they see. Null contexts are all."""
    return Json(caller.to_json())


@router.get("/notes", response_model=responses.Notes)
def notes(
    kb: Kb,
    kind: str = "",
    status: str = "",
    project: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Json:
    """A page of notes, newest first. `project` gives that project's notes and those of none."""
    found, total = kb.page(kind, status=status, project=project, limit=limit, offset=offset)
    following = offset + limit if offset + limit < total else None
    return Json({"notes": [note.to_json() for note in found], "total": total, "next_offset": following})


@router.get("/counts", response_model=responses.Counts)
def counts(kb: Kb) -> Json:
    """How many notes there are, by kind and status."""
    return Json({"counts": kb.counts()})


@router.get("/notes/{id:path}", response_model=responses.Note)
def note(kb: Kb, id: str) -> Json:
    """One note."""
    return Json(kb.get(id).to_json())


@router.get("/why/{id:path}", response_model=responses.Why)
def why(kb: Kb, id: str) -> Json:
    """A note's evidence, what derives from it, its history and its use."""
    return Json(kb.why(id))


@router.get("/source/{id:path}", response_model=responses.NoteFile)
def source(kb: Kb, id: str) -> Json:
    """A note's file as it stands, and the version to give to `/api/rewrite`."""
    text, version = kb.source(id)
    return Json({"text": text, "version": version})


@router.get("/log", response_model=responses.Log)
def log(kb: Kb, id: str = "", limit: Annotated[int, Query(ge=1, le=200)] = 20, diffs: bool = False) -> Json:
    """The commits that touched one note, or any, newest first."""
    commits = [each.to_json() | ({"diff": kb.diff(each, id)} if diffs else {}) for each in kb.log(id, limit)]
    return Json({"commits": commits})


@router.get("/check", response_model=responses.Problems)
def check(kb: Kb) -> Json:
    """What is wrong with the files."""
    return Json({"problems": [vars(problem) for problem in kb.check()]})
