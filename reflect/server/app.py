"""Puts a server together."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI

from reflect import __version__
from reflect.api import KnowledgeBase
from reflect.errors import InvalidInput
from reflect.server.gate import Gate
from reflect.server.namespaces import Namespaces
from reflect.server.options import Address, Limits
from reflect.server.replies import present_errors
from reflect.server.responses import FAILURES
from reflect.server.routes import health, learning, mirror, reading, searching, writing
from reflect.server.telemetry import Observed, Telemetry
from reflect.server.tokens import Tokens

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

    from reflect.server.mcp_route import BuildMcp

ROUTES = (health, searching, reading, writing, learning, mirror)


def create_app(
    served: KnowledgeBase | Namespaces,
    *,
    tokens: Tokens | None = None,
    launch_token: str | None = None,
    address: Address | None = None,
    limits: Limits | None = None,
    extensions: Sequence[Callable[[FastAPI], object]] = (),
    mcp: "BuildMcp | None" = None,
    spans: "TracerProvider | None" = None,
) -> FastAPI:
    """The HTTP API of one knowledge base, or of several namespaces.

    With a `launch_token`, only its bearer is let in, as the person at this machine. Once `tokens` has any, only
    theirs. With neither, whoever reaches the loopback address is that person.

    Each of the `extensions` gets the app last, to add routers and static files. A route that touches a knowledge
    base belongs under `/api`, and takes `Kb` or `Whole` from `dependencies`.
    """
    address = address or Address()
    if (address.names or not address.loopback) and not (tokens and tokens.in_use):
        where = address.names[0] if address.names else address.host
        raise InvalidInput(f"serving {where} needs tokens", "Make one with `reflect token create NAME`.")
    namespaces = served if isinstance(served, Namespaces) else Namespaces(served)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.enter_context(namespaces.running())
            if mcp:
                await stack.enter_async_context(app.state.mcp.run())
            yield

    app = FastAPI(
        title="reflect",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,  # What a generated client calls the operation.
    )
    app.state.namespaces, app.state.telemetry = namespaces, Telemetry(spans)
    app.add_middleware(Gate, address, limits or Limits(), tokens, launch_token)
    app.add_middleware(Observed, app.state.telemetry)
    present_errors(app)
    for module in ROUTES:
        app.include_router(module.router, responses=FAILURES)
    if mcp:
        from reflect.server.mcp_route import add_mcp

        add_mcp(app, mcp)
    for extend in extensions:
        extend(app)
    _document_tokens(app)
    return app


def _document_tokens(app: FastAPI) -> None:
    """The gate checks them before any route, where FastAPI cannot see it."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}

    app.openapi = openapi  # type: ignore[method-assign]
