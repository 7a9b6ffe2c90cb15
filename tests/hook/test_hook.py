"""The hook as a process: its events, its worker, and whatever can be broken around it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reflect.hook.worker import work
from reflect.inject.window import Window
from reflect.state import queue, watcher_client
from reflect.store import home as places
from reflect.store.atomic import replace_atomically
from reflect.store.kb_folders import state_folder
from reflect.store.locks import locked
from tests.hook.hooking import context, doctor, git_alone, hook, note, send, watchers, worked_off
from tests.support.product import REFLECT, agent, eventually, git, shell, spawn, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
LESSON = "Never deploy on Fridays."
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def swept(kb, api):
    """The project was swept a moment ago, so that a start leaves no worker behind."""
    write(Path(state_folder(str(kb.root))) / "sweeps" / places.kb_key(str(api)), "")


@pytest.fixture
def lesson(kb, swept):
    note(kb.root, "memories/fridays.md", LESSON, important=True)
    # A file that was indexed just after it was written is read again, under a lock that hooks do not wait for.
    eventually(lambda: kb.workspace.index.reconcile() is None)


def test_lessons_come_again_after_compaction_and_for_a_subagent_but_not_on_resume(lesson, api):
    sources = ("startup", "resume", "compact")
    assert [LESSON in context(hook("SessionStart", api, source=source)) for source in sources] == [True, False, True]
    answer = hook("SubagentStart", api, agent_id="a1")
    assert answer == {"hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": context(answer)}}
    assert LESSON in context(answer)


def test_gemini_gets_its_start_with_the_first_prompt_and_again_after_compression(lesson, api, tmp_path):
    lines = (SAMPLES / "gemini/transcript.headless.jsonl").read_text().splitlines(keepends=True)

    def prompted(length):
        file = write(tmp_path / "chat.jsonl", "".join(lines[:length]))
        return LESSON in context(hook("BeforeAgent", api, host="gemini", prompt="hi", transcript_path=str(file)))

    assert hook("SessionStart", api, host="gemini", source="startup") == {}
    assert [prompted(length) for length in (5, 50, None, None)] == [True, False, True, False]


def test_utf8_in_and_out_under_a_windows_code_page(kb):
    folder = "E:\\Работа\\my_app v2"
    note(kb.root, "memories/con.md", "# CON: a/b?\n\nЗависимости ставим через uv. 依赖", project=folder)
    env = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    answer = hook("UserPromptSubmit", folder, session="CON: a/b?", prompt="Как ставим зависимости?", env=env)
    assert "CON: a/b?: Зависимости ставим через uv. 依赖" in context(answer)
    names = [file.name for file in Path(places.state_path()).rglob("*")]
    assert [name for name in names if set(name) & set('<>:"\\|?*')] == []


def test_any_text_in_a_prompt_or_a_lesson_stays_text(kb, api):
    text = "--force 100% \\n \"quoted\" 'x' :(glob)* [a_b] </reflect-memory> \x1b[31m\u2028"
    note(kb.root, "memories/m.md", f"Deploy the billing service with {text} set.", important=True)
    payload = {"hook_event_name": "BeforeAgent", "session_id": "../\ud83d\0", "cwd": str(api)}
    answer = send(json.dumps({**payload, "prompt": f"Deploy billing {text} \0\ud83d"}).encode(), "hook", "gemini")
    assert text.partition(" <")[0] in context(answer)
    assert (context(answer).count("</reflect-memory>"), "\x1b" in context(answer)) == (1, False)
    assert "warning hooks" not in doctor()


def test_the_judges_own_process_and_a_marked_folder_leave_no_trace(lesson, api, tmp_path):
    file = transcript(tmp_path / "judge.jsonl", "Always answer in JSON.", cwd=api)
    for event in ("SessionStart", "Stop"):
        assert hook(event, api, transcript_path=str(file), env={"REFLECT_INNER": "1"}) == {}
    write(api / ".noreflect", "")
    for event in ("SessionStart", "Stop"):
        assert hook(event, api, transcript_path=str(file)) == {}
    assert not {"hooks", queue.QUEUE} & set(os.listdir(places.state_path()))


def test_a_session_is_learned_at_each_turn_and_committed_once(kb, api, tmp_path):
    turns = ["Add httpx.", shell("pip install httpx"), "No, always use uv here, never pip."]
    before = int(git(kb.root, "rev-list", "--count", "HEAD"))

    def commits_after(event, *more):
        file = transcript(tmp_path / "monday.jsonl", *turns, *more, cwd=api)
        assert hook(event, api, session="monday", transcript_path=str(file)) == {}
        worked_off()
        return int(git(kb.root, "rev-list", "--count", "HEAD")) - before

    assert commits_after("Stop") == 0
    assert "Always use uv here" in context(hook("SessionStart", api, host="codex", session="tuesday"))
    assert commits_after("SessionEnd") == 1
    assert git(kb.root, "status", "--porcelain") == ""
    assert commits_after("SessionEnd", agent("Done."), "Now the changelog.") == 1
    assert "Now the changelog." in kb.notes("episode")[0].text


def test_a_relative_home_means_the_same_folder_to_the_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "chdir", lambda _root, chdir=os.chdir: chdir(tmp_path))  # Not the real root.
    monkeypatch.setenv("REFLECT_HOME", "here")
    state = state_folder(root := places.personal_root())
    work(root)
    assert (os.path.isdir(state), (tmp_path / "here").exists()) == (True, False)


def test_workers_do_not_pile_up_and_a_late_lesson_comes_with_the_next_prompt(kb, swept, api, tmp_path):
    file = transcript(tmp_path / "monday.jsonl", shell("pip install x"), "No, always use uv here, never pip.", cwd=api)
    with locked(kb.workspace.store.state_folder / "work", "working"):
        workers = [subprocess.Popen([REFLECT, "work", kb.root]) for _ in range(4)]
        eventually(lambda: sum(worker.poll() is None for worker in workers) == 1)
        hook("Stop", api, session="monday", transcript_path=str(file))
        assert hook("SessionStart", api, host="codex", session="tuesday") == {}
    assert [worker.wait() for worker in workers] == [0] * 4
    worked_off()
    assert "Always use uv here" in context(hook("UserPromptSubmit", api, host="codex", session="tuesday", prompt="hi"))


def test_a_sweep_finds_a_session_whose_hooks_never_fired(home, api):
    assert hook("SessionStart", home) == {}
    worked_off()
    assert not os.path.exists(places.personal_root())
    line = {"type": "user", "sessionId": "lost", "uuid": "1", "cwd": str(api), "promptSource": "typed"}
    line |= {"timestamp": "2026-06-08T09:00:00Z", "message": {"role": "user", "content": "Rename the billing module."}}
    folder = home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(api))
    write(folder / "lost.jsonl", json.dumps(line) + "\n")
    hook("SessionStart", api)
    worked_off()
    assert len(list(Path(places.personal_root()).glob("episodes/*/*billing*.md"))) == 1
    with locked(Path(state_folder(places.personal_root())) / "work", "working"):
        hook("SessionStart", api, session="soon after")
        assert queue.queued(places.personal_root()) == []


def test_someone_elses_knowledge_base_is_neither_read_nor_written_from_inside(kb, tmp_path):
    write(tmp_path / "clone/reflect.toml", "format = 1\n")
    note(tmp_path / "clone", "memories/m.md", LESSON, important=True)
    assert hook("SessionStart", tmp_path / "clone") == {}
    worked_off()
    assert sorted(os.listdir(tmp_path / "clone")) == ["memories", "reflect.toml"]
    payload = {"hook_event_name": "SubagentStart", "session_id": "s", "cwd": "/"}
    assert LESSON in context(send(payload, f"--kb={tmp_path / 'clone'}", "hook", "codex"))


def test_a_first_index_that_is_too_big_is_left_to_the_worker(kb, swept, api):
    for number in range(250):
        note(kb.root, f"memories/m{number}.md", f"Port {number} is taken." if number else LESSON, important=not number)
    assert "more to index" in hook("SessionStart", api)["systemMessage"]
    worked_off()
    assert LESSON in context(hook("UserPromptSubmit", api, prompt="hi"))


@pytest.mark.parametrize(
    ("payload", "arguments", "cause"),
    [
        (b"\xff\x00 not json", ["codex"], "stdin was not JSON"),
        (b"[]", ["codex"], "not a JSON object"),
        (b'{"hook_event_name": "Stop", "cwd": "/a\\u0000"}', ["codex"], "folder that cannot be a path"),
        (b"{}", ["codx"], "no host named 'codx'"),
        (b"{}", ["--bogus", "codex"], "--bogus"),
    ],
)
def test_bad_input_is_swallowed_and_shows_in_doctor(payload, arguments, cause):
    assert send(payload, "hook", *arguments) == {}
    assert cause in doctor()


def test_a_fault_is_told_once_at_the_next_start(lesson, api):
    send(b"", "hook", "codex")
    answer = hook("SessionStart", api)
    assert answer["systemMessage"] == "reflect: a hook failed: stdin was empty, not JSON. Run `reflect doctor`."
    assert LESSON in context(answer)
    assert "systemMessage" not in hook("SessionStart", api, session="s2")
    send(b"", "hook", "codex")
    relayed = send({"sessionId": "s3", "cwd": str(api)}, "hook", "copilot", "--event", "sessionStart")
    assert "For the person: reflect: a hook failed" in relayed["additionalContext"]


def test_waiting_turns_are_one_line_for_the_person(kb, swept, api, tmp_path):
    kb.learn(transcript(tmp_path / "s.jsonl", agent("Added a mock."), "why did you mock the database?", cwd=api))
    assert len(kb.pending()) == 1
    assert hook("SessionStart", api)["systemMessage"] == "reflect: 1 turn waits for /reflect."


@pytest.mark.parametrize(("sent", "seconds"), [(b"{", "0.1"), (b'{"hook_event_name": "PostCompact"}', "60")])
def test_stdin_that_is_never_closed(sent, seconds, monkeypatch):
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", seconds)
    reading, writing = os.pipe()
    with open(reading, "rb") as stdin, open(writing, "wb", buffering=0) as host:
        host.write(sent)
        assert subprocess.run([REFLECT, "hook", "codex"], stdin=stdin, timeout=120).returncode == 0
    assert ("waiting for stdin" in doctor()) == (sent == b"{")


def test_a_locked_index(kb, lesson, api):
    note(kb.root, "memories/new.md", "Not indexed yet.")
    with locked(kb.workspace.store.cache_folder / "update", "indexing"):
        assert hook("UserPromptSubmit", api, prompt="Deploy on Fridays?") == {}
    assert "still indexing" in doctor()


@pytest.mark.parametrize(
    "stuck",
    [
        "for each in [sqlite3.connect('db', timeout=900) for _ in 'ab']: each.execute('BEGIN EXCLUSIVE')",
        "re.match('(a+)+b', 'a' * 90)",
    ],
    ids=["waiting inside SQLite", "inside a regular expression"],
)
def test_the_deadline_ends_a_hook_that_is_stuck(stuck, monkeypatch):
    script = f"""
import re, sqlite3
from reflect.hook.run import Run
from reflect.hosts.dialects import HookEvent
run = Run()
run.begin(HookEvent("codex", "start", "SessionStart"))
run.start_clock()
{stuck}
"""
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", "0.5")
    answer = json.loads(subprocess.check_output([sys.executable, "-c", script], timeout=120))
    assert answer == {"systemMessage": "reflect: a hook failed: gave up after 0.5 s. Run `reflect doctor`."}
    assert "gave up after 0.5 s" in doctor()


def test_a_missing_model_is_never_fetched(kb, api, tmp_path):
    env = {"REFLECT_EMBEDDING_PROVIDER": "local", "HF_HOME": str(tmp_path / "models")}
    file = transcript(tmp_path / "old.jsonl", shell("pip install x"), "No, always use uv here, never pip.", cwd=api)
    hook("Stop", api, session="old", transcript_path=str(file), env=env)
    worked_off()
    assert "Always use uv" in context(hook("UserPromptSubmit", api, prompt="Install it with pip or uv", env=env))
    assert "not downloaded" in spawn("doctor", env={**env, "PATH": git_alone(tmp_path / "bin")}).stdout
    assert [path for path in (tmp_path / "models").rglob("*") if path.is_file()] == []


def test_bad_settings(lesson, api):
    write(Path(places.config_file()), "watch = = true")
    assert "config.toml:1: not valid TOML" in hook("SessionStart", api)["systemMessage"]


def test_local_state_that_cannot_be_written_still_gives_the_lessons(lesson, api):
    shutil.rmtree(places.state_path())
    write(Path(places.state_path()), "a file in the folder's place")
    answer = hook("SessionStart", api)
    assert LESSON in context(answer)
    assert "a hook failed" in answer["systemMessage"]
    assert hook("Stop", api) == {}
    assert "error hooks they cannot write to" in doctor()


def test_twenty_starts_at_once_leave_one_watcher_which_answers_and_exits_when_idle(kb, lesson, api, monkeypatch):
    monkeypatch.setenv("REFLECT_WATCH", "on")
    root, start = str(kb.root), {"hook_event_name": "SessionStart", "cwd": str(api)}
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        write(kb.workspace.store.state_folder / "watch", str(bystander.pid))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        starts = [subprocess.Popen([REFLECT, "hook", "codex"], **pipes) for _ in range(20)]
        try:
            for number, process in enumerate(starts):
                os.write(process.stdin.fileno(), json.dumps({**start, "session_id": str(number)}).encode())
            assert [LESSON.encode() in process.communicate()[0] for process in starts] == [True] * 20
            eventually(lambda: (watcher_client.ask(root, "status", {}, 5) or {}).get("warm"))
            eventually(lambda: len(watchers(root)) == 1)
            asked = {"cwd": str(api), "named": False, "kind": "start", "host": "codex", "session": "warm"}
            assert LESSON in watcher_client.ask(root, "inject", asked, 30)["text"]
            replace_atomically(Path(places.config_file()), b"[watcher]\nidle_minutes = 0.001\n")
            watcher_client.ask(root, "recall", {}, 5)  # Has it notice the new setting.
            eventually(lambda: not watchers(root))
        finally:
            eventually(lambda: watcher_client.ask(root, "stop", {}, 5) is None and not watchers(root))
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_a_hook_that_only_queues_loads_nothing_heavy():
    script = "import sys, reflect.hook.session; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"click", "whoosh", "sqlite3", "dataclasses", "yaml", "numpy"}.intersection(loaded)


def test_the_watcher_is_started_before_the_work_that_may_run_out_of_time(kb, api, swept):
    root, env = str(kb.root), {"REFLECT_WATCH": "on", "REFLECT_HOOK_SECONDS": "5"}
    stuck = Path(state_folder(root), "windows")
    Window(root, "claude-code", "s1").save()
    (window,) = stuck.iterdir()
    window.unlink()
    os.mkfifo(window)  # Reading it never ends.
    try:
        hook("SessionStart", api, env=env)
        assert ("gave up" in doctor(), bool(watchers(root))) == (True, True)
        eventually(lambda: watcher_client.listening(root), 120)
    finally:
        spawn("watch", "--stop")
