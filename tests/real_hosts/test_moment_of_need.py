"""A path lesson in each real client: it reaches the model once, and the page shows what the hook printed."""

import html
from pathlib import Path

import pytest

from reflect.store import home
from tests.hook.hooking import note
from tests.page.browsing import ui
from tests.page.conftest import browser, tab_at  # noqa: F401 - fixtures
from tests.support.clients import PROGRAMS, Read, Shell
from tests.support.product import run, run_json, write

pytestmark = pytest.mark.hosts
LESSON = "Spell the guide the British way, <b>colour</b> included."


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_path_lesson_reaches_the_model_once_and_the_page_shows_its_text(clients, host, tab_at, monkeypatch):  # noqa: F811
    monkeypatch.chdir(clients.project)
    run("init")
    run("install", host)
    if host == "codex":
        clients.approve_codex_hooks()
    note(Path(home.personal_root()), "patterns/british.md", LESSON, applies_to={"paths": "docs/**"})
    guide, code = write(clients.project / "docs/guide.md", "Color\n"), write(clients.project / "app.py", "pass\n")

    script = [Read(code), Read(guide), Shell("echo More >> docs/guide.md"), "Done."]
    requests = clients.start(host, "Have a look around.", script).requests[-4:]
    told = [html.unescape(request.text) for request in requests]
    assert [text.count(LESSON) for text in told] == [0, 0, 1, 1]

    with ui() as link, tab_at(link) as tab:
        tab.open(f"session/{run_json('trace')['injected']['session']}")
        (shown,) = tab.panel("What the agent was given").locator("pre").all_text_contents()
    assert (
        shown == f"<reflect-memory>\nThe person's rules, from earlier sessions:\n[british] {LESSON}\n</reflect-memory>"
    )
    assert shown in told[-1]
