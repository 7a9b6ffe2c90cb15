"""Secrets that are in a knowledge base already: `doctor` and `purge --secrets`."""

import json
import re
import shlex

from tests.support.product import everything_stored, git, run, run_json, write

KEY = "Zx81Qw73Er65Ty49Ui20Op11"


def commit(kb, message="By hand"):
    git(kb.root, "add", "--all")
    git(kb.root, "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-m", message)


def secret_findings():
    return [finding for finding in run_json("doctor") if finding["topic"] == "secrets"]


def test_doctor_finds_stored_secrets_and_its_command_purges_them(no_vectors, kb):
    assert [finding["severity"] for finding in secret_findings()] == ["ok"]
    named = f"m-api-key-2-{KEY.lower()}-81d0"
    write(kb.root / f"memories/{named}.md", f"---\nid: {named}\nby: agent\n---\nAPI_KEY_2={KEY}\n")
    write(kb.root / "memories/m-user-ada-pass-postgres-3f9a.md", "user: ada pass: postgres\n")
    write(kb.root / "memories/m-db.md", "Staging runs postgres 16.\n")
    write(kb.root / "memories/all.jsonl", json.dumps({"id": "j", "text": 'Log in:\nDB_PASSWORD_PROD="a\'b c9"'}) + "\n")
    write(kb.root / "memories/gone.md", "> Here is the token:\n> 9f2c4e7a1b8d3f6055aa9f2c4e7a1b8d\n")
    commit(kb, "Remember: curl -H 'Cookie: session=Qw73Er65Ty49Zx81'")
    (kb.root / "memories/gone.md").unlink()
    commit(kb)
    write(kb.root / "memories/new.md", "login with ada / Tr0ub4dor\n")
    secrets = [KEY, "pass: postgres", "pass-postgres", "b c9", "9f2c4e7a1b8d3f60", "Qw73Er65Ty49Zx81", "Tr0ub4dor"]

    printed = run("doctor").stdout
    assert [secret for secret in secrets if secret.lower() in printed.lower()] == []
    [finding] = secret_findings()
    assert finding["message"].startswith("6 secrets in 4 files and 1 commit, such as memories/all.jsonl:1")

    run(*shlex.split(re.search("`reflect (.*?)`", finding["remedy"])[1]))
    left = everything_stored(kb.root.parent).decode("utf-8", "replace") + git(kb.root, "log", "-p", "--all", "--reflog")
    assert [secret for secret in secrets if secret.lower() in left.lower()] == []
    assert sorted(note.text for note in kb.notes("memory")) == [
        "API_KEY_2=PURGED",
        'Log in:\nDB_PASSWORD_PROD="PURGED"',
        "Staging runs postgres 16.",
        "login with ada / PURGED",
        "user: ada pass: PURGED",
    ]
    assert [finding["severity"] for finding in secret_findings()] == ["ok"]


def test_purging_secrets_changes_nothing_where_there_are_none(no_vectors, kb):
    kb.remember("Never log the password to stdout.")
    head = git(kb.root, "rev-parse", "HEAD")
    assert "no secrets" in run("purge", "--secrets", "--yes").stdout
    assert git(kb.root, "rev-parse", "HEAD") == head
    run("purge", "--secrets", "--matching", "stdout", code=2)


def test_private_text_is_reported_only_once_it_is_committed(no_vectors, kb):
    write(kb.root / "memories/mine.md", "Be brief. <private>I am job hunting</private>\n")
    assert [finding["severity"] for finding in secret_findings()] == ["ok"]
    commit(kb)
    assert secret_findings()[1]["message"].startswith(
        "private text was committed in 1 commit, such as memories/mine.md"
    )
