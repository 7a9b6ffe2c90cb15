"""A server without tokens is for the user who started it."""

import os
import shutil
import socket
import sys
import threading

import httpx
import pytest
import uvicorn

from reflect.server.app import create_app
from reflect.server.local_user import lsof_lists_as_own
from reflect.server.namespaces import Namespaces
from reflect.server.running import listen
from tests.support.product import eventually

pytestmark = [pytest.mark.usefixtures("no_vectors"), pytest.mark.skipif(sys.platform != "linux", reason="Linux only")]


def test_without_tokens_another_user_of_the_machine_is_refused(kb, monkeypatch):
    listener, url = listen("127.0.0.1", 0)
    server = uvicorn.Server(uvicorn.Config(create_app(Namespaces(kb)), log_level="warning"))
    (thread := threading.Thread(target=server.run, args=([listener],))).start()
    try:
        eventually(lambda: server.started)
        with httpx.Client(base_url=url, trust_env=False) as client:
            assert client.get("/api/notes").status_code == 200
            assert client.get("/api/notes", headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 403
            other = os.getuid() + 1
            monkeypatch.setattr(os, "getuid", lambda: other)
        with httpx.Client(base_url=url, trust_env=False) as client:
            assert "only the user who started it" in client.get("/api/notes").json()["error"]
            assert client.get("/healthz").status_code == 200
    finally:
        server.should_exit = True
        thread.join()


@pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof, which macOS has")
def test_lsof_tells_whose_a_connection_is():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        ports = client.getsockname()[1], server.getsockname()[1]
        accepted, _ = server.accept()
        with accepted:
            assert lsof_lists_as_own(*ports)
            client.close()  # Only the server's own end is left, as when the client is somebody else's.
            assert not lsof_lists_as_own(*ports)
