"""The person's git settings keep none of our files out of git unseen, and lose no commit."""

import subprocess

import pytest

from tests.support.product import git, repository, run, write
from tests.team.steps import UV, in_step, sign_commits

pytestmark = pytest.mark.usefixtures("no_vectors")


@pytest.mark.parametrize("rule", ["*.jsonl", "*.md", "patterns/\nledger/", "*uv*", ".*\n*.toml", "*"])
def test_the_global_ignore_list_keeps_none_of_our_files_out(machine, remote, rule):
    first, second = machine("first"), machine("second")
    write(first.home / ".config/git/ignore", f"{rule}\n")
    first.run("init", "--from", remote)
    first.learn(UV, "one")
    first.run("remember", "Staging runs Postgres 16")
    assert first.run("sync").stderr == ""
    second.run("init", "--from", remote)
    assert git(first.kb, "ls-files", "--others") == ""
    assert (len(second.patterns()), second.texts()) == (1, ["Staging runs Postgres 16"])


def test_our_files_that_were_ignored_before_travel_with_the_next_sync(laptops):
    first, second = laptops
    write(first.home / ".config/git/ignore", "*.jsonl\n")
    write(first.kb / "discoveries/builder.jsonl", '{"id": "d-1", "text": "Tests need TZ=UTC"}\n')
    in_step(first, second)
    assert second.texts("discoveries") == ["Tests need TZ=UTC"]


@pytest.mark.parametrize("rules", [".config/git/ignore", ".reflect/kb/.git/info/exclude"])
def test_a_note_that_a_rule_from_outside_keeps_out_stays_out_and_is_named(laptops, remote, rules):
    first, _ = laptops
    write(first.home / rules, "*.local.md\n*.bak\n")
    write(first.kb / "memories/.gitignore", "meant.md\n")
    for name in ("mine.local.md", "meant.md", "old.bak"):
        write(first.kb / "memories" / name, "Only here\n")
    for said in (first.run("sync").stderr, first.run("doctor").stdout):
        assert f"{first.home / rules} makes git ignore 1 file" in said and "memories/mine.local.md" in said
    assert "Only here" not in git(remote, "log", "-p")


def test_doctor_names_what_a_code_repository_ignores_of_its_knowledge_base(home):
    write(repository(home / "code") / ".gitignore", "*.jsonl\n")
    run("init", home / "code/kb")
    run("remember", "One", "--kb", home / "code/kb")
    assert f"{home}/code/.gitignore makes git ignore 1 file" in run("doctor", "--kb", home / "code/kb").stdout


@pytest.mark.parametrize(
    "settings",
    [
        "[core]\nautocrlf = true\nsafecrlf = true",
        "[core]\nignoreStat = true",
        "[status]\nshowUntrackedFiles = no\n[color]\nui = always\n[diff]\nrelative = true\nnoprefix = true",
        "[fetch]\npruneTags = true\n[merge]\nff = only\n[log]\ndiffMerges = off",
    ],
)
def test_every_change_arrives_under_these_settings(laptops, settings):
    first, second = laptops
    for each in laptops:
        write(each.home / ".gitconfig", f"{(each.home / '.gitconfig').read_text()}{settings}\n")
    git(first.kb, "tag", "mine")
    note = first.json("remember", "Ports start at 8080")
    second.run("remember", "Logs are kept for a week")
    write(first.kb / note["path"], "Ports start at 9090\n")
    for each in (first, second, first):
        assert each.run("sync").stderr == ""
    assert first.texts() == second.texts() == ["Logs are kept for a week", "Ports start at 9090"]
    assert git(first.kb, "tag") == "mine"


def test_merges_joins_and_branches_are_signed_and_so_is_a_commit_whose_hook_failed(laptops, remote):
    first, second = laptops
    start = git(remote, "rev-parse", "main")
    for number, each in enumerate(laptops):
        sign_commits(each.kb, each.home)
        write(each.kb / ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
        each.learn(UV, f"s{number}", day=f"2026-06-0{number + 1}")
    in_step(first, second)
    first.run("learn", first.said("Never commit to main.", "later"), "--branch", "review")
    subjects = git(first.kb, "log", "--format=%s", "review")
    assert "Merge origin/main" in subjects and "Join what" in subjects
    for commit in git(first.kb, "rev-list", f"{start}..review").split():
        assert "BEGIN SSH SIGNATURE" in git(first.kb, "cat-file", "commit", commit)


def test_a_merge_that_cannot_be_signed_is_still_made(laptops):
    first, second = laptops
    for each in laptops:
        each.run("remember", f"From the {each.home.name} machine")
    first.run("sync")
    git(second.kb, "config", "commit.gpgsign", "true")
    git(second.kb, "config", "gpg.program", "false")
    assert "committed unsigned" in second.run("sync").stderr
    assert len(second.texts()) == 2


@pytest.mark.parametrize("refs", ["files", "reftable"])
def test_no_commit_is_made_where_it_would_be_lost(home, refs):
    root = home / "notes"
    if refs == "reftable" and subprocess.run(["git", "init", "-qb", "main", "--ref-format=reftable", root]).returncode:
        pytest.skip("reftable needs git 2.45")
    run("init", root)
    run("remember", "One", "--kb", root)
    git(root, "checkout", "-q", "--detach")
    assert "on no branch" in run("remember", "Two", "--kb", root).stderr
    git(root, "checkout", "-q", "main")
    run("remember", "Three", "--kb", root)
    assert git(root, "log", "-3", "--format=%s").split()[1::2] == ["Three", "Two", "One"]
    git(root, "revert", "--no-commit", "HEAD")
    assert "middle of a revert" in run("remember", "Four", "--kb", root).stderr
