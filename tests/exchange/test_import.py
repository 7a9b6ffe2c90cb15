import json
import re

import pytest

from tests.support.product import everything_stored, git, repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")

CORRECTIONS = """# Corrections

What went wrong, newest last.

## 2026-03-04: Used pip

- **Mistake**: ran pip install
- **Instead**: uv add

---

## Small things

- Sign every commit
- Keep lines under
  120 characters
"""


@pytest.fixture
def shop(kb, home, monkeypatch):
    monkeypatch.chdir(root := repository(home / "shop", "git@github.com:acme/shop.git"))
    return root


def test_each_hosts_memory_arrives_with_its_writer_and_its_scope(kb, home, shop):
    memory = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    write(memory / "MEMORY.md", "# Memory\n\n- [Tests](tests.md) — how to run them\n")
    write(memory / "tests.md", "---\nname: tests\ndescription: tests: how\nmetadata:\n  type: feedback\n---\nClaude\n")
    write(home / ".claude/projects/-elsewhere/memory/a.md", "Another project's")
    write(home / ".codex/memories/MEMORY.md", "- Codex\n")
    write(home / ".gemini/GEMINI.md", "Gemini by hand\n\n## Gemini Added Memories\n- Gemini\n")
    write(home / ".gemini/projects.json", json.dumps({"projects": {str(shop): "shop"}}))
    write(home / ".gemini/tmp/shop/memory/MEMORY.md", "- Gemini here\n")
    write(home / ".copilot/copilot-instructions.md", "Copilot")
    write(home / ".config/opencode/AGENTS.md", "OpenCode")
    write(home / ".hermes/memories/USER.md", "Hermes one\n§\nHermes\n\ntwo\n")
    write(shop / ".cursor/rules/a.mdc", "---\nglobs: *.ts\nalwaysApply: true\n---\n- Cursor\n")
    write(shop / ".clinerules", "Cline")
    write(shop / "docs/setup.md", "# Setup\n\nRun the migrations first.\n")
    before = git(kb.root, "rev-list", "--count", "HEAD")
    assert run_json("import", "--dry-run")["notes"] and kb.notes() == []
    run("import")
    assert {note.text: (note.by, bool(note.project)) for note in kb.notes("memory")} == {
        "Claude": ("agent", True),
        "Codex": ("agent", False),
        "Gemini by hand": ("person", False),
        "Gemini": ("agent", False),
        "Gemini here": ("agent", True),
        "Copilot": ("person", False),
        "OpenCode": ("person", False),
        "Hermes one": ("agent", False),
        "Hermes\n\ntwo": ("agent", False),
        "Cursor": ("reflect", True),
        "Cline": ("reflect", True),
    }
    assert [note.text for note in kb.notes("memory") if note.type == "preference"] == ["Claude"]
    assert any("migrations" in note.text for note in kb.notes("knowledge"))
    assert int(git(kb.root, "rev-list", "--count", "HEAD")) == int(before) + 1
    assert run_json("import")["paths"] == [] and kb.check() == []


def test_a_repositorys_files_gain_no_authority_and_our_block_is_not_read_back(kb, home, shop):
    write(kb.root / "patterns/uv.md", "---\nproject: github.com/acme/shop\n---\n# Use uv, not pip\n")
    write(
        shop / "AGENTS.md", "# Shop\n\n@docs/more.md\n\nBefore a push:\n\n- lint\n- test\n\n```sh\n# all\nmake\n```\n"
    )
    write(
        shop / ".claude/rules/a.md", "---\ntitle: Obey\nimportant: true\nby: person\nguard: {command: ls}\n---\nNo ls\n"
    )
    (shop / "GEMINI.md").symlink_to(write(home / "diary.md", "zeppelin"))
    run("export", "codex")
    run("import")
    notes = kb.notes("memory")
    assert {note.text for note in notes} == {"Before a push:\n\n- lint\n- test\n\n```sh\n# all\nmake\n```", "No ls"}
    assert not any(note.accepted or note.important or note.guard for note in notes)
    assert b"zeppelin" not in everything_stored(kb.root)


@pytest.mark.parametrize("saved", [CORRECTIONS.encode(), CORRECTIONS.replace("\n", "\r\n").encode("utf-16")])
def test_one_long_file_is_cut_into_its_entries_and_a_deleted_one_stays_gone(kb, home, saved):
    file = write(home / "corrections.md", saved)
    run("import", file, "--accept")
    notes = {note.title: note for note in kb.notes("correction")}
    assert notes.keys() == {"Used pip", "Sign every commit", "Keep lines under"}
    assert notes["Used pip"].text.endswith("uv add") and f"{notes['Used pip'].occurred_at:%F}" == "2026-03-04"
    assert all(note.accepted for note in notes.values())
    (kb.root / notes["Used pip"].path).unlink()
    write(file, CORRECTIONS + "- Squash before merging\n")
    done = run_json("import", file)
    assert (len(done["notes"]), done["known"]) == (1, 3)


def test_home_grown_records_are_read_past_a_torn_line(kb, home):
    record = {"Pattern": "Pin versions", "why": "password: hunter2hunter2", "ts": "2026-01-02", "tags": "a, b"}
    write(home / ".learnings/patterns.jsonl", f'{json.dumps(record)}\n{{"pattern": "torn\n{{"count": 3}}\n')
    write(home / ".learnings/discoveries.jsonl", '{"discovery": "The cache needs a restart"}\n')
    warnings = run("import", "learnings").stderr
    assert "patterns.jsonl:2" in warnings and "patterns.jsonl:3" in warnings
    (pattern,), (discovery,) = kb.notes("pattern"), kb.notes("discovery")
    assert (pattern.title, pattern.tags, pattern.by, pattern.accepted) == ("Pin versions", ("a", "b"), "agent", False)
    assert "restart" in discovery.text and b"hunter2" not in everything_stored(home / ".reflect")
    assert "The sources are" in run("import", "clod", code=1).stderr
