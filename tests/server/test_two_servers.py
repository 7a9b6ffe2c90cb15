"""Two servers on one database and one git remote, with one server and then the database killed under load."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, cycle, takewhile

import httpx
import psycopg
import pytest

from reflect import KnowledgeBase
from reflect.server.tokens import Tokens
from tests.server.running import Server
from tests.support.postgres import postgres  # noqa: F401
from tests.support.product import eventually, git

pytestmark = pytest.mark.services
CLIENTS, PATIENCE = 32, 600


def start(stack, home, name, **env):
    options = ("--tokens", home / "tokens.json", "--remote", home / "{namespace}.git", "--sync-seconds", 1, "--rate", 0)
    return stack.enter_context(Server(*options, env={"REFLECT_HOME": str(home / name), **env}))


def ticket(*numbers):
    """One word that no other ticket has, however it is split or stemmed."""
    return "zq" + "q".join(str(number).translate(str.maketrans("0123456789", "bcdfghjkmp")) for number in numbers) + "x"


def passages_in(url):
    with psycopg.connect(url) as database:
        schemas = database.execute("SELECT schemaname FROM pg_tables WHERE tablename = 'passages'").fetchall()
        return sum(database.execute(f'SELECT count(*) FROM "{name}".passages').fetchone()[0] for (name,) in schemas)


def test_no_acknowledged_write_is_lost(home, postgres):  # noqa: F811
    git(home, "init", "-q", "--bare", "-b", "main", "default.git")
    secrets = [Tokens(home / "tokens.json").create(f"client{number}")[1] for number in range(CLIENTS)]
    acknowledged, done = [], threading.Event()

    def recalled(client, text):
        found = client.post("/api/recall", json={"query": text.split()[1]}).raise_for_status().json()
        return text in [hit["text"] for hit in found["results"]]

    def store(clients, text):
        """Tries the client's own server first, then each in turn until one has acknowledged it."""
        for client in cycle(clients):
            with suppress(httpx.TransportError):
                reply = client.post("/api/remember", json={"text": text})
                assert reply.status_code in (200, 503), reply.text
                if reply.is_success:
                    acknowledged.append((text, reply.json()["note"]["id"], client.base_url.port))
                    with suppress(httpx.TransportError):
                        assert recalled(client, text)
                    return
            if done.wait(0.1):
                return

    def work(number):
        """Never pauses, so whatever is killed is killed under load."""
        own, other = servers[number % 2], servers[1 - number % 2]
        with own.client(secrets[number]) as first, other.client(secrets[number]) as second:
            for turn in takewhile(lambda _: not done.is_set(), count()):
                store((first, second), f"Ticket {ticket(number, turn)} is about the mailer")

    def wait_until(check):
        eventually(lambda: check() or any(job.result() for job in jobs if job.done()), PATIENCE)

    def wait_for_more_writes():
        wanted = len(acknowledged) + CLIENTS // 2
        wait_until(lambda: len(acknowledged) >= wanted)

    with ExitStack() as stack:
        servers = [start(stack, home, name, REFLECT_INDEX_POSTGRES_URL=postgres.url) for name in ("a", "b")]
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        stack.callback(done.set)
        jobs = [pool.submit(work, number) for number in range(CLIENTS)]
        wait_until(lambda: len({port for *_, port in acknowledged}) == 2)
        servers[0].kill()
        wait_for_more_writes()
        wait_until(lambda: passages_in(postgres.url) > 0)  # Or the local index would have answered all along.
        postgres.kill()
        wait_for_more_writes()
        done.set()
        for job in jobs:
            job.result()

        with servers[1].client(secrets[0]) as client:
            found = client.post("/api/recall", json={"query": "mailer", "limit": 200}).json()
            assert "PostgreSQL is down, so the local index answers" in found["notices"]
            assert client.get("/healthz").json()["status"] == "degraded"
            postgres.start()
            eventually(lambda: client.get("/healthz").json()["status"] == "ok", PATIENCE)
            assert [text for text, *_ in acknowledged if not recalled(client, text)] == []
        assert "Traceback" not in servers[0].log + servers[1].log

    # From the remote alone: neither server's disk is needed.
    git(home, "clone", "-q", "default.git", "audit")
    with KnowledgeBase(home / "audit") as audit:
        kept = {(note.text, note.id) for note in audit.notes()}
        assert kept >= {(text, note_id) for text, note_id, _ in acknowledged}
        assert audit.check() == []


def test_a_write_is_not_acknowledged_while_the_remote_is_away(no_vectors, home):
    remote = home / "shop.git"
    git(home, "init", "-q", "--bare", "-b", "main", remote.name)
    secret = Tokens(home / "tokens.json").create("alice", namespace="shop")[1]
    with ExitStack() as stack:
        first, second = (stack.enter_context(start(stack, home, name).client(secret)) for name in ("a", "b"))
        assert first.get("/api/counts").json() == second.get("/api/counts").json() == {"counts": {}}
        remote.rename(home / "away")
        refused = first.post("/api/remember", json={"text": "Ports start at 8080"})
        assert (refused.status_code, str(home) in refused.text) == (503, False)
        assert first.get("/healthz").json()["status"] == "degraded"
        (home / "away").rename(remote)
        note = first.post("/api/remember", json={"text": "Ports start at 8080"}).raise_for_status().json()["note"]
        assert git(remote, "ls-tree", "-r", "--name-only", "main", "memories") == note["path"]
        assert eventually(lambda: second.post("/api/recall", json={"query": "ports"}).json()["results"], PATIENCE)
