import pytest

from tests.support.manual import commands
from tests.support.product import git, repository, run, run_json, write
from tests.team.conftest import Machine

PATTERN, DISCOVERY = "p-use-uv-not-pip-81d0", "d-3f9a81d07c"


def encrypts(arguments):
    return bool({"--encrypt", "--key"} & set(arguments))


@pytest.fixture
def remote(no_vectors, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "lessons.git")
    return tmp_path / "lessons.git"


def test_the_commands_do_what_the_page_says(remote, kb, home, tmp_path, monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path))  # So that `crew send` finds no tmux of the developer's.
    monkeypatch.chdir(repository(tmp_path / "shop"))
    write(kb.root / f"patterns/{PATTERN}.md", f"---\nid: {PATTERN}\n---\n# Use uv, not pip\n")
    git(kb.root, "remote", "add", "origin", str(remote))
    run("init", home / "team-kb")
    second = Machine(tmp_path / "second", "dev@example.com")
    expected = [
        "pushed 2 commits",
        "Cloned your knowledge base",
        "watcher.sync",
        "up to date",
        "+# Use uv, not pip",
        f"on the branch reflect/share-{PATTERN}",
        f"team-kb/patterns/{PATTERN}.md (commit",
        "team.kbs",
        "is trusted, and nothing waits",
        "is trusted, and nothing waits",
        "is no longer trusted",
        "Posted d-",
        "Two agents have found this",
        "Sent to tester",
        "> The build is green",
        "builder → tester",
    ]
    shown = [each for each in commands("teams", **{"git@example.com:me/lessons.git": remote}) if not encrypts(each)]
    for arguments, words in zip(shown, expected, strict=True):
        if DISCOVERY in arguments:
            arguments[arguments.index(DISCOVERY)] = run_json("list", "discoveries")[0]["id"]
        assert words in (second.run if "--from" in arguments else run)(*arguments).output, arguments


@pytest.mark.services
def test_the_commands_for_encryption_do_what_the_page_says(remote, home, tmp_path):
    encrypt, clone, unlock = filter(encrypts, commands("teams", URL=remote))
    write(home / "laptop.key", (home / run_json(*encrypt)["key"]).read_bytes())
    run("remember", "Walrus is the code name")
    git(home / ".reflect/kb", "remote", "add", "origin", str(remote))
    run("sync")
    second, third = (Machine(tmp_path / name, "dev@example.com") for name in ("second", "third"))
    second.run(*clone)
    git(tmp_path, "clone", "-q", str(remote), str(third.kb))
    third.run(*unlock)
    assert second.texts() == third.texts() == ["Walrus is the code name"]
