import shutil
import sys
from pathlib import Path

import pytest

from reflect.hosts.wiring import inspect, plan_install, plan_uninstall
from tests.support.clients import PROGRAMS, Mcp, Shell

pytestmark = pytest.mark.hosts

SKILL = "---\nname: reflect\ndescription: Judge the turns that wait.\n---\nRun `reflect pending`.\n"


@pytest.fixture
def install(tmp_path):
    (folder := tmp_path / "Работа's bin").mkdir()
    script = shutil.copy(Path(__file__).with_name("stand_in.py"), folder / "reflect")

    def install(host, project=None, kb=None):
        plan_install(host, program=[sys.executable, str(script)], project=project, kb=kb, skill=SKILL).apply()

    return install


def events(clients):
    file = clients.home / ".reflect" / "events"
    return file.read_text().split() if file.exists() else []


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host", PROGRAMS)
def test_the_client_takes_our_settings_and_our_answers(clients, install, host, scope):
    project = clients.project if scope == "project" else None
    install(host, project)
    if host == "codex":
        clients.make_codex_wait_for_mcp(project)
    script = [Shell("touch allowed"), Shell("touch pip"), Mcp("recall"), "Done."]
    session = clients.start(host, "Run the tests.", script)

    call = ["before_tool"] if host == "codex" else ["before_tool", "after_tool"]
    mcp_call = call if host == "gemini" else ["before_tool"]
    assert events(clients) == ["start", "prompt", *call, "before_tool", *mcp_call, "turn_end", "end"]
    assert [(clients.project / name).exists() for name in ("allowed", "pip")] == [True, False]
    told = session.requests[-1].text
    arrived = {kind for kind in ("start", "prompt", "before_tool", "after_tool") if f"context at {kind}" in told}
    assert arrived == ({"prompt", "after_tool"} if host == "gemini" else {"start", "prompt", *call})
    assert "denied: use uv" in told
    assert "recalled over MCP" in told
    assert ("reflect/SKILL.md" if host == "codex" else "Judge the turns that wait.") in told
    assert "a line for the person" not in told

    seen = events(clients)
    plan_uninstall(host, project=project).apply()
    turn = session.say("Carry on.")
    assert "Run the tests." in turn.requests[0].text
    assert events(clients) == seen


@pytest.mark.parametrize("scope", ["user", "project"])
def test_we_read_codexs_approval_as_codex_does(clients, install, scope):
    project = clients.project if scope == "project" else None

    def state():
        statuses = [hook["trustStatus"] for hook in clients.codex_hooks()]
        return statuses, inspect("codex", clients.project).approved

    install("codex", project)
    assert state() == (["untrusted"] * 7, "no")
    clients.approve_codex_hooks()
    install("codex", project)
    assert state() == (["trusted"] * 7, "yes")
    install("codex", project, kb=clients.home / "kb")
    assert state() == (["modified"] * 7, "no")


@pytest.mark.parametrize("start", ["{ // Mine.\n}", '{"hooks": {},}', "\ufeff{}"])
@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("claude-code", ".claude/settings.local.json"),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
    ],
)
def test_we_warn_of_exactly_the_files_that_the_client_ignores(clients, install, host, name, start):
    file = clients.project / name
    file.parent.mkdir()
    file.write_text(start)
    install(host, clients.project)
    clients.model.respond = lambda request: "Done."
    flags = ["exec", "--dangerously-bypass-hook-trust"] if host == "codex" else ["-p"]
    clients.run(host, *flags, "Hello.")
    assert bool(inspect(host, clients.project).problems) == (events(clients) == [])
