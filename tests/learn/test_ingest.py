from pathlib import Path

import pytest

from reflect.exchange.ingest.chunking import chunks
from tests.support.product import everything_stored, git, repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")

GUIDE = """# Billing

How invoices are made.

## Refunds

A refund needs two approvals, même à Zürich.

### Partial

Only whole line items.

## Dunning

Remind after seven days.
"""
CODE = '''"""Invoices."""


class Invoice:
    """One bill."""

    # In cents.
    @property
    def total(self):
        return sum(self.lines)
'''


@pytest.fixture
def shop(home):
    root = repository(home / "shop", "git@github.com:acme/shop.git")
    write(root / "docs/guide.md", GUIDE)
    write(root / "src/invoice.py", CODE)
    return root


def titles(kb):
    return {note.title: note for note in kb.notes("knowledge")}


def test_chunks_follow_headings_and_definitions_and_link_to_their_parents(kb, shop):
    assert run_json("ingest", shop)["files"] == 2
    notes = titles(kb)
    refunds, total = notes["docs/guide.md › Billing › Refunds"], notes["src/invoice.py › Invoice › total"]
    assert notes["docs/guide.md › Billing › Refunds › Partial"].relations == {"part_of": [refunds.id]}
    assert total.relations == {"part_of": [notes["src/invoice.py › Invoice"].id]}
    assert total.text.startswith("```py\n    # In cents.\n    @property")
    assert {(note.by, note.project) for note in notes.values()} == {("reflect", "github.com/acme/shop")}
    assert kb.recall("refund approvals", project="*").results[0].id == refunds.id
    assert kb.check() == []


@pytest.mark.parametrize(
    ("name", "text", "trails"),
    [
        ("a.go", "package a\n\n// Run runs.\nfunc (s *S) Run() {\n\tif x {\n\t}\n}\n", [(), ("Run",)]),
        (
            "a.ts",
            "import x;\nexport class A {\n  load(id: string) {\n  }\n}\nconst f = () => 1\n",
            [(), ("A",), ("A", "load"), ("f",)],
        ),
        ("a.rst", "Top\n===\n\nOne.\n\nBelow\n-----\n\nTwo.\n", [(), ("Top",), ("Top", "Below")]),
        ("a.py", "x = (\ndef broken(:\n", [(), ("broken",)]),
    ],
)
def test_other_languages_are_cut_too(name, text, trails):
    assert [chunk.trail for chunk in chunks(name, text)] == trails


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_second_run_changes_nothing_however_the_file_was_saved(kb, shop, encoding):
    kb.ingest([shop])
    write(shop / "docs/guide.md", GUIDE.replace("\n", "\r\n").encode(encoding))
    done = kb.ingest([shop])
    assert (done.unchanged, done.applied.paths) == (2, ())


def test_a_change_is_one_line_and_a_deleted_source_is_withdrawn(kb, shop):
    kb.ingest([shop])
    write(shop / "docs/guide.md", GUIDE.replace("two approvals", "three\napprovals"))
    assert "three" in kb.ingest([shop], dry_run=True).applied.diff
    kb.ingest([shop / "docs"])
    assert git(kb.root, "show", "--numstat", "--format=", "--", "knowledge").split()[:2] == ["1", "1"]
    (shop / "docs/guide.md").unlink()
    assert kb.ingest([shop / "src"]).withdrawn == 0
    assert kb.ingest([shop / "docs"]).withdrawn == 1
    assert all(title.startswith("src/") for title in titles(kb))
    write(shop / "docs/guide.md", GUIDE)
    assert kb.ingest([shop]).chunks == 5


def test_a_folder_that_cannot_be_read_stops_nothing_and_keeps_its_chunks(kb, shop, monkeypatch):
    kb.ingest([shop])
    write(shop / "src/tax.py", "RATE = 19\n")
    before, listing = set(titles(kb)), Path.iterdir

    def refuse_docs(folder):
        if folder.name == "docs":
            raise PermissionError(13, "Permission denied", str(folder))
        return listing(folder)

    monkeypatch.setattr(Path, "iterdir", refuse_docs)
    done = kb.ingest([shop])
    assert (done.files, done.withdrawn) == (1, 0)
    assert [problem.message for problem in done.problems] == ["left out: Permission denied"]
    assert set(titles(kb)) == before | {"src/tax.py"}


def test_a_duplicate_is_stored_once_and_moves_when_its_holder_goes(kb, shop):
    write(shop / "docs/later.md", "# Other\n\nRemind after  seven days.\n")
    assert kb.ingest([shop]).duplicates == 1
    (shop / "docs/guide.md").unlink()
    kb.ingest([shop])
    assert [note.title for note in kb.notes("knowledge") if "seven" in note.text] == ["docs/later.md › Other"]


def test_what_the_person_edits_or_deletes_stays_so(kb, shop):
    kb.ingest([shop])
    file = kb.root / titles(kb)["docs/guide.md"].path
    lines = file.read_text().replace("seven", "ten").splitlines(keepends=True)
    write(file, "".join(line for line in lines if "whole line items" not in line))
    assert kb.ingest([shop]).applied.paths == ()
    write(shop / "docs/guide.md", GUIDE.replace("seven", "nine"))
    kb.ingest([shop])
    assert "ten days" in (text := file.read_text()) and "nine days" in text and "whole line items" not in text
    assert kb.check() == []


def test_what_is_ignored_private_or_no_text_is_left_out(kb, home, shop):
    write(shop / ".gitignore", "*.log\nbuild/\n!\n")
    write(shop / "docs/.gitignore", "draft*\n!kept.log\n")
    for name in ("docs/a.log", "docs/build/a.md", "docs/draft.md", "docs/hr/pay.md", "docs/.env"):
        write(shop / name, f"zeppelin in {name}")
    write(shop / "docs/hr/.noreflect", "")
    write(shop / "docs/kept.log", "Wanted after all")
    write(shop / "docs/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rzeppelin")
    write(shop / "docs/mixed.md", "# A\n\nOpen. <private>\n\n# B\n\nzeppelin </private>\n")
    (shop / "docs/link.md").symlink_to(write(home / "outside.md", "zeppelin"))
    warnings = run("ingest", shop / "docs").stderr
    assert all(reason in warnings for reason in ("holds secrets", "not text", ".noreflect"))
    assert b"zeppelin" not in everything_stored(home / ".reflect")
    assert "docs/kept.log" in titles(kb)
    assert "no such file" in run("ingest", shop / "nope", code=1).stderr
