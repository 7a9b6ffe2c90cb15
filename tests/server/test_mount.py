"""A server mounted like a team's knowledge base, while it is up and while it is down."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import uvicorn
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from reflect import KnowledgeBase
from reflect.errors import Unavailable
from reflect.server.app import create_app
from reflect.server.running import listen
from reflect.server.tokens import Tokens
from reflect.team.mounts.mirror import LocalCopy
from reflect.team.mounts.mounts import Mounts
from reflect.team.mounts.outbox import Outbox
from tests.support.postgres import reserved_port
from tests.support.product import eventually, everything_stored, run, run_json, spawn, write


class Remote:
    def __init__(self, kb, tokens, port):
        self.kb, self.port = kb, port
        self.url, self.app = f"http://127.0.0.1:{self.port}", create_app(kb, tokens=tokens)

    @contextmanager
    def up(self, **options):
        server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, ws="none", **options))
        thread = threading.Thread(target=server.run, args=[[listen("127.0.0.1", self.port)[0]]])
        thread.start()
        try:
            eventually(lambda: server.started)
            yield
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def remote(no_vectors, kb, home, monkeypatch):
    monkeypatch.setattr("reflect.team.mounts.mounts.FRESH_SECONDS", float("inf"))  # However slowly the test runs.
    tokens = Tokens(home / "tokens.json")
    with KnowledgeBase(home / "served") as served, reserved_port() as port:
        served.remember_many(
            [{"text": "Staging runs Postgres 16"}, {"text": "Staging zqprivate", "context": "agent:a"}]
        )
        write(served.root / "patterns/uv.md", "---\nguard: {command: pip install, action: block}\n---\n# Use uv\n")
        remote, secret = Remote(served, tokens, port), tokens.create("alice")[1]
        with remote.up():
            assert "unknown or revoked" in run("mount", "add", remote.url, stdin="wrong", code=1).stderr
            run("mount", "add", f"{remote.url}/", stdin=f"\ufeff{secret}\r\n")
        yield remote


def recalled(query):
    return [hit["text"] for hit in run_json("recall", query)["results"]]


def test_its_notes_and_guards_answer_once_trusted_and_while_it_is_down(remote, home):
    assert recalled("staging") == []
    run("trust", remote.url, "--yes")
    assert recalled("staging") == ["Staging runs Postgres 16"]
    assert b"zqprivate" not in everything_stored(LocalCopy(remote.url).root)
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(home), "tool_name": "Bash"}
    call["tool_input"] = {"command": "pip install x"}
    answer = spawn("hook", "claude-code", stdin=json.dumps(call), env={"REFLECT_HOOK_SECONDS": "120"})
    assert json.loads(answer.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_refresh_fetches_only_what_changed_and_says_when_the_server_is_down(remote, monkeypatch):
    run("trust", remote.url, "--yes")
    with KnowledgeBase() as kb:
        with remote.up():
            assert Mounts(kb.workspace).sync()[0].changed == 0
            remote.kb.remember("The mailer retries twice")
            (remote.kb.root / "patterns/uv.md").unlink()
            assert (Mounts(kb.workspace).refresh(), recalled("mailer")) == ([], [])
            assert Mounts(kb.workspace).sync()[0].changed == 2
        monkeypatch.setattr("reflect.team.mounts.mounts.FRESH_SECONDS", 0)
        assert "answered from the local copy" in Mounts(kb.workspace).refresh()[0]
    assert (recalled("mailer"), recalled("uv")) == (["The mailer retries twice"], [])


def test_writes_wait_in_the_outbox_and_arrive_once(remote, home):
    run("trust", remote.url, "--yes")
    old = remote.kb.recall("Postgres").results[0].id
    assert run_json("mount", "remember", "The mailer logs in with password=hunter2-Xq93kd81")["queued"]
    run("mount", "correct", old, "Staging runs Postgres 17")
    run("mount", "forget", "m-nothing")
    assert (recalled("staging"), len(recalled("mailer"))) == (["Staging runs Postgres 17"], 1)
    assert b"hunter2" not in everything_stored(home)
    assert "holds 3 writes" in run("mount", "remove", remote.url, code=1).stderr
    waiting = Outbox(remote.url).writes()
    with remote.up():
        assert "there is no note 'm-nothing'" in run("mount", "sync", code=1).stderr
        commits = remote.kb.log()
        for queued in waiting[:2]:  # As if the acknowledgements had been lost.
            Outbox(remote.url).put(queued)
        assert run_json("mount", "sync", code=1)[0]["sent"] == 2
        assert "can write to" in run("mount", "remember", "x", "--context", "agent:a", code=1).stderr
    assert (remote.kb.log(), [commit.author for commit in commits[:2]]) == (commits, ["alice", "alice"])
    assert (recalled("staging"), len(recalled("mailer"))) == (["Staging runs Postgres 17"], 1)
    assert [each["operation"] for each in run_json("mount", "list")[0]["outbox"]] == ["forget"]
    run("mount", "remove", remote.url, "--discard")
    assert (recalled("staging"), list((home / ".reflect/state/servers").iterdir())) == ([], [])


def test_sync_says_when_the_server_has_refused_a_write_that_waited(remote):
    run("mount", "forget", "m-nothing")
    with remote.up():
        assert "there is no note 'm-nothing'" in run("sync").stderr


@pytest.mark.parametrize("scheme", ["https", "HTTPS"])
def test_a_token_is_not_sent_to_a_server_whose_certificate_is_unknown(no_vectors, kb, home, scheme):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=127.0.0.1")
    valid = [datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2120)]
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    pem = certificate.sign(key, SHA256()).public_bytes(Encoding.PEM)
    file = write(home / "tls.pem", pem + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    with reserved_port() as port, Remote(kb, None, port).up(ssl_certfile=file):
        refused = run("mount", "add", f"{scheme}://127.0.0.1:{port}", stdin="secret", code=1)
    assert "CERTIFICATE_VERIFY_FAILED" in refused.stderr


@pytest.mark.parametrize("path", ["../out.md", "/tmp/out.md", "memories/../../out.md", "reflect.toml", ".git/a.md"])
def test_a_server_cannot_name_a_file_that_is_no_note_of_the_mirror(path):
    class Wrong:
        url = "http://127.0.0.1:1"

        def get(self, *_):
            return {"versions": {path: "1"}}, ""

    with pytest.raises(Unavailable, match="no path of a note"):
        LocalCopy(Wrong.url).refresh(Wrong())
