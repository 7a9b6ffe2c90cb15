"""The docs and the worked example stay true."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reflect.model import fields, note
from reflect.store.resources import schema
from reflect.store.settings import Settings
from tests.support.product import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def files_in(folder):
    return {file.relative_to(folder): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_the_worked_example_is_what_the_demo_makes(home):
    command = [sys.executable, ROOT / "examples/demo.py", "--write", home / "made"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Instead: uv add" in shown
    assert files_in(home / "made") == files_in(ROOT / "kb"), "run `make kb`"
    assert not (home / ".reflect").exists()


@pytest.mark.parametrize("page", ["learning", "files", "recall", "settings"])
def test_the_commands_that_a_page_shows_run(no_vectors, home, page):
    shutil.copytree(ROOT / "examples/transcripts", home / "transcripts")
    if page != "learning":
        run("learn", home / "transcripts")
    commands = re.findall(r"(?m)^\$ reflect(.*)", (ROOT / "docs" / f"{page}.md").read_text())
    assert commands
    for command in commands:
        assert run(*shlex.split(command.replace("~", str(home)))).output


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings().slots() if f"`{name}`" not in page] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = {(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())}
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert [page.name for page in PAGES[1:] if (PAGES[0], f"docs/{page.name}") not in links] == []


def test_the_schema_names_the_fields_that_the_code_reads():
    properties = schema("note")["properties"]
    assert properties.keys() == {"text", *fields._READERS}
    assert (tuple(properties["type"]["enum"]), tuple(properties["status"]["enum"])) == (
        note.TYPES,
        note.STORED_STATUSES,
    )
