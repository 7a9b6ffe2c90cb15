"""The docs and the worked example stay true."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from reflect.model import fields, note
from reflect.store.resources import schema
from reflect.store.settings import Settings
from scripts import offered, reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "CONTRIBUTING.md"]


def files_in(folder):
    return {file.relative_to(folder): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_the_worked_example_is_what_the_demo_makes(home):
    command = [sys.executable, ROOT / "examples/demo.py", "--write", home / "made"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    story = ("3× Always run `make test`", "Broken 4 of 10 times", "Missing: run `make test`", "use `release`")
    assert [part for part in story if part not in shown] == []
    assert files_in(home / "made") == files_in(ROOT / "kb"), "run `make kb`"
    assert not (home / ".reflect").exists()


def test_every_page_that_shows_a_command_or_python_has_a_test_that_runs_it():
    showing = [page for page in PAGES[1:] if re.search(r"(?m)^(\$ reflect|reflect |```python)", page.read_text())]
    written = [page.stem for page in showing if f"docs/{page.name}" not in reference.PAGES]
    assert len(written) > 10
    assert [name for name in written if not (ROOT / f"tests/manual/test_{name}.py").exists()] == []


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_what_the_code_says(page):
    assert (ROOT / page).read_text() == reference.PAGES[page](), "run `make docs`"


def test_every_option_is_explained_and_every_example_in_the_help_parses():
    found = dict(offered.commands())
    options = [(name, each) for name in found for each in found[name].params if isinstance(each, click.Option)]
    assert [f"{name} {each.opts[0]}" for name, each in options if not (each.help or each.hidden)] == []
    for example in (each for command in found.values() for each in getattr(command, "examples", ())):
        words = shlex.split(re.split(r" [<>|]", example)[0])
        name = max((name for name in found if f"reflect {example} ".startswith(f"{name} ")), key=len)
        found[name].make_parser(click.Context(found[name])).parse_args(words[name.count(" ") :])


def test_every_guarantee_names_a_test_that_exists():
    rows = re.findall(r"(?m)^\| .+", (ROOT / "docs/guarantees.md").read_text().split("## Best effort")[0])
    named = [re.findall(r"\(\.\./(tests/\S+\.py)\) `(\w+)`", row) for row in rows if not row.endswith("| Test |")]
    assert named and all(named)
    assert [name for row in named for file, name in row if f"def {name}(" not in (ROOT / file).read_text()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings().slots() if f"`{name}`" not in page] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = {(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())}
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert [page.name for page in PAGES[1:] if (PAGES[0], page.relative_to(ROOT).as_posix()) not in links] == []


def test_the_schema_names_the_fields_that_the_code_reads():
    properties = schema("note")["properties"]
    assert properties.keys() == {"text", *fields.READERS}
    assert (tuple(properties["type"]["enum"]), tuple(properties["status"]["enum"])) == (
        note.TYPES,
        note.STORED_STATUSES,
    )
