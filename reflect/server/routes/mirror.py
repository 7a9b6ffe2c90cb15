"""For clients that keep a copy of what they may see."""

from typing import Annotated

from fastapi import APIRouter, Header, Response

from reflect.server import requests, responses
from reflect.server.dependencies import Kb
from reflect.server.replies import Json

router = APIRouter(prefix="/api", tags=["mirror"])


@router.get(
    "/mirror", response_model=responses.MirrorVersions, responses={304: {"description": "Nothing has changed."}}
)
def mirror(kb: Kb, if_none_match: Annotated[str, Header()] = "") -> Response:
    """The version of each file of the caller's mirror."""
    listing = kb.mirror_listing()
    headers = {"ETag": f'"{listing.tag}"'}
    if listing.tag in if_none_match:
        return Response(status_code=304, headers=headers)
    return Json({"versions": listing.versions}, headers=headers)


@router.post("/mirror/files", response_model=responses.MirrorFiles)
def mirror_files(kb: Kb, body: requests.MirrorFilesRequest) -> Json:
    """The text of these files of the mirror."""
    return Json({"files": kb.mirror_files(body.paths)})
