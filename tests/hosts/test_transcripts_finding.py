import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from reflect.hosts.transcripts import find_transcripts, read_transcript, stamp, walk_transcripts
from tests.hosts.test_transcripts import SAMPLES, sample


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def slug(path):
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "my_api.v2").mkdir()
    return tmp_path / "my_api.v2"


def test_finds_a_projects_sessions_in_every_host(home, project):
    names = {str(project): "api", "/other": "other", "/tmp/reflect-judge-x": "reflect-judge-x"}
    touch(home / ".gemini/projects.json").write_text(json.dumps({"projects": names}))
    in_home = {
        touch(home / name)
        for name in (
            f".claude/projects/{slug(project)}/s.jsonl",
            f".claude/projects/{slug(project / 'src')}/s/subagents/agent-1.jsonl",
            ".codex/sessions/2026/06/08/rollout-1.jsonl",
            ".gemini/tmp/api/chats/session-1.jsonl",
            ".copilot/session-state/s/events.jsonl",
            f".cursor/projects/{slug(project)[1:]}/agent-transcripts/s/s.jsonl",
            ".cline/data/sessions/s/s.messages.json",
            ".local/share/opencode/opencode.db",
            ".hermes/profiles/work/state.db",
        )
    }
    in_project = {touch(project / ".aider.chat.history.md"), touch(project / ".specstory/history/a.md")}
    others = {
        touch(home / f".claude/projects/{slug(project)}x/s.jsonl"),
        touch(home / ".gemini/tmp/other/chats/session-1.json"),
    }
    touch(home / ".claude/projects/-tmp-reflect-judge-x/s.jsonl")
    touch(home / ".gemini/tmp/reflect-judge-x/chats/session-1.jsonl")
    touch(home / f".claude/projects/{slug(project)}/memory/MEMORY.md")
    assert sorted(find_transcripts([project])) == sorted(in_home | in_project)
    assert sorted(find_transcripts(None)) == sorted(in_home | others)
    assert list(find_transcripts([])) == []


@pytest.mark.parametrize(
    ("variable", "name"),
    [
        ("CLAUDE_CONFIG_DIR", "projects/-a/s.jsonl"),
        ("CODEX_HOME", "archived_sessions/s.jsonl"),
        ("GEMINI_CLI_HOME", ".gemini/tmp/a/chats/s.jsonl"),
        ("COPILOT_HOME", "session-state/s/events.jsonl"),
        ("XDG_DATA_HOME", "opencode/opencode.db"),
        ("HERMES_HOME", "state.db"),
    ],
)
def test_a_hosts_folder_can_be_moved(variable, name, tmp_path, monkeypatch):
    path = touch(tmp_path / name)
    assert list(find_transcripts(None)) == []
    monkeypatch.setenv(variable, str(tmp_path))
    assert list(find_transcripts(None)) == [path]


def test_the_folder_comes_from_the_files_place_where_the_file_does_not_say(home, project):
    touch(home / ".gemini/tmp/api/.project_root").write_text(str(project))
    touch(home / ".cline/data/sessions/s/s.json").write_text(json.dumps({"cwd": str(project)}))
    for name, place in {
        "gemini/transcript.interactive.jsonl": home / ".gemini/tmp/api/chats/s.jsonl",
        "cline/session.messages.constructed.json": home / ".cline/data/sessions/s/s.messages.json",
        "cursor/transcript.constructed.jsonl": home / f".cursor/projects/{slug(project)[1:]}/agent-transcripts/s.jsonl",
        "specstory/history.constructed.md": project / ".specstory/history/s.md",
    }.items():
        shutil.copy(SAMPLES / name, touch(place))
    found = [session.cwd for path in find_transcripts([project]) for session, _ in read_transcript(path).sessions]
    assert found == [str(project)] * 4


def test_walking_a_folder_gives_candidates_in_order(tmp_path):
    for name in ("b.JSONL", "a/z.json", ".aider.chat.history.md", "a.png", ".git/x.json", "._b.jsonl"):
        touch(tmp_path / name)
    found = [path.relative_to(tmp_path).as_posix() for path in walk_transcripts(tmp_path)]
    assert found == [".aider.chat.history.md", "a/z.json", "b.JSONL"]


def test_a_write_that_is_still_in_the_databases_log_is_noticed_and_read(tmp_path):
    path = sample("hermes/state.constructed.sql", tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as host:
        host.execute("PRAGMA journal_mode = WAL")
        before = stamp(path)
        read_transcript(path)
        assert stamp(path) == before
        host.execute("INSERT INTO messages (session_id, role, content) VALUES ('s1', 'user', 'One more.')")
        assert stamp(path) != before
        assert read_transcript(path).sessions[0][1][-1].text == "One more."
