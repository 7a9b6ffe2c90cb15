import json

import pytest

from tests.support.product import agent, everything_stored, git, repository, run, run_json, transcript, write
from tests.support.routines import COMMIT_RULES

SAID = "Never use pip in this repo, always use uv. Dave broke production with it last week."


@pytest.fixture
def shop(no_vectors, tmp_path, monkeypatch):
    monkeypatch.chdir(root := repository(tmp_path / "shop", "git@example.com:acme/shop.git"))
    return root


def learned(shop, session="session-7c1e", words=SAID, day="2026-06-08"):
    path = transcript(shop.parent / f"{session}.jsonl", "Add a client", agent("Done."), words, cwd=shop, day=day)
    run("learn", path)
    return run_json("list", "patterns")[0]["id"]


def test_a_shared_pattern_stands_alone_and_carries_nothing_private(shop, home):
    pattern = learned(shop)
    file = home / ".reflect" / "kb" / "patterns" / f"{pattern}.md"
    write(file, f"{file.read_text()}\n> Dave broke production with it last week.\n\nSee /home/dev/notes.txt\n")
    assert "not accepted yet" in run("share", pattern, code=1).stderr
    assert "Share its pattern" in run("share", run_json("list", "corrections")[0]["id"], code=1).stderr
    run("accept", pattern)
    preview = run("share", pattern, "--dry-run")
    assert "+# Never use pip" in preview.stdout and "worded as you typed it" in preview.stderr
    assert not (shop / "kb").exists()
    run("share", pattern, "--title", "Add dependencies with uv.")
    [copy] = run_json("list", "patterns", "--kb", shop / "kb")
    assert (copy["status"], copy["accepted"], copy["title"]) == ("active", True, "Add dependencies with uv")
    stored = everything_stored(shop / "kb")
    assert [word for word in (b"Dave", b"7c1e", b"/home/dev", b"c-2026", b"always use") if word in stored] == []
    assert git(shop, "status", "--porcelain") == "?? kb/"
    run("check", "--kb", shop / "kb")


def test_home_folders_go_and_paths_that_only_look_like_them_stay(shop, kb):
    kept = "src/home/index.ts https://example.com/home/help ./Users/list.py"
    homes = r"`/home/dave/a` /Users/dave/b /mnt/c/Users/dave/c C:\Users\dave\d C:/Users/dave/e /home/dave."
    homes += " /nfs/home/dave/f -I/home/dave/g ${DIR:-/home/dave}"
    write(kb.root / "patterns/paths.md", f"# Look in /home/dave/notes\n\n{kept} {homes}\n")
    copy = run_json("share", "patterns/paths")
    assert copy["text"] == f"# Look in ~/notes\n\n{kept} `~/a` ~/b ~/c ~\\d ~/e ~. ~/f -I~/g ${{DIR:-~}}"


def test_sharing_again_updates_the_copy_but_not_over_an_edit(shop):
    run("accept", pattern := learned(shop))
    copy = shop / "kb" / run_json("share", pattern)["path"]
    assert [hit["id"] for hit in run_json("recall", "pip or uv", "--kind", "pattern")["results"]] == [pattern]
    assert "Shared already" in run("share", pattern).stdout
    run("share", pattern, "--with-quotes")
    assert "> Never use pip in this repo, always use uv." in copy.read_text()
    write(copy, edited := copy.read_text() + "\nExcept in CI.\n")
    assert "--replace" in run("share", pattern, code=1).stderr and copy.read_text() == edited
    run("share", pattern, "--replace")
    assert "> Never" not in copy.read_text()


def test_a_branch_holds_the_whole_first_share_and_leaves_the_checkout_alone(shop):
    run("accept", pattern := learned(shop))
    branch = run_json("share", pattern, "--branch")["branch"]
    files = git(shop, "ls-tree", "-r", "--name-only", branch).split()
    assert {"kb/reflect.toml", f"kb/patterns/{pattern}.md"} <= set(files)
    assert (git(shop, "status", "--porcelain"), git(shop, "branch", "--show-current")) == ("", "main")


def test_a_skill_goes_to_a_team_with_its_scripts(shop, home, tmp_path):
    for day, rule in enumerate(COMMIT_RULES, start=1):
        learned(shop, f"s{day}", rule, f"2026-06-0{day}")
    [skill] = run_json("list", "skills")
    write((home / ".reflect" / "kb" / skill["path"]).with_name("setup.sh"), "uv sync\n")
    run("accept", skill["id"])
    run("init", team := tmp_path / "platform")
    run("config", "set", "team.kbs", team)
    assert run_json("share", skill["id"], "--to", "platform")["commit"]
    [copy] = run_json("list", "skills", "--kb", team)
    assert (copy["status"], copy["project"]) == ("active", "example.com/acme/shop")
    assert "<!--" not in json.dumps(copy) and (team / copy["path"]).with_name("setup.sh").read_text() == "uv sync\n"
    run("check", "--kb", team)


def test_a_lesson_of_another_project_is_refused(shop, tmp_path, monkeypatch):
    run("accept", pattern := learned(shop))
    monkeypatch.chdir(repository(tmp_path / "blog"))
    assert "is a lesson of example.com/acme/shop" in run("share", pattern, code=1).stderr
    monkeypatch.chdir(tmp_path)
    assert "nowhere to share to" in run("share", pattern, code=1).stderr
