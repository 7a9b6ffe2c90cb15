"""Serves the agent that started this process, from the folder that it works in."""

import os
import threading

from reflect.errors import Unavailable
from reflect.kb import KnowledgeBase
from reflect.mcp.server import build_server
from reflect.store import home, trust
from reflect.store.project import switched_off


class LocalKnowledge:
    """Opens nothing before the first call, so that a broken setting is a tool error and not a dead server."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._cwd = os.getcwd()
        self._open: dict[str, KnowledgeBase] = {}
        self._lock = threading.Lock()

    def __call__(self, _context: object) -> KnowledgeBase:
        if switched_off(self._cwd):
            raise Unavailable("a .noreflect marker switches reflect off in this folder")
        root, named = home.locate(self._path, self._cwd)
        # Asked anew each time: `reflect trust` takes effect without a restart of the agent.
        if not trust.mount("named", root, named=named).trusted:
            root = home.personal_root()
        with self._lock:
            if root not in self._open:
                self._open[root] = KnowledgeBase(root, cwd=self._cwd, by="agent", download=False, patience=30)
            return self._open[root].using(named=named)

    def close(self) -> None:
        for kb in self._open.values():
            kb.close()


def serve_stdio(path: str | None = None) -> None:
    """Until stdin closes. The SDK keeps the real stdout to itself, so a stray print goes to stderr."""
    local = LocalKnowledge(path)
    try:
        build_server(local, use_watcher=True).run("stdio")
    finally:
        local.close()
