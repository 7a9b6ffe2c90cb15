"""Requests generated from the OpenAPI document, valid and not, against a real server."""

import subprocess
import sys
from pathlib import Path

import pytest

from reflect.server.tokens import Tokens
from tests.server.running import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.services
def test_schemathesis_finds_no_server_error(no_vectors, kb, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:00:00Z")
    note = kb.remember("Staging runs Postgres 16")
    Path("schemathesis.toml").write_text(
        f'[[operations]]\ninclude-path = "/api/why/{{id}}"\nparameters.id = "{note.id}"\n'
    )
    token = Tokens().create("alice")[1]
    with Server("--rate", 0) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {token}", "--checks", CHECKS, "--phases", "coverage,fuzzing"]
        command += ["--max-examples", "15", "--seed", "1", "--request-timeout", "120", "--suppress-health-check", "all"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=1500)
        assert done.returncode == 0, done.stdout[-8000:] + server.log[-4000:]
        assert "Traceback" not in server.log
    print(done.stdout[-1500:])
    assert "alice" in {commit.author for commit in kb.log()}  # Some of its writes went through.
