"""Two servers on one database and one git remote, with one server and then the database killed under load."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from reflect import KnowledgeBase
from reflect.server.tokens import Tokens
from tests.server.running import Server
from tests.support.postgres import postgres  # noqa: F401
from tests.support.product import eventually, git

pytestmark = pytest.mark.services
CLIENTS, PHASES, PATIENCE = 32, 3, 600


def start(stack, home, name, **env):
    options = ("--tokens", home / "tokens.json", "--remote", home / "{namespace}.git", "--sync-seconds", 1)
    return stack.enter_context(Server(*options, env={"REFLECT_HOME": str(home / name), **env}))


def test_no_acknowledged_write_is_lost(home, postgres):  # noqa: F811
    git(home, "init", "-q", "--bare", "-b", "main", "default.git")
    secrets = [Tokens(home / "tokens.json").create(f"client{number}")[1] for number in range(CLIENTS)]
    acknowledged, reads, phases = {}, [], [threading.Event() for _ in range(PHASES)]

    def work(number):
        """Each write goes to the client's own server first, and to the other if that fails."""
        own = servers[number % 2 :] + servers[: number % 2]
        with own[0].client(secrets[number]) as first, own[1].client(secrets[number]) as second:
            for phase, begun in enumerate(phases):
                assert begun.wait(PATIENCE)
                text = f"Ticket zq{number}x{phase} is about the mailer"
                for client in (first, second) * 3:
                    try:
                        reply = client.post("/api/remember", json={"text": text})
                        assert reply.status_code in (200, 503), reply.text
                        if reply.is_success:
                            acknowledged[text] = reply.json()["note"]["id"], client.base_url.port
                            found = client.post("/api/recall", json={"query": f"zq{number}x{phase}"})
                            reads.append(text in [hit["text"] for hit in found.raise_for_status().json()["results"]])
                            break
                    except httpx.TransportError:
                        time.sleep(0.1)

    def until_acknowledged(number):
        eventually(lambda: len(acknowledged) >= number or any(job.done() and job.result() for job in jobs), PATIENCE)

    with ExitStack() as stack:
        servers = [start(stack, home, name, REFLECT_INDEX_POSTGRES_URL=postgres.url) for name in ("a", "b")]
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        stack.callback(lambda: [begun.set() for begun in phases])
        jobs = [pool.submit(work, number) for number in range(CLIENTS)]
        phases[0].set()
        phases[1].set()
        until_acknowledged(CLIENTS + 4)
        servers[0].kill()
        assert len(acknowledged) < 2 * CLIENTS
        assert len({port for _, port in acknowledged.values()}) == 2
        phases[2].set()
        until_acknowledged(2 * CLIENTS + 1)
        postgres.kill()
        assert len(acknowledged) < PHASES * CLIENTS
        for job in jobs:
            job.result()
        assert (len(acknowledged), all(reads)) == (PHASES * CLIENTS, True)

        with servers[1].client(secrets[0]) as client:
            found = client.post("/api/recall", json={"query": "mailer", "limit": 200}).json()
            assert "PostgreSQL is down, so the local index answers" in found["notices"]
            assert client.get("/healthz").json()["status"] == "degraded"
            postgres.start()
            eventually(lambda: client.get("/healthz").json()["status"] == "ok", PATIENCE)
            for text in acknowledged:
                assert client.post("/api/recall", json={"query": text.split()[1]}).json()["results"][0]["text"] == text
        assert "Traceback" not in servers[0].log + servers[1].log

    # From the remote alone: neither server's disk is needed.
    git(home, "clone", "-q", "default.git", "audit")
    with KnowledgeBase(home / "audit") as audit:
        kept = {(note.text, note.id) for note in audit.notes()}
        assert kept >= {(text, note_id) for text, (note_id, _) in acknowledged.items()}
        assert audit.check() == []


def test_a_write_is_not_acknowledged_while_the_remote_is_away(no_vectors, home):
    remote = home / "shop.git"
    git(home, "init", "-q", "--bare", "-b", "main", remote.name)
    secret = Tokens(home / "tokens.json").create("alice", namespace="shop")[1]
    with ExitStack() as stack:
        first, second = (stack.enter_context(start(stack, home, name).client(secret)) for name in ("a", "b"))
        assert first.get("/api/counts").json() == second.get("/api/counts").json() == {}
        remote.rename(home / "away")
        refused = first.post("/api/remember", json={"text": "Ports start at 8080"})
        assert (refused.status_code, str(home) in refused.text) == (503, False)
        assert first.get("/healthz").json()["status"] == "degraded"
        (home / "away").rename(remote)
        note = first.post("/api/remember", json={"text": "Ports start at 8080"}).raise_for_status().json()["note"]
        assert git(remote, "ls-tree", "-r", "--name-only", "main", "memories") == note["path"]
        assert eventually(lambda: second.post("/api/recall", json={"query": "ports"}).json()["results"], PATIENCE)
