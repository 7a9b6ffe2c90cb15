"""The review, the overview and the dialogs, as a new user meets them."""

import json
from contextlib import contextmanager
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.page import scene
from tests.page.browsing import Tab, ui
from tests.support.product import agent, eventually, git, repository, spawn, transcript, write

pytestmark = pytest.mark.browser
LONG = "Before you open a pull request, run the linter and the type checker, and update the changelog and the README"


@pytest.fixture
def page(no_vectors, kb, tab_at):
    """Opens a tab on the test's own knowledge base."""

    @contextmanager
    def opened(place="review", **options):
        with ui() as link, tab_at(link, **options) as tab:
            tab.open(place)
            yield tab
            tab.settle()

    return opened


def lessons(kb, *texts):
    """In force and not reviewed, and so cards in this order."""
    for number, text in enumerate(texts):
        write(kb.root / f"patterns/p-{number:02}.md", f"---\nid: p-{number:02}\nby: agent\n---\n# {text}\n")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-qm", "Propose")


def say(kb, home, text, cwd="/home/dev/shop"):
    for day, task in enumerate(("Add coupons", "Rename the basket", "Translate the footer"), start=1):
        messages = (agent(f"Ready {day}."), f"{task}. {text}.", agent("Done."))
        transcript(home / f"chats/s{day}.jsonl", *messages, day=f"2026-06-0{day}", cwd=cwd)
    kb.learn(home / "chats")


def shows(tab, text):
    expect(tab.panel("Card").get_by_role("heading")).to_contain_text(text)


def subjects(kb, number):
    return git(kb.root, "log", f"-{number}", "--format=%s").split("\n")[::-1]


def asked(tab):
    """The question that the browser has put, which the tab has answered with no."""
    eventually(lambda: tab.page.wait_for_timeout(1) or tab.errors)
    return tab.errors.pop()


def test_a_whole_review_from_the_keyboard(tab, shop):
    money, force = (scene.pattern_about(shop, word) for word in ("money", "--force"))
    tab.open()
    expect(tab.panel("Waiting")).to_contain_text("integer cents")
    tab.press("g", "r")
    shows(tab, "integer cents")
    tab.press("j")
    shows(tab, "git push --force")
    expect(tab.panel("Its guard")).to_contain_text("would have caught 1")
    tab.press("w", "a")
    shows(tab, "pip")
    tab.press("r")

    shows(tab, "structlog")
    tab.press("e")
    tab.dialog.get_by_role("textbox").fill("Log with structlog, not print")
    tab.press("Enter")
    shows(tab, "real one")
    tab.press("m")
    tab.page.keyboard.type("structlog")
    expect(tab.dialog.get_by_role("option")).to_have_text(["Log with structlog, not print"])
    tab.press("Enter")
    shows(tab, "integer cents")
    tab.press("r")
    expect(tab.main).to_contain_text("Nothing waits for you")
    tab.settle()

    assert shop.get(force.id).guard == force.guard._replace(action="warn")
    assert scene.pattern_about(shop, "Log with structlog").proof_count == 2
    assert (shop.get(money.id).status, shop.pending(), shop.guards.suggestions()) == ("expired", [], [])
    tab.press("u")
    expect(tab.dialog).to_contain_text("-status: expired")
    tab.press("Enter")
    shows(tab, "integer cents")


def test_five_rejections_reach_the_sixth_card_and_the_order_stays(kb, page):
    lessons(kb, *(f"Keep module{number} small" for number in range(20)))
    with page() as tab:
        expect(tab.panel("Waiting")).to_contain_text("15 left · 5 more can wait")
        tab.press(*"rrrrr")
        shows(tab, "module5 ")
        tab.settle()
        assert subjects(kb, 5) == [f"Reject: Keep module{number} small" for number in range(5)]

        write(kb.root / "patterns/a-first.md", "---\nid: a-first\nby: agent\n---\n# Jump the queue\n")
        tab.page.reload()
        shows(tab, "module5 ")
        expect(tab.panel("Waiting")).to_contain_text("10 left · 6 more can wait")
        tab.panel("Waiting").get_by_label("All").first.check()
        tab.page.get_by_role("button", name="Accept 10").click()
        expect(tab.main).to_contain_text("6 more cards can wait")
        tab.press("n")
        shows(tab, "Jump the queue")
        assert subjects(kb, 1)[0].startswith("Accept 10: Keep module5 small")


def test_the_next_card_waits_for_no_commit_and_a_redraw_meanwhile_does_no_harm(kb, page):
    lessons(kb, "Be brief", "Ask first")
    with page() as tab:
        held = []
        tab.page.route("**/api/review", lambda route: held.append(route))
        tab.press("r")
        shows(tab, "Ask first")
        with tab.page.expect_response("**/api/page/cards"):
            tab.page.evaluate("dispatchEvent(new Event('refresh'))")
        tab.page.evaluate("new Promise(resolve => setTimeout(resolve, 300))")
        held[0].continue_()
        expect(tab.toast).to_contain_text("Rejected: Be brief")


def test_undo_on_a_message_undoes_that_very_change(kb, page):
    lessons(kb, "Be brief", "Ask first")
    with page() as tab:
        tab.press("r")
        expect(tab.toast).to_contain_text("Rejected: Be brief")
        later = kb.remember("Staging runs Postgres 16")
        tab.toast.get_by_role("button", name="Undo").click()
        expect(tab.panel("Waiting")).to_contain_text("2 left")
    assert (kb.get("p-00").status, kb.get(later.id).status) == ("active", "active")


def test_the_card_is_in_view_and_an_untouched_edit_saves_the_whole_sentence(kb, home, page):
    say(kb, home, LONG)
    with page(viewport={"width": 1280, "height": 800}) as tab:
        card = tab.panel("Card")
        for part in (card.get_by_role("heading"), *card.locator("footer button").all()):
            expect(part).to_be_in_viewport(ratio=1)
        expect(card).to_contain_text("said in 3 sessions")
        expect(card.locator("blockquote:has(mark)")).to_have_count(3)
        tab.press("e", "Enter")
        expect(tab.toast).to_contain_text("Accepted")
    assert [note.lesson for note in kb.notes("patterns")] == [LONG]


def test_a_card_that_another_tab_has_decided_keeps_its_text(kb, home, page):
    say(kb, home, LONG)
    with page() as tab:
        tab.press("e")
        tab.dialog.get_by_role("textbox").fill("Lint first")
        other = Tab(tab.page.context, tab.link)
        other.open("review")
        other.press("r")
        expect(other.toast).to_contain_text("Rejected")
        tab.page.bring_to_front()
        tab.press("Enter")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("already decided")
        expect(tab.dialog.get_by_role("textbox")).to_have_value("Lint first")
        tab.expect_error("409")
    assert kb.notes("patterns") == []


def test_typed_text_is_not_lost_unasked_and_spaces_are_refused(kb, page):
    lessons(kb, "Be brief")
    with page() as tab:
        tab.press("e")
        tab.page.keyboard.type(" and kind")
        for _ in range(2):
            tab.press("Escape")
            assert "Discard what you have typed" in asked(tab)
        tab.page.evaluate("history.back()")
        assert "Discard what you have typed" in asked(tab)
        tab.page.evaluate("setTimeout(() => location.reload())")
        assert asked(tab).startswith("dialog:")
        expect(tab.dialog.get_by_role("textbox")).to_have_value("Be brief and kind")

        tab.dialog.get_by_role("textbox").fill("   ")
        tab.press("Enter")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("no words")
    assert subjects(kb, 1) == ["Propose"]


def test_a_held_key_passes_no_notice(kb, page):
    def hold():
        tab.page.keyboard.down("Control")
        tab.page.keyboard.down("Enter")
        expect(tab.dialog.get_by_role("alert")).to_be_visible()
        for _ in range(5):
            tab.page.keyboard.down("Enter")
        tab.page.keyboard.up("Enter")
        tab.press("Enter")
        tab.page.keyboard.up("Control")

    write(kb.root / "patterns/p-pip.md", "---\nid: p-pip\n---\n# Use pip, not uv\n")
    lessons(kb, "Be brief")
    with page() as tab:
        tab.press("e")
        tab.dialog.get_by_role("textbox").fill("Use uv, not pip")
        hold()
        expect(tab.dialog.get_by_role("alert")).to_contain_text("It contradicts “Use pip, not uv”")
        tab.dialog.get_by_role("button", name="Replace that lesson").click()
        expect(tab.toast).to_contain_text("Reworded")
        assert subjects(kb, 2) == ["Propose", "Reword in place of its opposite: Use uv, not pip"]

        tab.open_note("p-00")
        tab.press("e")
        tab.dialog.get_by_role("textbox").fill("# Mine")
        file = write(kb.root / "patterns/p-00.md", by_hand := "---\nid: p-00\n---\n# Theirs\n")
        hold()
        tab.shows("Theirs")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("nothing was written")
        assert file.read_text() == by_hand


def test_the_overview_after_a_first_run_on_a_phone(kb, home, page):
    say(kb, home, "Never run `git push --force`")
    with page("", viewport={"width": 390, "height": 700}) as tab:
        expect(tab.panel("Lessons in force")).to_contain_text("git push --force")
        expect(tab.panel("Health")).to_contain_text("hooks not installed")
        expect(tab.panel("Health")).not_to_contain_text("healthy")
        link = tab.panel("Waiting").get_by_role("link", name="git push --force")
        expect(link).to_be_in_viewport(ratio=1)
        link.click()
        shows(tab, "git push --force")
        expect(tab.page.get_by_role("button", name="Reject")).to_be_in_viewport(ratio=1)


def test_back_closes_a_dialog_and_a_quote_offers_to_correct_its_lesson(kb, home, page):
    say(kb, home, "Never run `git push --force`")
    [pattern] = kb.notes("patterns")
    quote = kb.get(pattern.standing.evidence[0])
    with page("notes") as tab:
        tab.page.evaluate("id => location.hash = `#/note/${id}`", quote.id)
        tab.shows(quote.title)
        tab.press("c")
        tab.page.go_back()
        expect(tab.dialog).to_have_count(0)
        assert quote.id in tab.page.url

        tab.press("c")
        expect(tab.dialog.get_by_label("Correct the lesson itself")).to_be_checked()
        tab.page.keyboard.type("Force-push only your own branch")
        tab.press("Control+Enter")
        tab.shows("Force-push only your own branch")
        assert kb.get(pattern.id).status == "superseded"
        tab.toast.get_by_role("button", name="Undo").click()
        tab.shows(pattern.title)
        assert (kb.get(pattern.id).status, pattern.id in tab.page.url) == ("active", True)


def test_a_lesson_accepted_on_the_page_is_injected_in_the_repository_and_its_worktree(kb, home, page, monkeypatch):
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", "60")

    def given(folder):
        event = {"hook_event_name": "SessionStart", "session_id": uuid4().hex, "cwd": str(folder)}
        return spawn("hook", "claude-code", stdin=json.dumps(event)).stdout

    shop = repository(home / "shop", "git@github.com:acme/shop.git")
    git(shop, "commit", "--allow-empty", "-qm", "Start")
    git(shop, "worktree", "add", "-qb", "fix", home / "shop-fix")
    say(kb, home, LONG, cwd=shop)
    assert "linter" not in given(shop)
    with page() as tab:
        shows(tab, LONG)
        tab.press("a")
        expect(tab.toast).to_contain_text("Accepted")
    assert LONG in given(shop)
    assert LONG in given(home / "shop-fix")
    assert "linter" not in given(repository(home / "blog", "git@github.com:acme/blog.git"))
