import os
import sys

import pytest
from playwright.sync_api import expect

from reflect.server.tokens import Tokens
from tests.page.browsing import ui
from tests.server.running import Server
from tests.support.product import eventually, write

pytestmark = pytest.mark.browser
EMPTY = {
    "o": "No sessions yet",
    "r": "Nothing waits for you",
    "s": "No sessions yet",
    "n": "No notes yet",
    "t": "No notes yet",
    "e": "No linked entities yet",
    "h": "No commits yet",
}


def test_before_there_is_a_knowledge_base_each_page_says_what_to_do(no_vectors, home, tab_at):
    with ui() as link, tab_at(link) as tab:
        tab.open()
        for key, advice in EMPTY.items():
            tab.press("g", key)
            expect(tab.main).to_contain_text(advice)
            tab.settle()
            assert tab.page.get_by_role("alert").all_inner_texts() == []
        tab.page.close()
    assert not (home / ".reflect" / "kb").exists()


def test_the_browser_is_opened_with_a_code_that_works_once(no_vectors, kb, home, monkeypatch, tab_at):
    note = kb.remember("Staging runs Postgres 16")
    opener = write(home / "browser", f"#!{sys.executable}\nimport sys\nopen('opened', 'w').write(sys.argv[1])\n")
    opener.chmod(0o755)
    monkeypatch.setenv("BROWSER", os.fspath(opener))
    with ui(note.id, opens=True) as link, tab_at(link) as first, tab_at(link) as second:
        opened = eventually(lambda: (home / "opened").exists() and (home / "opened").read_text())
        assert link.partition("token=")[2] not in opened
        first.page.goto(opened)
        first.shows("Staging runs Postgres 16")
        assert first.page.url == f"{first.url}/#/note/{note.id}"
        (another := first.page.context.new_page()).goto(first.page.url)
        expect(another.locator("h1")).to_have_text("Staging runs Postgres 16")

        second.page.goto(opened)
        expect(second.main).to_contain_text("This page needs a token")
        assert all("401" in error for error in second.errors)
        second.errors.clear()


def test_a_team_server_asks_for_a_token_and_offers_what_that_may_see(no_vectors, kb, tab_at):
    kb.remember("Staging runs Postgres 16")
    kb.remember("Bo's own plan", context="personal", author="bo")
    secret = Tokens().create("ada", read_only=True)[1]
    with Server() as server, tab_at(f"{server.url}/#/") as tab:
        tab.page.goto(server.url)
        tab.page.get_by_label("give your token").fill(secret)
        tab.expect_error("401")
        tab.press("Enter")
        expect(tab.main.locator("a.title")).to_have_text(["Staging runs Postgres 16"])
        expect(tab.page.get_by_role("navigation")).to_have_text("ReviewNotesTimelineHistory")
        tab.press("j", "Enter")
        expect(tab.panel("History")).to_contain_text("+Staging runs Postgres 16")
        expect(tab.main.get_by_role("button")).to_have_count(0)
