import pytest
from playwright.sync_api import expect

from tests.page import scene

pytestmark = pytest.mark.browser


def test_a_whole_review_from_the_keyboard(tab, shop):
    money, force, pip = (scene.pattern_about(shop, word) for word in ("money", "--force", "pip"))
    chosen = tab.panel("Waiting").locator("[aria-current]")

    def reach(words, left):
        expect(tab.panel("Waiting")).to_contain_text(f"{left} item")
        expect(chosen).to_contain_text(words)
        tab.settle()

    tab.open()
    expect(tab.panel("Waiting")).to_contain_text("2proposed1suggested2turns to judge")
    tab.press("g", "r")
    reach("integer cents", 5)
    tab.press("j")
    reach("git push --force", 5)
    assert force.id in tab.page.url
    expect(tab.panel("Its guard, replayed")).to_contain_text("would have caught 1")
    tab.press("w")
    expect(tab.panel("What accepting changes")).to_contain_text("action: warn")
    assert not shop.get(force.id).accepted
    tab.press("a")

    reach("suggestion", 4)
    accepted = shop.get(force.id)
    assert (accepted.accepted, accepted.guard) == (True, force.guard._replace(action="warn"))
    tab.press("r")

    reach("structlog", 3)
    assert not shop.get(pip.id).important
    tab.press("e")
    tab.page.keyboard.type("Log with structlog, not print")
    expect(tab.dialog).to_contain_text("+# Log with structlog, not print")
    tab.press("Enter")

    reach("mock the database", 2)
    logs = scene.pattern_about(shop, "Log with structlog, not print")
    assert (logs.accepted, logs.proof_count) == (True, 1)
    tab.press("m")
    tab.dialog.get_by_role("listbox").select_option(logs.id)
    tab.press("Enter")

    reach("integer cents", 1)
    assert shop.get(logs.id).proof_count == 2
    tab.press("r")
    expect(tab.main).to_contain_text("Nothing waits for you")
    assert (shop.get(money.id).status, shop.pending()) == ("expired", [])

    tab.press("u")
    expect(tab.dialog).to_contain_text("-status: expired")
    tab.press("Enter")
    reach("integer cents", 1)
