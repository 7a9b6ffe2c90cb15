"""A purge works under any git settings, touches nothing else, and is not undone by a clone."""

import json
import re
import subprocess

import pytest

from tests.support.product import agent, everything_stored, git, repository, run, transcript, write
from tests.team.steps import UV, in_step, sign_commits

pytestmark = pytest.mark.usefixtures("no_vectors")

SECRET = "zeppelin42"


def holds_it(folder):
    return SECRET.encode() in everything_stored(folder).lower()


@pytest.mark.parametrize(
    "settings",
    [
        '[alias]\nlg = "!f() {\\n git log\\n}; f"\n[pull]\nrebase',
        "[gc]\nbigPackThreshold = 1\npruneExpire = never\nreflogExpire = never\ncruftPacks = true\npackRefs = false",
        "[core]\nautocrlf = true\nabbrev = 5\n[color]\nui = always\n[diff]\nrenames = copies\nnoprefix = true",
        "[i18n]\ncommitEncoding = ISO-8859-1\nlogOutputEncoding = UTF-16\n[log]\ndiffMerges = off\ndate = relative",
        "[core]\nsplitIndex = true\nuntrackedCache = true\nlogAllRefUpdates = false",
        "[init]\ndefaultRefFormat = reftable",
        "[init]\ndefaultObjectFormat = sha256",
    ],
)
def test_it_works_under_these_git_settings(home, settings):
    write(home / ".gitconfig", f"{settings}\n")
    root = home / ".reflect/kb"
    run("remember", f"The café's door code is {SECRET}")
    write(root / ".git/config", f"{(root / '.git/config').read_text()}[alias]\nbare\n")
    git(root, "-c", "alias.bare=x", "gc", "--quiet", check=False)
    run("remember", "Ports start at 8080")
    run("purge", "--matching", SECRET, "--yes")
    assert not holds_it(home / ".reflect")
    assert "Remember: The café's door code is PURGED" in run("log").stdout


def test_it_leaves_neither_a_remembered_conflict_nor_an_undo_step(kb):
    note = kb.remember("The door code is unknown")
    git(kb.root, "branch", "side")
    for branch in ("side", "main"):
        git(kb.root, "checkout", "-q", branch)
        write(kb.root / note.path, f"The {branch} door code is {SECRET}\n")
        git(kb.root, "commit", "-qam", "Edit")
    git(kb.root, "-c", "rerere.enabled=true", "merge", "side", check=False)
    git(kb.root, "merge", "--abort")
    kb.remember(f"The gate code is {SECRET}")
    assert holds_it(kb.root / ".git/rr-cache") and holds_it(kb.root / ".git/reflect/undo")
    run("purge", "--matching", SECRET, "--yes")
    assert not holds_it(kb.root)
    assert [step.purge for step in kb.workspace.store.undo_log.steps()] == [True]


def test_earlier_commits_other_branches_and_what_is_staged_stay_as_they_are(kb, home):
    sign_commits(kb.root, home)
    ports = kb.remember("Ports start at 8080")
    git(kb.root, "tag", "-m", "Before", "before")
    git(kb.root, "branch", "aside")
    before = git(kb.root, "rev-parse", "before", "aside")
    kb.remember(f"The door code is {SECRET}")
    git(kb.root, "tag", "-m", f"With {SECRET}", "after")
    git(kb.root, "branch", f"door-{SECRET}")
    write(kb.root / ports.path, f"Staged, with {SECRET}\n")
    git(kb.root, "add", ports.path)
    write(kb.root / ports.path, "Edited since\n")

    run("purge", "--matching", SECRET, "--yes")
    assert not holds_it(kb.root)
    assert git(kb.root, "rev-parse", "before", "aside") == before
    assert git(kb.root, "show", f":{ports.path}") == "Staged, with PURGED"
    assert git(kb.root, "status", "--porcelain") == f"MM {ports.path}"
    assert git(kb.root, "tag", "--merged", "main", "-n").split() == ["after", "With", "PURGED", "before", "Before"]
    for commit in git(kb.root, "rev-list", "aside..main").split():
        assert "BEGIN SSH SIGNATURE" in git(kb.root, "cat-file", "commit", commit)


def test_merges_odd_names_and_a_commit_of_nothing_else_keep_their_shape(kb, monkeypatch):
    monkeypatch.setattr("reflect.purge.commits.COMMITS_PER_BATCH", 2)
    git(kb.root, "switch", "-q", "--orphan", "side")
    write(kb.root / f'a "b"\n\\é {SECRET}.md', f"{SECRET}\n").chmod(0o755)
    write(kb.root / "gone.md", "The whole note goes with its only commit\n")
    git(kb.root, "add", "gone.md")
    git(kb.root, "commit", "-m", "Alone")
    git(kb.root, "add", "-A")
    git(kb.root, "commit", "-m", "Odd")
    git(kb.root, "switch", "-q", "main")
    git(kb.root, "merge", "--allow-unrelated-histories", "-m", "Both", "side")
    run("purge", "gone", "--yes")
    run("purge", "--matching", SECRET, "--yes")
    assert not holds_it(kb.root) and b"only commit" not in everything_stored(kb.root)
    assert git(kb.root, "log", "--merges", "--format=%s") == "Both"
    assert git(kb.root, "ls-tree", "side~") == ""
    assert re.fullmatch(r'100755 blob \w+\ta "b"\n\\é PURGED.md\0', git(kb.root, "ls-tree", "-z", "side"))
    assert git(kb.root, "for-each-ref", "--format=%(refname:short)").split() == ["main", "side"]
    assert git(kb.root, "fsck", "--strict") == ""


def test_a_tag_that_alone_holds_it_is_rewritten(kb):
    git(kb.root, "tag", "-m", f"With {SECRET}", "v1")
    run("purge", "--matching", SECRET, "--yes")
    assert not holds_it(kb.root) and git(kb.root, "tag", "--merged", "main") == "v1"


def test_an_old_commit_that_git_will_not_let_go_is_reported(kb):
    kb.remember(f"The door code is {SECRET}")
    git(kb.root, "gc", "--quiet")
    for pack in (kb.root / ".git/objects/pack").glob("*.pack"):
        pack.with_suffix(".keep").touch()
    assert "git still keeps the old commit" in run("purge", "--matching", SECRET, "--yes", code=1).stderr


@pytest.mark.parametrize("place", ["evidence", "pattern", "correction", "change", "writer", "date", "line"])
def test_a_text_that_stands_in_our_bookkeeping_by_chance_is_left_there(kb, home, place, monkeypatch):
    monkeypatch.chdir(shop := repository(home / "shop"))
    session = transcript(home / "s.jsonl", "Add a client", *(agent("Working.") for _ in range(4709)), UV, cwd=shop)
    kb.learn(session)
    (pattern,), (correction,) = kb.notes("pattern"), kb.notes("correction")
    run("guard", "set", pattern.id, "block")
    (ledger,) = (kb.root / "ledger").iterdir()
    derived = next(line for line in map(json.loads, ledger.read_text().splitlines()) if line["action"] == "derive")
    hashes = {"evidence": derived["evidence"][0], "correction": correction.id[-8:], "change": derived["change"]}
    hashes |= {"writer": ledger.stem, "pattern": pattern.id[-4:], "date": "2026-06-08", "line": "4711"}
    text = hashes[place] if place == "date" else hashes[place][-6:]
    files = {path: (kb.root / path).read_bytes() for path in git(kb.root, "ls-files").splitlines()}
    head = git(kb.root, "rev-parse", "HEAD")

    kb.remember(f"The door code is {text}")
    run("purge", "--matching", text, "--yes")
    assert [note.text for note in kb.notes("memory")] == ["The door code is PURGED"]
    assert [path for path, data in files.items() if not (kb.root / path).read_bytes().startswith(data)] == []
    if place not in ("date", "line"):  # A commit's message has those in its prose.
        assert head in git(kb.root, "rev-list", "HEAD")
    kb.learn(session)
    assert [(note.id, note.status) for note in kb.notes("pattern")] == [(pattern.id, "active")]
    assert "block" in run("guard", "test", "pip install httpx", code=1).output


@pytest.mark.parametrize("text", ["4711", "d41d8cd98f00b204", "1990-05-12"])
def test_a_text_of_the_persons_goes_though_it_looks_like_bookkeeping(kb, home, text):
    kb.learn(transcript(home / "s.jsonl", f"Look at this, line: {text}", text))
    kb.remember(f"It is {text}, at: {text}", tags=[text])
    run("purge", "--matching", text, "--yes")
    assert not re.search(rf"\b{text}\b".encode(), everything_stored(home / ".reflect"))


@pytest.mark.parametrize("clone", ["synced", "fresh", "plain git", "fetched"])
def test_no_clone_brings_the_text_back_and_each_keeps_its_own_work(laptops, machine, remote, clone):
    first, second = laptops
    first.run("remember", f"The door code is {SECRET}")
    in_step(first, second)
    if clone != "synced":
        second = machine("third")
    if clone == "fresh":
        second.run("init", "--from", remote)
    elif clone != "synced":
        git(remote.parent, "clone", "-q", str(remote), str(second.kb))
    second.run("remember", "Made before the purge was known")

    first.run("purge", "--matching", SECRET, "--yes")
    said = first.run("sync", code=1).stderr
    assert "history here has been rewritten" in said and not holds_it(first.kb)
    subprocess.run(re.search(r"`(git -C .*?)`", said)[1], shell=True, check=True)
    if clone == "fetched":
        git(second.kb, "fetch", "-q")
    for options in (["--dry-run"], [], []):
        said = second.run("sync", *options, code=1).stderr
        assert "history of origin/main has been rewritten" in said
    with second.active():
        subprocess.run(re.search(r"`(git -C .*?)`", said)[1], shell=True, check=True)
    in_step(second, first)
    assert first.texts() == second.texts() == ["Made before the purge was known", "The door code is PURGED"]
    assert SECRET not in git(remote, "log", "-p", "--all") and not holds_it(first.kb)


def test_old_history_that_was_merged_by_hand_is_neither_pushed_nor_pulled(laptops, remote):
    first, second = laptops
    first.run("remember", f"The door code is {SECRET}")
    in_step(first, second)
    first.run("purge", "--matching", SECRET, "--yes")
    git(first.kb, "push", "-qf")
    git(second.kb, "pull", "-q", "--no-rebase", "--no-edit")
    assert "has been rewritten" in second.run("sync", code=1).stderr
    git(second.kb, "push", "-q")
    assert "the remote still has the old one" in first.run("sync", code=1).stderr
    assert not holds_it(first.kb)


def test_a_second_purge_of_the_same_commit_is_told_from_the_first(laptops):
    first, second = laptops
    first.run("remember", f"The codes are walrus77 and {SECRET}")
    first.run("purge", "--matching", "walrus77", "--yes")
    in_step(first, second)
    first.run("purge", "--matching", SECRET, "--yes")
    assert "history here has been rewritten" in first.run("sync", code=1).stderr
    git(first.kb, "push", "-qf", "origin", "main")
    assert "history of origin/main has been rewritten" in second.run("sync", code=1).stderr


def test_a_fresh_clone_also_stops_at_a_rewrite_by_other_means(laptops, machine, remote):
    first, _ = laptops
    write(first.kb / "leak.md", f"{SECRET}\n")
    first.run("sync")
    (fresh := machine("fresh")).run("init", "--from", remote)
    write(first.kb / "leak.md", "Gone\n")
    git(first.kb, "commit", "-qa", "--amend", "-m", "Rewritten")
    git(first.kb, "push", "-qf")
    for _ in range(2):
        assert "history of origin/main has been rewritten" in fresh.run("sync", code=1).stderr
