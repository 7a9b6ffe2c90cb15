"""Searching, and looking back, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.product import agent, git, transcript, write

pytestmark = pytest.mark.browser
LAMPS = "".join(f'{{"text": "Lamp {n} needs a bulb", "occurred_at": "2026-07-10"}}\n' for n in range(45))


def test_history_shows_a_hand_edit_that_is_not_committed(tab, shop):
    note = shop.remember("The boiler is serviced in May")
    file = shop.root / note.path
    write(file, file.read_text().replace("May", "June"))
    for place in ("history", f"history/{note.id}"):
        tab.open(place)
        expect(tab.panel("Commits")).to_contain_text(re.compile(r"not committed.*\+The boiler is serviced in June"))


@pytest.mark.parametrize("committed", [False, True])
def test_a_deleted_note_keeps_its_commits_and_its_last_text(tab, shop, committed):
    note = shop.remember(f"# Old gate {committed}\n\nIts code was on the wall.")
    (shop.root / note.path).unlink()
    if committed:
        git(shop.root, "commit", "-qam", "Drop the gate")
    tab.open(f"history/{note.id}")
    expect(tab.panel("Commits")).to_contain_text("-Its code was on the wall.")
    tab.open_note(note.id)
    tab.shows(note.title)
    expect(tab.panel("Text")).to_have_text("Its code was on the wall.")
    expect(tab.panel("History")).to_contain_text("+Its code was on the wall.")


def test_an_as_of_result_that_has_been_deleted_opens(tab, shop):
    note = shop.remember("The drawbridge opens at noon")
    (shop.root / note.path).unlink()
    tab.open("notes?q=drawbridge&as_of=2999-01-01")
    tab.panel("Results").get_by_role("link", name=note.title).click()
    expect(tab.main).to_contain_text("This note has been deleted")
    tab.shows(note.title)


def test_a_search_leads_to_all_its_results(tab, shop):
    write(shop.root / "memories/lamps.jsonl", LAMPS)
    tab.open("notes?q=lamp+bulb")
    found = tab.panel("Results").get_by_role("link", name="needs a bulb")
    expect(found).to_have_count(20)
    tab.page.get_by_role("button", name="More results").click()
    expect(found).to_have_count(45)
    expect(tab.page.get_by_role("button", name="More results")).to_have_count(0)


def test_an_open_search_counts_no_use_when_it_is_drawn_again_and_its_trace_has_titles(tab, shop):
    note = shop.remember("The zeppelin hangar is locked")
    tab.open("notes?q=zeppelin")
    write(shop.root / "memories/mast.md", "The zeppelin mast is red")
    expect(tab.panel("Results")).to_contain_text("mast is red")
    assert shop.why(note.id)["use"]["recalled"] == 1
    tab.panel("Trace").get_by_role("link", name=re.compile("^t-")).click()
    tab.shows("Trace")
    expect(tab.panel("Results").get_by_role("link", name=note.title)).to_be_visible()


def test_a_name_that_is_only_in_episodes_finds_them_and_an_unknown_one_keeps_the_view(tab):
    tab.open("entities")
    tab.page.get_by_label("Find an entity").fill("structlog")
    tab.press("Enter")
    expect(tab.panel("Notes about structlog")).to_contain_text("Find out why the nightly export is slow")
    tab.page.get_by_label("Find an entity").fill("Postgress")
    tab.press("Enter")
    expect(tab.main).to_contain_text("No note or session names “Postgress”. Similar: Postgres")
    expect(tab.panel("Graph")).to_be_visible()


def test_back_returns_to_the_same_place_and_a_reload_to_the_same_commit(tab, shop):
    write(shop.root / "memories/lamps.jsonl", LAMPS)
    tab.open("timeline")
    link = tab.panel("Latest first").get_by_role("link").last
    link.scroll_into_view_if_needed()
    top, title = tab.page.evaluate("scrollY"), link.inner_text()
    assert top > 0
    link.click()
    tab.shows(title)
    tab.page.go_back()
    tab.shows("Timeline")
    tab.settle()
    assert tab.page.evaluate("scrollY") == top

    tab.open("history")
    commits = tab.page.locator("details.commit")
    for place in (0, 3):
        commits.nth(place).locator("summary").first.click()
    chosen = commits.nth(3).get_attribute("data-name")
    tab.page.reload()
    tab.settle()
    expect(tab.page.locator("details.commit[open]")).to_have_attribute("data-name", chosen)


def test_days_are_the_browsers_though_the_server_is_in_utc(story, shop, tab_at, home):
    evening = {"role": "user", "content": "Why is the kiosk font blurry?", "timestamp": "2026-07-15T02:30:00Z"}
    answer = {**agent("It was scaled twice."), "timestamp": "2026-07-15T02:31:00Z"}
    shop.learn(transcript(home / "kiosk.jsonl", evening, answer, cwd=story.shop))
    with tab_at(story.link, timezone_id="America/Los_Angeles") as tab:
        tab.open("notes?q=kiosk+font&since=2026-07-15")
        expect(tab.panel("Results")).not_to_contain_text("blurry")
        tab.open("notes?q=what+happened+yesterday")  # It is the evening of the 15th there.
        expect(tab.panel("Results")).to_contain_text("blurry")
        tab.open("notes?q=kiosk+font&since=2026-07-14&until=2026-07-14")
        expect(tab.panel("Results")).to_contain_text(re.compile(r"Agent: It was scaled twice\.happened 2026-07-14"))
        tab.panel("Results").get_by_role("link", name="Why is the kiosk font blurry?").click()
        expect(tab.panel("Text").get_by_role("heading")).to_have_text("2026-07-14 19:30 · line 1")
