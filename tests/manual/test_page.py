import httpx
import pytest

from tests.page.browsing import ui
from tests.support.manual import commands
from tests.support.product import eventually, write

PATTERN = "p-use-uv-not-pip-81d0"


@pytest.mark.services
def test_the_commands_do_what_the_page_says(no_vectors, kb, home, monkeypatch):
    write(kb.root / f"patterns/{PATTERN}.md", f"---\nid: {PATTERN}\n---\n# Use uv, not pip\n")
    write(home / "browser", f'#!/bin/sh\necho "$1" > {home}/opened\n').chmod(0o755)
    monkeypatch.setenv("BROWSER", str(home / "browser"))
    plain, at_a_note = (arguments[1:] for arguments in commands("page"))
    with ui(*plain, opens=True):
        opened = eventually(lambda: (home / "opened").exists() and (home / "opened").read_text().strip())
        assert "<title>reflect</title>" in httpx.get(opened, timeout=120, trust_env=False).text
    with ui(*at_a_note) as link:
        assert f"/#/note/{PATTERN}?token=" in link
