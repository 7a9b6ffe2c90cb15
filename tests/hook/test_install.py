import json
import re
import subprocess

import pytest

from reflect.hosts.wiring import HOSTS
from tests.hook.hooking import doctor, hook
from tests.support.judging import answer_to, sure
from tests.support.product import agent, run, run_json, transcript, write

OWN = '{\n\t"model": "x",\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\n}'


@pytest.fixture(autouse=True)
def no_agents(tmp_path, monkeypatch):
    """A path with nothing on it, so that no agent of the developer's is found."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def files(home):
    return {file: file.read_bytes() for file in home.rglob("*") if file.is_file() and ".reflect" not in file.parts}


def test_install_twice_and_uninstall_leaves_the_settings_as_they_began(home):
    settings = write(home / ".claude/settings.json", OWN)
    before = files(home)
    assert "+++ " in run("install", "--dry-run").stdout
    assert files(home) == before
    assert [each["host"] for each in run_json("install")["hosts"]] == ["claude-code"]
    assert "approve the hooks" in run("install", *HOSTS).stdout
    installed = files(home)
    assert [each["files"] for each in run_json("install", *HOSTS)["hosts"]] == [[]] * len(HOSTS)
    assert "say done" in json.loads(settings.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    planned = {file for each in run_json("uninstall", "--dry-run")["hosts"] for file in each["files"]}
    assert planned == set(map(str, installed))
    assert files(home) == installed
    run("uninstall")
    assert files(home) == before


def test_project_scope_is_the_repositorys_root(home, tmp_path, monkeypatch):
    write(tmp_path / "shop/.git/HEAD", "ref: refs/heads/main\n")
    monkeypatch.chdir(write(tmp_path / "shop/src/app.py", "").parent)
    run("install", "gemini", "--scope", "project")
    assert (files(home), (tmp_path / "shop/.gemini/settings.json").exists()) == ({}, True)
    assert [each["host"] for each in run_json("uninstall", "--scope", "project")["hosts"]] == ["gemini"]
    assert not (tmp_path / "shop/.gemini").exists()


def test_errors_name_their_cause_and_one_host_does_not_stop_another(home):
    assert "no agent host was found" in run("install", code=1).stderr
    assert "no host named 'codx'" in run("install", "gemini", "codx", code=1).stderr
    assert files(home) == {}
    broken = write(home / ".claude/settings.json", '{"hooks": ')
    result = run("install", "claude", "codex", code=1)
    assert (str(broken) in result.stderr, "codex: installed" in result.stdout) == (True, True)
    assert broken.read_text() == '{"hooks": '


def test_doctor_follows_a_host_from_found_to_firing(home, tmp_path):
    (home / ".codex").mkdir()
    assert doctor() == "info codex hooks not installed"
    run("install")
    assert doctor() == "warning codex hooks installed (user), not approved, never fired"
    hook("SubagentStart", home, host="codex")
    assert re.fullmatch(r".*not approved, last fired \d{4}-\d\d-\d\d \d\d:\d\d UTC", doctor())
    write(tmp_path / "bin/reflect", "#!/bin/sh\n").chmod(0o755)
    assert f"another program named reflect, {tmp_path}/bin/reflect" in doctor()


def test_the_skills_commands_work_as_written(no_vectors, home, tmp_path, monkeypatch):
    run("install", "codex")
    monkeypatch.setenv("PATH", "/usr/bin:/bin:/usr/local/bin")
    run("learn", transcript(tmp_path / "s.jsonl", agent("Added a mock."), "why did you mock the database?", cwd=home))
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (home / ".agents/skills/reflect/SKILL.md").read_text())
    reading, answering = (re.sub(r"(?m)^   ", "", block) for block in blocks)
    page = subprocess.check_output(["sh", "-ec", reading], text=True)
    page_id = re.search(r"Page (\w+)", page)[1]
    answer = json.dumps(answer_to(page, sure("Use a real database.", "mock the database")))
    answering = re.sub(r"(?s)\{.*\}", answer, answering).replace(" ID ", f" {page_id} ")
    assert "+# Use a real database" in subprocess.check_output(["sh", "-ec", answering], text=True)
    assert run_json("list", "patterns") == []
    subprocess.check_output(["sh", "-ec", answering.replace(" --dry-run", "")])
    assert [lesson["accepted"] for lesson in run_json("list", "patterns")] == [False]
