"""The cards that docs/review.md shows, on the example sessions. The terminal and the page have tests of their own."""

import re

from tests.support.manual import ROOT, text_of
from tests.support.product import repository, run, write


def test_the_list_begins_as_the_page_shows(no_vectors, home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-11T18:00:00Z")
    monkeypatch.chdir(shop := repository(home / "shop", "git@github.com:acme/shop.git"))
    for file in [*ROOT.glob("examples/transcripts/*"), *ROOT.glob("examples/features/*")]:
        write(home / "sessions" / file.name, file.read_text(encoding="utf-8").replace("/home/dev/shop", str(shop)))
    run("learn", home / "sessions")
    shown = words_without_ids(re.search(r"(?s)```text\n(.*?)```", text_of("review"))[1])
    assert words_without_ids(run("review", "--list").stdout)[: len(shown)] == shown != []


def words_without_ids(text):
    return [word for word in text.split() if not word.startswith("p-")]
