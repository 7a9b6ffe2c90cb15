"""Listens on an address, and runs an app there until it is stopped."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from reflect.errors import Unavailable


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket and its URL. Port 0 takes any that is free."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0] if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise Unavailable(f"cannot listen on {host}:{port}: {cause}", "Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serves until Ctrl-C or SIGTERM. There is no access log, because a URL can hold a private note's id."""
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=30)
    with suppress(KeyboardInterrupt):  # Ctrl-C is how it is meant to end. Uvicorn raises it again once it has stopped.
        uvicorn.Server(config).run([listener])
