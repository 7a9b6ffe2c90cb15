"""Serves the agent that started this process, from the folder that it works in."""

import logging
import os
import threading

import anyio
from mcp import types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from reflect.api import KnowledgeBase
from reflect.errors import Unavailable
from reflect.mcp.server import build_server
from reflect.state.opt_outs import record_opt_out
from reflect.store import home
from reflect.store.projects.identity import marked_folder
from reflect.workspace import Workspace


class LocalKnowledge:
    """Opens nothing before the first call, so that a broken setting is a tool error and not a dead server."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._cwd = os.getcwd()
        self._open: dict[str, KnowledgeBase] = {}
        self._lock = threading.Lock()

    def __call__(self, _context: object) -> KnowledgeBase:
        if marked := marked_folder(self._cwd):
            record_opt_out(marked, self._cwd)
            raise Unavailable("a .noreflect marker switches reflect off in this folder")
        root, named = home.locate_for_learning(self._path)
        with self._lock:
            if root not in self._open:
                # Confined, because a host may start this server in any folder, and its agent cannot tell.
                workspace = Workspace.open(root, cwd=self._cwd, by="agent", download=False, patience=30, confined=True)
                self._open[root] = KnowledgeBase.over(workspace)
            return self._open[root].using(named=named)

    def close(self) -> None:
        """Closes each knowledge base that a call opened."""
        for kb in self._open.values():
            kb.close()


def serve_stdio(path: str | None = None) -> None:
    """Until stdin closes. The SDK keeps the real stdout to itself, so a stray print goes to stderr."""
    local = LocalKnowledge(path)
    try:
        anyio.run(_serve, _for_streams(build_server(local, use_watcher=True)))
    finally:
        local.close()


async def _serve(server: Server[object]) -> None:
    """Declines the `server/discover` probe, upon which Claude Code and Codex open with `initialize`.

    The SDK would take the probe as a choice of protocol, and refuse an `initialize` that followed it.
    """
    sender, receiver = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(server.run, receiver, outgoing, server.create_initialization_options())
        async with sender, incoming:
            async for item in incoming:
                message = item.message if isinstance(item, SessionMessage) else None
                if isinstance(message, types.JSONRPCRequest) and message.method == "server/discover":
                    error = types.ErrorData(code=types.METHOD_NOT_FOUND, message="Method not found")
                    await outgoing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=message.id, error=error)))
                else:
                    await sender.send(item)


def _for_streams(tools: MCPServer) -> Server[object]:
    """The same tools on the SDK's low-level server, which alone can be run on streams of our own."""

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await tools.list_tools())

    async def call_tool(
        _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            return await tools.call_tool(params.name, params.arguments or {})
        except ToolError as error:
            if isinstance(error, UnexpectedToolError):
                logging.getLogger(__name__).exception("the tool %r failed", params.name)
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)

    return Server(
        tools.name,
        version=tools.version,
        instructions=tools.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
