"""How soon a decision shows the next card, at the terminal and on the page, with many lessons that wait.

python -m benchmarks.review [--lessons 1000] [--decisions 8]

Each key is pressed as soon as the card is there, so earlier decisions are still being committed. The page is timed
if Chromium and Playwright are installed.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import termios
import time
from importlib.util import find_spec

from benchmarks.lessons_growth import invented_words
from benchmarks.measuring import REFLECT, scratch_home, timed
from reflect import KnowledgeBase
from tests.support.product import git, write

QUOTES = 2
UNTIL_DRAWN = """key => new Promise(resolve => {
  const lesson = () => document.querySelector(".card .lesson").textContent;
  const [before, start] = [lesson(), performance.now()];
  (document.querySelector("dialog textarea") ?? document.body)
    .dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const look = () => (lesson() === before ? requestAnimationFrame(look) : resolve((performance.now() - start) / 1000));
  requestAnimationFrame(look);
})"""


def fill(kb, lessons):
    rng = random.Random(1)
    for number in range(lessons):
        text = f"Test {invented_words(rng, 2)} before {invented_words(rng, 2)}"
        write(kb.root / f"patterns/p-{number}.md", f"---\nid: p-{number}\nproject: shop\nby: reflect\n---\n# {text}\n")
        for turn in range(QUOTES):
            name, source = f"c-{number}-{turn}", f"{{session: s{rng.randrange(300)}, line: 2}}"
            fields = f"id: {name}\nproject: shop\nsource: {source}\nsupports: [p-{number}]\nby: reflect"
            write(kb.root / f"corrections/{name}.md", f"---\n{fields}\n---\n# {text}\n\n> No, {text.lower()}.\n")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-qm", "Add lessons")
    kb.accept("p-0")  # As after a run of learning, the index is built and what follows from the lessons is made.


def at_the_terminal(keys):
    ours, theirs = os.openpty()

    def press(key):
        os.write(ours, key.encode())
        screen = b""
        while b"[q]uit" not in screen:
            screen += os.read(ours, 65536)
        while termios.tcgetattr(theirs)[3] & termios.ICANON:  # It does not take a key yet.
            time.sleep(0.001)

    with subprocess.Popen([REFLECT, "review"], stdin=theirs, stdout=theirs, stderr=theirs) as process:
        first = timed(press, "")
        seconds = [timed(press, key) for key in keys]
        os.write(ours, b"q")
    assert process.returncode == 0
    return {"first_card_seconds": round(first, 2), "next_card_ms": spread(seconds)}


def on_the_page(keys):
    from playwright.sync_api import sync_playwright

    from tests.page.browsing import Tab, ui

    with ui() as link, sync_playwright() as playwright:
        flags = ["--no-sandbox"] * (os.geteuid() == 0)
        tab = Tab(playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_context(), link)
        first = timed(tab.open, "review")
        seconds = [tab.page.evaluate(UNTIL_DRAWN, key) for key in keys]
        tab.settle()
        edits = []
        for _ in range(2):
            tab.press("e")
            tab.page.keyboard.type(" at once")
            edits.append(tab.page.evaluate(UNTIL_DRAWN, "Enter"))
            tab.settle()
    return {"first_card_seconds": round(first, 2), "next_card_ms": spread(seconds), "after_an_edit_ms": spread(edits)}


def spread(seconds):
    return {"median": round(statistics.median(seconds) * 1000), "slowest": round(max(seconds) * 1000)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=1000)
    parser.add_argument("--decisions", type=int, default=8, choices=range(2, 13), metavar="2..12")
    given = parser.parse_args()
    pressed = ("ar" * given.decisions)[: given.decisions]
    with scratch_home(), KnowledgeBase() as opened:
        opened.init()
        fill(opened, given.lessons)
        figures = {"commit_ms": spread([timed(opened.accept, f"p-{number}") for number in (1, 2, 3)])}
        figures["terminal"] = at_the_terminal(pressed)
        has_browser = shutil.which("chromium") and find_spec("playwright")
        figures |= {"page": on_the_page(pressed)} if has_browser else {}
        decided = given.decisions + (given.decisions + 2 if has_browser else 0)
        assert len(opened.proposals()) == given.lessons - 4 - decided
    print(json.dumps(figures, indent=2))
