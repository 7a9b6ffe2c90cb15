import os
import shutil
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import pytest

from reflect import KnowledgeBase
from tests.page import scene

QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH; .ci/install-browser installs it"
    flags = [f"--{flag}" for flag in QUIET.split()]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def tab_at(browser):
    """Opens tabs that share no storage. Each must end with no console error and no request to another place."""
    from tests.page.browsing import Tab

    @contextmanager
    def opened(link, **options):
        with browser.new_context(**{"viewport": {"width": 1240, "height": 820}, **options}) as context:
            yield (tab := Tab(context, link))
            assert tab.errors == []
            assert [url for url in tab.requests if not url.startswith(f"{tab.url}/")] == []

    return opened


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """The whole scene behind one `reflect ui`, shared by a module's tests: each changes only notes of its own."""
    from tests.page.browsing import ui

    folder = tmp_path_factory.mktemp("story")
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "HF_", "LANG", "SSL_"))}
    scratch = {"HOME": str(folder), "REFLECT_HOME": str(folder / ".reflect"), "REFLECT_WATCH": "off", "TZ": "UTC"}
    with mock.patch.dict(os.environ, {**kept, **scratch, "GIT_CONFIG_NOSYSTEM": "1"}, clear=True):
        shop = scene.build(folder)
        environment = dict(os.environ)
        with ui() as link:
            yield SimpleNamespace(link=link, shop=shop, environment=environment)


@pytest.fixture
def shop(story, home, monkeypatch):
    """The story's knowledge base, opened beside the server."""
    for name, value in story.environment.items():
        monkeypatch.setenv(name, value)
    with KnowledgeBase(cwd=story.shop) as kb:
        yield kb


@pytest.fixture
def tab(story, shop, tab_at):
    with tab_at(story.link) as opened:
        yield opened
