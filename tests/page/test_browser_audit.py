import pytest
from playwright.sync_api import expect

from tests.page.browsing import ui
from tests.reports.auditing import bash, commit, session
from tests.support.product import repository, write

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("no_vectors")]


def test_a_broken_rule_shows_its_calls_and_becomes_a_guard(kb, home, tab_at, monkeypatch):
    monkeypatch.chdir(shop := repository(home / "shop", "git@github.com:acme/shop.git"))
    commit(shop, "2026-01-01", CLAUDE_md=(rules := "- Never use `--amend`.\n- Keep <b>functions</b> short.\n"))
    session(shop, "2026-03-03", bash("git commit -m One"), bash("git commit --amend -m '<i>Two</i>'"))
    with ui() as link, tab_at(link) as tab:
        tab.open("audit")
        broken = tab.panel("Broken")
        expect(broken).to_contain_text("broken 1 of 2 times")
        expect(tab.main).to_contain_text("Could not check 1 rule")
        broken.get_by_text("The calls").click()
        expect(broken.get_by_text("git commit --amend -m '<i>Two</i>'")).to_be_visible()

        broken.get_by_role("button", name="Guard it").click()
        tab.dialog.get_by_role("combobox").select_option("block")
        write(shop / "CLAUDE.md", f"- Never run `git stash`.\n{rules}")
        tab.dialog.get_by_role("button", name="Guard it").click()
        expect(tab.dialog).to_contain_text("has another rule by now")
        tab.expect_error("409")
        write(shop / "CLAUDE.md", rules)
        tab.dialog.get_by_role("button", name="Guard it").click()
        expect(broken.get_by_role("link", name="Its guard")).to_be_visible()
    (pattern,) = kb.notes("pattern")
    assert (pattern.guard.commands, pattern.guard.action, pattern.accepted) == (("git commit --amend",), "block", True)
