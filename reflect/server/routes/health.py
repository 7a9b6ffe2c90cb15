"""For load balancers and Prometheus."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from reflect import __version__
from reflect.server import responses
from reflect.server.access import Forbidden
from reflect.server.dependencies import Who
from reflect.server.replies import Json

router = APIRouter(tags=["health"])


@router.get("/healthz", response_model=responses.Health, openapi_extra={"security": []})
async def healthz(request: Request) -> Json:
    """Needs no token. A degraded server still answers, and so this stays 200."""
    notices = list(request.app.state.namespaces.troubles().values())
    return Json({"status": "degraded" if notices else "ok", "version": __version__, "notices": notices})


@router.get("/metrics", response_class=Response)
def metrics(request: Request, caller: Who) -> Response:
    """In Prometheus' format. They count every caller's work, so they need an admin's token, which may be read-only."""
    if not caller.sees_all:
        raise Forbidden("only an admin can read the metrics")
    telemetry = request.app.state.telemetry
    telemetry.fallback.set("database" in request.app.state.namespaces.troubles())
    return Response(generate_latest(telemetry.registry), media_type=CONTENT_TYPE_LATEST)
