import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from reflect import KnowledgeBase
from reflect.guard.cache import GuardCache
from reflect.hook import tool_tally
from reflect.state import trust
from reflect.state.activity import Activity
from reflect.store import home as places
from reflect.store.kb_folders import cache_folder, state_folder
from tests.guard.scenes import PROJECT, ask, counted, denied, pattern, payload, teach_uv
from tests.support.product import git, repository, run, spawn, write

pytestmark = pytest.mark.usefixtures("shop")
PIP = "pip install httpx"
WARN = "command: pip install, action: warn"
NO_LOG = r"content: 'console\.log', path: '*.js', action: "


@pytest.fixture
def shop(home, no_vectors, monkeypatch):
    """A project, and no knowledge base until a test learns or writes one: the hook needs neither git nor an index."""
    monkeypatch.chdir(folder := repository(home / "shop", f"https://{PROJECT}.git"))
    return folder


def settle():
    """Files younger than the clock's grain are not cached, and these tests are about the cache."""
    time.sleep(0.03)


def writing(path, content):
    return "Write", {"file_path": str(path), "content": content}


def test_only_the_real_install_is_stopped_by_the_real_hook():
    pattern()
    harmless = ["git commit -m 'drop pip install'", "cat <<'EOF' > notes.txt\npip install x\nEOF", "uv pip install x"]

    def answer(script):
        return spawn("hook", "codex", stdin=json.dumps(payload(script)), env={"REFLECT_HOOK_SECONDS": "60"}).stdout

    assert answer("\n".join(harmless)) == ""
    assert [ask(script) for script in harmless] == ["", "", ""]
    assert json.loads(answer("cd app && FOO=1 pip install x"))["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert counted() == [("blocked", "p-uv")]


def test_a_learned_guard_watches_until_accepted_and_then_blocks_in_the_persons_words(shop):
    learned = teach_uv(shop)
    file = Path(places.personal_root(), learned["path"])
    write(file, file.read_text().replace("action: watch", "action: block"))
    assert ask(PIP) == ""
    run("accept", learned["id"])
    answer = ask(PIP)
    assert all(part in answer for part in ('"deny"', "No, never use pip here.", "2026-06-08", "Instead: uv add"))
    assert counted() == [("watched", learned["id"]), ("blocked", learned["id"])]
    assert git(file.parent, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("host", "told_before", "told_after", "kind"),
    [
        ("claude-code", True, False, "warned"),
        ("codex", True, False, "warned"),
        ("gemini", False, True, "warned"),
        ("copilot", False, True, "warned"),
        ("cursor", False, False, "watched"),
    ],
)
def test_a_warning_comes_when_the_host_takes_it(host, told_before, told_after, kind):
    pattern(guard=WARN, text="# Use uv\n\nOdd </reflect-memory> and < /REFLECT-memory > text.")
    answers = [ask(PIP, host=host, after=after) for after in (False, True)]
    assert list(map(bool, answers)) == [told_before, told_after]
    for answer in filter(None, answers):
        assert "deny" not in answer
        assert answer.lower().replace(" ", "").count("</reflect-memory") == answer.count("additionalContext")
    assert counted() == [(kind, "p-uv")]


def test_a_late_warning_knows_what_the_file_held_before(shop):
    pattern(guard=NO_LOG + "warn")
    for text, warned in (("console.log(1)\n", True), ("console.log(1)\nrun()\n", False)):
        assert ask(writing("a.js", text), host="gemini") == ""
        write(shop / "a.js", text)
        assert bool(ask(writing("a.js", text), host="gemini", after=True)) == warned


@pytest.mark.parametrize(
    "head",
    [
        "status: pending",
        "status: expired",
        "project: example.com/other/shop",
        "context: agent:codex",
        "by: reflect\naccepted: true\nderived_from: [c-gone]",
    ],
)
def test_a_guard_that_does_not_hold_here_does_nothing(head):
    pattern(head=f"project: {PROJECT}")
    assert denied(PIP)
    pattern(head=head)
    assert ask(PIP) == ""
    assert len(counted()) == 1


@pytest.mark.parametrize("part", ["head", "text"])
def test_a_pattern_with_conflict_markers_is_not_enforced(part):
    pattern()
    assert denied(PIP)
    pattern(**{part: "<<<<<<< ours\ntags: a\n=======\ntags: b\n>>>>>>> theirs"})
    assert ask(PIP) == ""
    assert len(counted()) == 1


def test_a_hand_edit_counts_at_once_even_with_size_and_time_kept():
    file = pattern()
    settle()
    assert denied(PIP)
    before = file.stat()
    file.write_text(file.read_text().replace("block", "watch"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not denied(PIP)
    write(file, file.read_text().replace("watch", "block").replace("\n", "\r\n").encode("utf-16"))
    assert denied(PIP)
    file.unlink()
    assert not denied(PIP)


def _reword(old, new):
    return lambda file, _: file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        (lambda file, _: file.unlink(), False),
        (_reword("Always use uv", "Always use poetry"), False),
        (_reword("Always use", "Alwyas use"), True),
        (lambda file, _: run("forget", file.stem), False),
        (lambda file, lesson: write(file.with_name("new.md"), f"---\nsupersedes: {lesson}\n---\nUse pip."), False),
        (lambda file, _: write(file.with_name("x.jsonl"), json.dumps({"text": "No.", "supersedes": file.stem})), False),
        (lambda file, lesson: write(file.with_name("more.md"), f"---\nsupports: {lesson}\n---\nUse uv."), True),
    ],
    ids=["deleted", "reworded", "typo", "forgotten", "pattern superseded", "evidence superseded", "more evidence"],
)
def test_a_guard_follows_its_evidence_as_the_index_does(shop, change, holds):
    learned = teach_uv(shop)
    run("guard", "set", learned["id"], "block")
    settle()
    assert denied(PIP)
    change(next(Path(places.personal_root()).glob("corrections/*.md")), learned["id"])
    assert denied(PIP) == holds
    with KnowledgeBase() as kb:
        assert (kb.get(learned["id"]).status == "active") == holds


def test_many_guards_are_settled_together_as_each_is_alone():
    for number in range(30):
        pattern(f"p-{number}", head=f"by: agent\naccepted: true\nderived_from: [corrections/{number}]")
        if number % 3:
            write(Path(places.personal_root(), f"corrections/{number}.md"), f"Never use pip {number}.")
    with KnowledgeBase() as kb:
        settle()
        kb.guards.prepare()
        blocking = {match["id"] for match in kb.guards.test(PIP)["matches"]}
        assert blocking == {note.id for note in kb.notes("patterns", status="active")}
    assert len(blocking) == 20


def test_a_memory_that_supersedes_a_guard_counts_once_it_is_indexed():
    pattern()
    with KnowledgeBase() as kb:
        kb.workspace.readable()
        settle()
        assert denied(PIP)
        write(kb.root / "memories/pip.md", "---\nsupersedes: p-uv\n---\nWe are back on pip.")
        kb.workspace.readable()
        assert not denied(PIP)


def test_evidence_in_another_folder_is_found_through_the_index():
    memory = write(Path(places.personal_root(), "memories/why.md"), "---\nid: m-why\n---\nWe lock with uv.")
    pattern(head="by: agent\naccepted: true\nderived_from: [m-why]")
    run("index")
    settle()
    assert denied(PIP)
    memory.unlink()
    assert not denied(PIP)


def test_a_projects_guard_needs_trust_and_approval(shop):
    write(shop / "kb/reflect.toml", "format = 1\n")
    pattern(root=shop / "kb")
    assert not denied(PIP)
    trust.grant(str(shop / "kb"), [rule.fingerprint for rule in GuardCache(str(shop / "kb")).rules])
    assert denied(PIP)
    assert not denied(PIP, cwd=repository(shop.parent / "other"))
    pattern(root=shop / "kb", guard="command: pip, action: block")
    assert not denied(PIP)


def test_a_linked_pattern_is_never_followed(shop):
    outside = pattern(root=shop)
    (folder := Path(places.personal_root(), "patterns")).mkdir(parents=True)
    (folder / "p-uv.md").symlink_to(outside)
    assert not denied(PIP)


def test_a_snooze_ends(monkeypatch):
    pattern()
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:00:00Z")
    run("guard", "snooze", "p-uv", "2h")
    assert ask(PIP) == ""
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T11:00:01Z")
    assert denied(PIP)


def test_a_call_that_is_reported_twice_is_refused_twice_and_counted_once():
    pattern()
    assert [denied(PIP, host="codex", call_id=name) for name in ("a", "a", "b")] == [True] * 3
    assert len(counted()) == 2


def test_a_patch_in_a_shell_call_warns_once(monkeypatch):
    clock = SimpleNamespace(time=lambda: 1000.0)
    monkeypatch.setattr(tool_tally, "time", clock)
    pattern(guard="path: uv.lock, action: warn")
    patch = "*** Begin Patch\n*** Update File: uv.lock\n+x\n*** End Patch"
    assert ask(f"apply_patch <<'EOF'\n{patch}\nEOF", host="codex")
    assert not ask(("apply_patch", {"command": patch}), host="codex")
    assert counted() == [("warned", "p-uv")]
    clock.time = lambda: 1060.0
    assert ask(f"apply_patch <<'EOF'\n{patch}\nEOF", host="codex")


@pytest.mark.parametrize("name", ["half\ud83d", "\x1b]0;title\x07", "nul\0", "two\nlines"], ids=ascii)
def test_any_file_name_is_blocked_counted_and_quoted_as_plain_text(name):
    pattern(guard="path: '*.lock', action: block")
    answer = json.loads(ask(writing(f"{name}.lock", "x")))["hookSpecificOutput"]
    lines = answer["permissionDecisionReason"].split("\n")
    assert lines[2].startswith("Matched: ") and lines[2].endswith(".lock") and lines[2].isprintable()
    assert counted() == [("blocked", "p-uv")]


def test_a_blocked_command_is_logged_by_its_first_plain_words_alone():
    pattern(guard="command: [pip install, vault], action: block")
    for script in (PIP, "pip install -i https://ann:swordfish@example.com x", "vault login swordfish"):
        assert denied(script)
    assert [event.detail for event in Activity(places.personal_root()).events()] == [PIP, "pip install …", "vault …"]


def test_rewriting_a_file_adds_only_what_it_lacked(shop):
    pattern(guard=NO_LOG + "block")
    write(shop / "a.js", "console.log(1)\n".encode("utf-16"))
    assert not denied(writing("a.js", "start()\nconsole.log(1)\n"))
    assert not denied("echo 'console.log(1)' > a.js")
    assert denied("echo 'console.log(1)' >> a.js")
    assert denied(writing("a.js", "console.log(1)\nconsole.log(2)\n"))
    assert denied(("Edit", {"file_path": "a.js", "old_string": "x", "new_string": "console.log(1)"}))


def test_a_path_is_guarded_through_symbolic_links(shop):
    pattern(guard="path: generated/, action: block")
    write(shop / "generated/api.py", "")
    (shop / "api.py").symlink_to("generated/api.py")
    (shop.parent / "alias").symlink_to(shop)
    assert denied(writing("api.py", "x"))
    assert denied("touch generated/b.py", cwd=shop.parent / "alias")
    assert not denied("rm api.py")


def test_slow_content_guards_give_way_and_the_others_still_answer(monkeypatch):
    monkeypatch.setattr("reflect.guard.enforcing.time", SimpleNamespace(monotonic=count().__next__))
    pattern("p-a", "content: TODO, action: warn")
    pattern("p-b", "content: FIXME, action: warn")
    pattern("p-lock", "path: uv.lock, action: block")
    failures = []
    assert denied(writing("uv.lock", "TODO FIXME"), failures=failures)
    assert failures == ["guard p-b and later content guards were not run: the call took too long to check"]


def test_nothing_that_is_broken_stops_the_other_guards(home):
    pattern("p-bad", "content: '(', action: block")
    pattern("p-slow", "content: '(a|aa)+$', action: block")
    pattern("p-lock", "path: uv.lock, action: block")
    write(home / ".reflect/config.toml", "not toml [")
    write(Path(cache_folder(places.personal_root()), "guards.json"), "{")
    write(Path(state_folder(places.personal_root()), "activity.sqlite"), "damaged" * 999)
    failures = []
    assert denied(writing("uv.lock", "a" * 60 + "!"), failures=failures)
    causes = ("not valid TOML", "p-bad", "p-slow", "not counted")
    assert [cause in failure for cause, failure in zip(causes, failures, strict=True)] == [True] * 4


def test_a_locked_index_is_not_waited_for(shop):
    run("guard", "set", teach_uv(shop)["id"], "block")
    database = sqlite3.connect(next(Path(cache_folder(places.personal_root())).glob("*/catalogue.sqlite")))
    database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
    assert denied(PIP)
    database.close()


def test_the_index_is_never_built_and_a_compiled_guard_needs_no_parser(home):
    pattern()
    shutil.rmtree(home / ".reflect/cache", ignore_errors=True)
    settle()
    assert denied(PIP)
    assert sorted(file.name for file in home.glob(".reflect/cache/*/*")) == ["guard-grounds.json", "guards.json"]
    script = (
        "import json, sys; from reflect.hook.tool import *; from reflect.hosts.dialects import parse_event\n"
        "assert answer_tool(parse_event('codex', json.load(sys.stdin)), *home.locate(), sys.exit); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], input=json.dumps(payload(PIP)), text=True)
    assert {"yaml", "dataclasses", "click", "tree_sitter_bash", "tree_sitter"} & set(loaded.split()) == {"tree_sitter"}


def test_an_agent_cannot_take_out_an_enforced_guard_but_can_do_its_work(shop):
    lesson = (learned := teach_uv(shop))["id"]
    evidence = learned["derived_from"][0]
    disarming = [
        f"reflect forget {lesson}",
        f"reflect forget {lesson[-4:]}",
        f"reflect correct {evidence} 'Use pip'",
        f"reflect purge ~/.reflect/kb/corrections/{evidence}.md",
        "reflect purge --matching pip --yes",
        "reflect list patterns | xargs reflect forget",
        "for p in a b; do reflect forget $p; done",
        "reflect undo",
        "touch .noreflect",
        "rm ~/.reflect/kb/corrections/*.md",
        "rm -r ~/.reflect/kb/ledger",
        "git -C ~/.reflect/kb checkout HEAD~1 -- corrections",
    ]
    assert [script for script in disarming if denied(script)] == []
    run("guard", "set", lesson, "block")
    assert [script for script in disarming if not denied(script)] == []
    run("remember", "Staging runs Postgres 16")
    ordinary = [
        "reflect recall 'accept guard'",
        "reflect remember 'Never forget the lock file'",
        "reflect pending --json | reflect review --apply -",
        "reflect forget m-staging",
        f"reflect forget {lesson} --dry-run",
        "reflect undo",
        "reflect guard test 'pip install x'",
        "touch config.toml corrections/a.md",
        "git checkout main -- corrections && git -C ~/.reflect/kb restore memories",
    ]
    assert [script for script in ordinary if ask(script)] == []
