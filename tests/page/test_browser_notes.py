import re

import pytest
from playwright.sync_api import expect

from tests.page import scene
from tests.support.product import git, write

pytestmark = pytest.mark.browser


def test_three_clicks_lead_from_the_front_page_to_a_correction(tab, shop):
    old = scene.pattern_about(shop, "pip")
    tab.open()
    assert "token" not in tab.page.url

    tab.page.get_by_role("link", name=scene.ODD_TASK).click()
    given = tab.panel("What the agent was given")
    expect(given).to_contain_text(re.compile(r"injectedat the start[\s\S]*said more than once[\s\S]*blocked"))

    given.get_by_role("link", name=old.title).first.click()
    expect(tab.panel("Why it is believed")).to_contain_text(
        re.compile("No, never use pip here.*I told you, never use pip in this repo.*blocksRunning pip install")
    )
    expect(tab.panel("Use")).to_contain_text("2proof count")
    expect(tab.panel("Use")).to_contain_text(f"1blocked{shop.why(old.id)['use']['tokens']}tokens spent")
    expect(tab.panel("History").get_by_text("+  action: block")).to_be_visible()
    expect(tab.panel("Outcomes")).to_contain_text("pip install redis")

    tab.settle()
    tab.page.get_by_role("button", name="Correct").click()
    tab.page.keyboard.type("Use uv, but pip inside the Dockerfile")
    expect(tab.dialog).to_contain_text("+status: superseded")
    assert shop.get(old.id).status == "active"
    tab.press("Control+Enter")
    tab.shows("Use uv, but pip inside the Dockerfile")
    assert shop.get(old.id).status == "superseded"
    assert "deny" not in scene.call(shop, "s-night", "pip install stripe")

    tab.settle()
    tab.toast.get_by_role("button", name="Undo").click()
    tab.shows(old.title)
    assert shop.get(old.id).status == "active"


def test_an_edit_over_a_changed_file_is_refused_and_shows_both_versions(tab, shop):
    note = shop.remember("Deploys go out on Monday")
    file = shop.root / note.path
    original = file.read_text()
    tab.open_note(note.id)
    tab.press("e")
    tab.dialog.get_by_role("textbox").fill(original.replace("Monday", "Tuesday"))
    write(shop.root.parent / "saved", by_hand := original.replace("Monday", "Friday")).replace(file)
    tab.shows("Deploys go out on Friday")

    tab.press("Control+Enter")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("nothing was written")
    expect(tab.dialog.get_by_label("Your version")).to_have_value(re.compile("Tuesday"))
    expect(tab.dialog.get_by_label("The file now")).to_contain_text("Friday")
    assert file.read_text() == by_hand

    tab.dialog.get_by_label("Your version").fill(merged := original.replace("Monday", "Tuesday and Friday"))
    tab.press("Control+Enter")
    tab.shows("Deploys go out on Tuesday and Friday")
    assert file.read_text() == merged
    assert git(shop.root, "show", f"HEAD^:{note.path}") == by_hand.rstrip()


def test_an_edit_that_is_invalid_names_the_cause_and_keeps_what_was_typed(tab, shop):
    note = shop.remember("The office closes at six")
    tab.open_note(note.id)
    tab.press("e")
    tab.dialog.get_by_role("textbox").fill(typed := "---\nstatus: sleepy\n---\nAt seven\n")
    tab.press("Control+Enter")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("sleepy")
    expect(tab.dialog.get_by_role("textbox")).to_have_value(typed)
    assert shop.get(note.id).text == "The office closes at six"
    tab.expect_error("422")


def test_a_note_full_of_html_stays_text(tab, shop):
    title = "<img src=x onerror=alert(1)> & </title>"
    lines = [
        "<script>alert(2)</script>",
        '<iframe src="/healthz"></iframe><style>body { display: none }</style>',
        "[click](javascript:alert(3)) ![chart](https://images.invalid/a.png) [docs](https://docs.invalid/)",
        "**bold** and `<b>code</b>`",
    ]
    header = "---\ntags: ['<svg onload=alert(4)>']\nentities: ['<i>a</i>', '<u>b</u>']\n---\n"
    write(shop.root / "memories" / "50% <html> #1?.md", f"{header}# {title}\n\n" + "\n\n".join(lines))
    tab.open("notes?q=iframe")
    tab.page.get_by_role("link", name=title).click()
    tab.shows(title)
    tab.settle()
    text = tab.panel("Text")
    for literal in (lines[0], lines[1], "[click](javascript:alert(3))", "<b>code</b>"):
        expect(text).to_contain_text(literal)
    expect(text.locator("strong")).to_have_text("bold")
    expect(text.get_by_role("link")).to_have_text(["[image: chart]", "docs"])
    expect(tab.panel("History")).to_contain_text(f"+{lines[0]}")
    expect(tab.main.locator("img, script, iframe, style, svg")).to_have_count(0)
    tab.page.get_by_role("link", name="<i>a</i>").click()
    expect(tab.page.get_by_label("Entity graph")).to_contain_text("<u>b</u>")


def test_the_policy_stops_markup_even_if_the_page_itself_tried(tab):
    tab.open()
    attempt = "() => { try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.name } }"
    assert tab.page.evaluate(attempt) == "TypeError"
    tab.expect_error("TrustedHTML")


def test_hand_edits_and_hooks_show_without_a_reload_and_without_losing_what_is_typed(tab, shop):
    tab.open("notes?tag=ops")
    expect(tab.main).to_contain_text("Nothing found")
    tab.press("/")
    tab.page.keyboard.type("half a thou")
    write(shop.root / "memories" / "pager.md", "---\ntags: [ops]\n---\nThe pager rotates weekly\n")
    expect(tab.main).to_contain_text("The pager rotates weekly")
    tab.page.keyboard.type("ght")
    expect(tab.page.get_by_role("searchbox")).to_have_value("half a thought")

    tab.press("Escape", "g", "s")
    tab.shows("Sessions")
    scene.begin(shop, "s-new", "Move the catalogue cache to another Redis")
    expect(tab.main).to_contain_text("Move the catalogue cache to another Redis")


def test_forgetting_shows_its_diff_first(tab, shop):
    note = shop.remember("The wifi is called guest")
    tab.open_note(note.id)
    tab.press("f")
    expect(tab.dialog).to_contain_text("+status: expired")
    assert shop.get(note.id).status == "active"
    tab.press("Enter")
    expect(tab.main.locator(".badge", has_text="expired")).to_be_visible()
    assert shop.get(note.id).status == "expired"


def test_search_has_traces_filters_and_an_as_of_date_in_its_address(tab):
    tab.open("notes")
    tab.page.get_by_role("searchbox").fill("what do we keep in Redis")
    tab.page.get_by_label("Kind").select_option("memory")
    tab.page.get_by_role("button", name="Search").click()
    hit = tab.panel("Results").get_by_role("listitem").filter(has_text="The catalogue is cached")
    expect(hit).to_contain_text(re.compile(r"#\d by keywords, #\d by meaning"))
    expect(tab.panel("Results")).not_to_contain_text("episode")

    tab.page.get_by_label("Believed as of").fill("2026-07-10")
    tab.page.get_by_role("button", name="Search").click()
    expect(tab.panel("Results")).to_contain_text("as believed on 2026-07-10")
    tab.page.reload()
    expect(tab.panel("Results")).to_contain_text("Refunds are queued in Redis")
    expect(hit).to_have_count(0)
    tab.panel("Trace").get_by_role("link").first.click()
    expect(tab.main.locator("blockquote")).to_have_text("what do we keep in Redis")


def test_the_timeline_follows_either_clock(tab):
    tab.open("timeline?kind=memory&since=2026-06-01&until=2026-06-14")
    tab.page.get_by_role("button", name="Learned").click()
    expect(tab.page.get_by_role("button", name="Learned")).to_have_attribute("aria-pressed", "true")
    rows = tab.panel("Latest first").get_by_role("listitem")
    expect(rows.nth(1)).to_contain_text("2026-06-132026-06-22Refunds failed for an hour")
    expect(rows).to_have_count(4)


@pytest.mark.parametrize(("width", "theme"), [(340, "light"), (1240, "dark")])
def test_every_page_fits_and_has_no_error(story, shop, tab_at, width, theme):
    note = scene.pattern_about(shop, "pip").id
    pages = ["review", "sessions", "session/s-night", "notes", "notes?q=stripe", "timeline?q=stripe", "timeline"]
    pages += ["entities", "entities/Stripe", "history", f"history/{note}", f"note/{note}", ""]
    with tab_at(story.link, viewport={"width": width, "height": 800}, color_scheme=theme) as tab:
        tab.open()
        for place in pages:
            tab.main.evaluate("(main, place) => { main.ariaBusy = 'true'; location.hash = place }", f"#/{place}")
            tab.settle()
            expect(tab.main.locator(".panel").first).to_be_visible()
            assert tab.page.get_by_role("alert").all_inner_texts() == [], place
            assert tab.page.evaluate("() => document.documentElement.scrollWidth") <= width, place
        red = int(re.search(r"\d+", tab.page.evaluate("() => getComputedStyle(document.body).color"))[0])
        assert (red > 128) == (theme == "dark")
