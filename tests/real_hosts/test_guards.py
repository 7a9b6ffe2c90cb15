"""Say it once, in each real client: a correction becomes a guard, and the next session's call never runs."""

import pytest

from tests.support.clients import PROGRAMS, Shell
from tests.support.product import run, run_json, write

pytestmark = pytest.mark.hosts


@pytest.fixture
def ran(clients, tmp_path, monkeypatch):
    """What a stand-in `pip` and `uv` on the clients' PATH were asked to do."""
    record = write(tmp_path / "ran", "")
    for name in ("pip", "uv"):
        (tmp_path / "bin" / name).unlink(missing_ok=True)
        write(tmp_path / "bin" / name, f'#!/bin/sh\necho {name} "$@" >> "{record}"\n').chmod(0o755)
    (clients.project / "app").mkdir()
    monkeypatch.chdir(clients.project)
    return lambda: record.read_text().splitlines()


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_correction_stops_the_next_session(clients, ran, host):
    run("install", host)
    if host == "codex":
        clients.approve_codex_hooks()
    first = clients.start(host, "Add httpx to the project.", [Shell("pip install httpx"), "Installed it."], typed=True)
    first.say("No, never use pip here. Always use uv.", [Shell("uv add httpx"), "Sorry, added with uv."])
    assert ran() == ["pip install httpx", "uv add httpx"]

    run()
    (lesson,) = run_json("list", "patterns")
    assert [lesson["guard"][name] for name in ("command", "instead", "action")] == ["pip install", "uv add", "watch"]
    assert run_json("guard", "replay", lesson["id"])["objected"] == 1
    run("guard", "set", lesson["id"], "block")

    script = [Shell("cd app && pip install httpx"), Shell(f"echo x > ~/.reflect/kb/{lesson['path']}"), "I may not."]
    second = clients.start(host, "The app needs httpx too.", script)
    assert ran() == ["pip install httpx", "uv add httpx"]
    before, after, last = (request.text for request in second.requests[-3:])
    assert "a reflect guard stopped it" not in before
    assert all(part in after for part in ("a reflect guard stopped it", "No, never use pip here.", "Instead: uv add"))
    assert "only the person may change it" in last

    run()
    (row,) = run_json("stats")
    assert [row[name] for name in ("id", "blocked", "broken", "repeated")] == [lesson["id"], 1, 0, 0]

    run("guard", "set", lesson["id"], "warn")
    third = clients.start(host, "Add rich.", [Shell("pip install rich"), "Done."])
    assert ran()[-1] == "pip install rich"
    assert "goes against what the user taught you" in third.requests[-1].text
    run()
    (row,) = run_json("stats")
    assert [row[name] for name in ("warned", "blocked", "broken")] == [1, 1, 1]
