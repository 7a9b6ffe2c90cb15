"""The knowledge base as tools for an agent, over the Model Context Protocol."""

from reflect.mcp.server import build_server
from reflect.mcp.stdio import serve_stdio

__all__ = ["build_server", "serve_stdio"]
