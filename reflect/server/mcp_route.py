"""MCP at `/mcp`, behind the same gate and access rules as `/api`."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import Route

from reflect.errors import ReflectError, Unavailable
from reflect.server.access import CallerView
from reflect.server.dependencies import view_for
from reflect.server.replies import log

BuildMcp = Callable[[Callable[..., CallerView]], MCPServer]


def add_mcp(app: FastAPI, build: BuildMcp) -> None:
    """Stateless, so that any of several servers can take any request, and each is checked against its own token."""

    def open_kb(context: Any) -> CallerView:
        try:
            return view_for(context.request_context.request.state.caller, app.state.namespaces, app.state.telemetry)
        except ReflectError as error:
            log.warning("cannot open a namespace: %s", error)
            raise Unavailable("the server cannot open this namespace", "Its log has the cause.") from error

    server = build(open_kb)
    server.remove_tool("task")  # `CallerView` does not offer tasks, whose files have no access rules.
    checked_by_the_gate = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    door = server.streamable_http_app(json_response=True, stateless_http=True, transport_security=checked_by_the_gate)
    app.router.routes.append(Route("/mcp", door, methods=["POST"]))
    app.state.mcp = server.session_manager
