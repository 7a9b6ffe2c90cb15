"""Everything stored has a version, and what a later release wrote is refused untouched."""

import re

import pytest

from reflect.model.confidence import HALF_LIFE_DAYS
from reflect.store.notes.notefile import parse_file
from reflect.store.resources import resource_folder, schema
from reflect.store.settings import Settings
from tests.support.product import run, write

pytestmark = pytest.mark.usefixtures("no_vectors")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("kb/reflect.toml", "format = 7\n"),
        ("kb/reflect.toml", "format = 7\n[recall]\nfusion = 'not invented yet'\n"),
        ("kb/.git/reflect/journal.json", '{"format": 7}'),
        ("kb/.git/reflect/owed.json", '{"format": 7}'),
        ("state/format", "7\n"),
    ],
)
def test_a_later_format_is_refused_untouched(kb, home, file, content):
    written = write(home / ".reflect" / file, content)
    refusal = run("remember", "One", code=1).stderr
    assert f"{written} has format 7" in refusal and "Upgrade reflect" in refusal
    assert (list((kb.root / "memories").iterdir()), written.read_text()) == ([], content)


def test_the_local_state_says_its_format(kb, home):
    assert (home / ".reflect/state/format").read_text() == "1\n"


def test_the_hashes_that_ledgers_and_trust_records_store_never_change():
    data = b"---\nid: p-1\nguard: {command: pip install, action: block}\n---\n# Use uv\n\nNot pip.\n"
    [note] = parse_file("patterns/uv.md", data).notes
    assert (note.hash, note.fingerprint) == ("69f0bb7cb399f173", "c3d9e22f57ad1160")


def test_the_schema_lists_every_ledger_action():
    source = "".join(file.read_text() for file in (resource_folder("schemas").parent / "reflect").rglob("*.py"))
    recorded = set(re.findall(r'change\.record\(\s*"(\w+)"', source))
    assert "remember" in recorded
    assert recorded <= set(schema("ledger")["properties"]["action"]["examples"])


def test_the_settings_start_from_the_models_half_lives():
    assert Settings().half_life.as_mapping() == HALF_LIFE_DAYS
