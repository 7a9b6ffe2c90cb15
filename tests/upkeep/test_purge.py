import errno
import json
import os
import shutil
import subprocess

import pytest

from reflect.errors import Unavailable
from reflect.purge.purge import Purge
from reflect.state import queue, watcher_client
from tests.support.product import (
    REFLECT,
    agent,
    eventually,
    everything_stored,
    git,
    repository,
    run,
    run_json,
    shell,
    transcript,
    write,
)

pytestmark = pytest.mark.usefixtures("no_vectors")

RULE = "From now on, never mention the Zeppelin takeover in commit messages."
OPENING = ("add a health check endpoint", agent("Added it."))


def stored(home):
    return everything_stored(home / ".reflect").lower()


def test_a_correction_goes_with_its_pattern_and_its_turn_and_is_not_learned_again(kb, home):
    session = transcript(home / "s.jsonl", *OPENING, RULE, agent("Noted."))
    (correction,) = kb.learn(session).written["corrections"]
    assert kb.recall("what may a commit not mention?").results and kb.notes("pattern")
    before = git(kb.root, "rev-parse", "HEAD")
    assert f"-> {RULE}" in run("purge", correction, "--dry-run").stdout
    assert git(kb.root, "rev-parse", "HEAD") == before and kb.get(correction)

    done = run_json("purge", correction, "--yes")
    assert done["history_rewritten"] and str(session) in done["remains"][0]
    assert b"zeppelin" not in stored(home)
    assert kb.notes("pattern") == [] and "health check" in kb.notes("episode")[0].text

    kb.learn(transcript(session, *OPENING, RULE, agent("Noted."), "now add a metrics endpoint too"))
    assert b"zeppelin" not in stored(home)
    shutil.rmtree(home / ".reflect/state")
    kb.learn(session)
    assert b"zeppelin" not in everything_stored(kb.root).lower()
    assert not any("Zeppelin" in turn["text"] for turn in kb.pending())


def test_history_is_rewritten_only_when_confirmed_which_can_be_later(kb, home):
    kb.remember("Staging runs Postgres 16")
    note = kb.remember(
        "The Zeppelin takeover closes in March, says the board, unless the regulator objects to it first"
    )
    assert "git history still holds it" in run("purge", note.id).stderr
    assert "Zeppelin" in git(kb.root, "log") and not kb.recall("board").results
    run("purge", note.id, "--yes")
    assert b"regulator" not in stored(home) and b"zeppelin takeover" not in stored(home).replace(b"-", b" ")
    assert [each.text for each in kb.notes("memory")] == ["Staging runs Postgres 16"]
    assert "there is no note" in run("purge", note.id, code=1).stderr


def test_another_note_that_says_the_same_keeps_its_words(kb):
    note = kb.remember("Releases are cut on Thursdays")
    other = kb.remember("Remember this. Releases are cut on Thursdays, after lunch.")
    assert other.id in run("purge", note.id, "--yes").stderr
    assert kb.get(other.id).text == other.text


@pytest.mark.parametrize(
    "secret",
    ["zeppelin42", 'Zeppelin "blü\\e" it\'s---7', "zeppelin 🎈 mooring mast at the old field", "zeppelin" + "xy" * 45],
)
def test_a_text_goes_in_every_form_and_the_lesson_stays(kb, home, secret):
    rule = f"Never use {secret} in the fixtures, always use a dummy value."
    kb.learn(transcript(home / "s.jsonl", rule, shell(f"grep {secret}"), agent(f"I will avoid {secret}.")))
    kb.review([{"id": turn["id"], "lasting": True} for turn in kb.pending()])
    kb.accept(*(note.id for note in kb.notes("correction")))
    assert len(kb.notes("pattern")) == 1
    kb.remember(f"{secret} opens the side door", tags=[secret])
    write(kb.root / "memories/more.jsonl", json.dumps({"text": f"See {secret}"}) + "\n")
    write(kb.root / "memories/wide.md", f"# Door\r\n\r\nIt takes {secret}.\r\n".encode("utf-16"))
    git(kb.root, "add", "-A")
    git(kb.root, "commit", "-m", f"Add {secret}")
    git(kb.root, "branch", "old")
    git(kb.root, "commit", "--amend", "-m", "Add notes")
    queue.enqueue({"kb": str(kb.root), "prompt": secret})
    assert kb.recall(secret).results

    run("purge", "--matching", "-", "--yes", stdin=secret + "\n")
    assert b"zeppelin" not in stored(home).replace(b"\0", b"")
    assert (kb.root / "memories/wide.md").read_bytes().decode("utf-16") == "# Door\r\n\r\nIt takes PURGED.\r\n"
    (pattern,) = kb.notes("pattern")
    assert (pattern.status, pattern.proof_count) == ("active", 1) and "PURGED" in pattern.text
    assert kb.check() == [] and git(kb.root, "status", "--porcelain") == ""
    assert git(kb.root, "ls-tree", "-r", "--name-only", "old") == git(kb.root, "ls-files")


def test_remotes_and_hand_edits_survive_with_a_watcher_running(kb, home):
    kb.remember("The door code is zeppelin42")
    other = kb.remember("Staging runs Postgres 15")
    git(home, "init", "-q", "--bare", "remote.git")
    git(kb.root, "remote", "add", "origin", str(home / "remote.git"))
    git(kb.root, "push", "-qu", "origin", "main")
    edited = write(kb.root / other.path, (kb.root / other.path).read_text().replace("Postgres 15", "Postgres 16"))
    with subprocess.Popen([REFLECT, "watch"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as watcher:
        try:
            eventually(lambda: watcher_client.listening(str(kb.root)))
            assert "zeppelin42" in run("recall", "door code").stdout
            assert "the remote origin" in run("purge", "--matching", "zeppelin42", "--yes").stderr
            assert "The door code is PURGED" in run("recall", "door code").stdout
            assert b"zeppelin" not in stored(home)
        finally:
            watcher.terminate()
    assert "Postgres 16" in edited.read_text() and git(kb.root, "status", "--porcelain") == f" M {other.path}"
    assert git(kb.root, "remote") == "origin"


def test_what_was_never_committed_is_not_committed_by_the_purge(kb, home):
    draft = write(kb.root / "memories/draft.md", "The door code is zeppelin42\n")
    assert run_json("purge", "--matching", "zeppelin42")["commits"] == 0
    assert draft.read_text() == "The door code is PURGED\n" and b"zeppelin" not in stored(home)


def test_undo_does_not_bring_back_what_was_purged(kb):
    write(kb.root / "memories/door.md", "The door code is zeppelin42\n")
    git(kb.root, "add", "-A")
    git(kb.root, "commit", "-m", "Add a note")
    run("purge", "--matching", "zeppelin42")
    assert "nothing to undo" in run("undo", code=1).stderr


def test_a_folder_that_cannot_be_read_stops_the_purge(kb, monkeypatch):
    kb.remember("The door code is zeppelin42")
    purge, real = Purge(kb.workspace, None, "zeppelin42"), os.scandir

    def scandir(folder):
        if str(folder).endswith("memories"):
            raise PermissionError(errno.EACCES, "Permission denied", folder)
        return real(folder)

    with monkeypatch.context() as locked_out, pytest.raises(Unavailable, match="memories: Permission denied"):
        locked_out.setattr(os, "scandir", scandir)
        purge.from_files()


def test_a_code_repository_is_never_rewritten(home):
    shop = repository(home / "shop")
    run("init", shop / "kb")
    run("--kb", shop / "kb", "remember", "The door code is zeppelin42")
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "Add notes")
    head = git(shop, "rev-parse", "HEAD")
    assert "no repository of its own" in run("--kb", shop / "kb", "purge", "--matching", "zeppelin42", "--yes").stderr
    assert git(shop, "rev-parse", "HEAD") == head and b"zeppelin" not in everything_stored(shop / "kb")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ab", "fewer than"),
        ("Ports", "`supports`"),
        ("2026", "dates"),
        ("format", "`format`"),
        ("verdict", "`verdict`"),
    ],
)
def test_a_text_that_would_wreck_the_files_is_refused(kb, text, cause):
    assert cause in run("purge", "--matching", text, code=1).stderr


def test_a_pattern_with_other_evidence_stays_under_that_wording(kb, home):
    (correction,) = kb.learn(transcript(home / "s.jsonl", RULE, agent("Noted."))).written["corrections"]
    (pattern,) = kb.notes("pattern")
    write(kb.root / "corrections/deals.md", f"---\nsupports: [{pattern.id}]\n---\n# Keep deals out of commits\n")
    run("purge", correction, "--yes")
    (pattern,) = kb.notes("pattern")
    assert (pattern.title, pattern.usable, pattern.proof_count) == ("Keep deals out of commits", True, 1)
    assert b"zeppelin" not in stored(home)


def test_a_purged_chunk_is_not_ingested_again(kb, home):
    guide = write(home / "docs/guide.md", "# Guide\n\nRead this.\n\n## Deal\n\nWe are buying Zeppelin Ltd.\n")
    kb.ingest([guide])
    run("purge", kb.recall("who are we buying?").results[0].id, "--yes")
    kb.ingest([write(guide, guide.read_text().replace("Read this", "Read this first"))])
    assert b"zeppelin" not in stored(home) and kb.recall("read first").results


def test_a_purged_text_does_not_return_when_its_transcript_is_read_again(kb, home, tmp_path):
    file = transcript(tmp_path / "one.jsonl", "Hello there", "Never deploy with Xylo-plum-99 again")
    kb.learn(file)
    run("purge", "--matching", "Xylo-plum-99", "--yes")
    kb.learn(transcript(tmp_path / "copy.jsonl", "Hi", "Never deploy with xylo-plum-99 again", "Bye", day="2026-07-01"))
    assert b"xylo-plum" not in everything_stored(home).lower()
    assert len(kb.notes("episodes")) == 2
