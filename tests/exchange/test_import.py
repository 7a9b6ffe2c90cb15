import json
import re
from pathlib import Path

import pytest

from reflect.exchange.importing.items import items
from reflect.model.note import digest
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
    assert notes.keys() == {"Used pip", "Small things: Sign every commit", "Small things: Keep lines under"}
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


def imported(name, text):
    return [item.text for item in items(Path(name), text)]


@pytest.mark.parametrize(
    ("name", "text", "notes"),
    [
        ("CLAUDE.md", "# Mine\n## Never\n- Force-push\n- Skip tests", ["Never: Force-push", "Never: Skip tests"]),
        ("CLAUDE.md", "# Never\n- Force-push", ["Never: Force-push"]),
        ("tests.md", "# Old tests\n- Mock the clock", ["Old tests: Mock the clock"]),
        ("AGENTS.md", "**Do not**\n\n- Commit it", ["**Do not**\n\n- Commit it"]),
        ("AGENTS.md", "### Bad\n\n```js\neval(x)\n```", ["Bad:\n\n```js\neval(x)\n```"]),
        (
            "AGENTS.md",
            "## Prices are whole cents\n## Release\n1. Tag\n2. Push",
            ["Prices are whole cents", "Release:\n\n1. Tag\n2. Push"],
        ),
        ("AGENTS.md", "- Mine\n\n<claude-mem-context>\n- Theirs\n</claude-mem-context>", ["Mine"]),
        ("a.mdc", "---\nglobs: old/**\nalwaysApply: false\n---\n- No async", ["For `old/**`: No async"]),
        ("a.mdc", "---\ndescription: Migrations\n---\n- No locks", ["For work on “Migrations”: No locks"]),
        (
            "t.instructions.md",
            '---\nname: T\napplyTo: "*.spec.ts"\n---\nIds are fine',
            ["For `*.spec.ts`: Ids are fine"],
        ),
        ("corrections.md", "## Never\n- Use pip", ["Never: Use pip"]),
        (
            "LEARNINGS.md",
            "# L\n## [LRN-1] fix\n**Logged**: 2026-03-11\n### Summary\nUse 203 dpi.\n### Details\nIt clips.\n"
            "## [LRN-2] x\nTwo",
            [
                "# Use 203 dpi.\n\n**Logged**: 2026-03-11\n### Summary\nUse 203 dpi.\n### Details\nIt clips.",
                "# [LRN-2] x\n\nTwo",
            ],
        ),
        (".learnings/2026-04-02-a.md", "# Scales\n## Learned\n- Grams", ["# Scales\n\n## Learned\n- Grams"]),
    ],
)
def test_a_note_keeps_what_governs_it(name, text, notes):
    assert imported(name, text) == notes


def test_a_long_list_is_cut_and_each_item_keeps_its_label():
    text = "Never:\n" + "".join(f"- Touch the table number {number} by hand\n" for number in range(50))
    assert imported("AGENTS.md", text)[7] == "Never: Touch the table number 7 by hand"


def test_imported_nested_and_moved_files_are_found_and_no_scope_is_widened(kb, home, shop):
    game = repository(home / "game", "git@github.com:acme/game.git")
    write(shop / "CLAUDE.md", "@.agents/style.md\n")
    write(shop / ".agents/style.md", "- Cents\n")
    write(shop / "web/AGENTS.md", "- Grid\n")
    write(home / ".claude/settings.json", '{"autoMemoryDirectory": "~/kept"}')
    write(home / "kept/db.md", "---\nname: db\n---\nReal database\n")
    groups = f"# Task Group: ship\n\napplies_to: cwd={game}; reuse_rule=here\n\n## Task 1: a\n\n### keywords\n\n- b\n\n"
    groups += (
        "## Knowledge\n\n- Push live [Task 1]\n\n# Task Group: other\n\napplies_to: cwd=any\n\n## Knowledge\n\n- Lost\n"
    )
    write(home / ".codex/memories/MEMORY.md", groups)
    assert "names no folder" in run("import").stderr
    assert {note.text: (note.project, note.applies_to and note.applies_to.paths) for note in kb.notes("memory")} == {
        "Cents": ("github.com/acme/shop", None),
        "For `web/**`: Grid": ("github.com/acme/shop", ("web/**",)),
        "Real database": ("github.com/acme/shop", None),
        "ship > Knowledge: Push live": ("github.com/acme/game", None),
    }


def in_force(kb):
    return {note.text for note in kb.notes("memory", status="active")}


def test_what_leaves_its_source_is_retired_unless_the_person_has_taken_it_over(kb, home, shop):
    write(shop / "AGENTS.md", first := "- One\n- Two\n- Three\n- Four\n")
    write(home / ".claude/rules/own.md", "- Mine\n")
    run("import")
    notes = {note.text: note for note in kb.notes("memory")}
    kb.accept(notes["Three"].id)
    kb.forget(notes["Four"].id)
    write(shop / "AGENTS.md", "## Count\n- One\n- Four\n")
    (home / ".claude/rules/own.md").unlink()
    assert len(run_json("import", "codex")["retired"]) == 2
    assert in_force(kb) == {"Count: One", "Three", "Mine"}
    write(shop / "AGENTS.md", first)
    run("import")
    assert in_force(kb) == {"One", "Two", "Three"} and kb.get(notes["Two"].id).status == "active"


def test_another_machines_own_file_is_not_taken_for_this_ones(kb, home):
    write(home / ".claude/CLAUDE.md", "- Laptop\n")
    run("import")
    write(home / ".reflect/state/machine", "another")
    write(home / ".claude/CLAUDE.md", "- Desktop\n")
    run("import")
    assert in_force(kb) == {"Laptop", "Desktop"}


def test_the_scraps_of_the_first_release_give_way_and_its_deleted_ones_stay_gone(kb, home):
    write(home / ".claude/CLAUDE.md", "## Never\n- Force-push\n- Skip tests\n")
    write(
        kb.root / "memories/m-1.md",
        "---\nid: m-1\nsource: {host: claude-code, file: ~/.claude/CLAUDE.md}\n---\nForce-push\n",
    )
    lines = [
        {"at": "2026-01-01T00:00:00Z", "action": "import", "id": name, "by": "reflect", "evidence": [digest(text, "")]}
        for name, text in (("m-1", "force-push"), ("m-2", "skip tests"))
    ]
    write(kb.root / "ledger/old.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    run("import")
    assert in_force(kb) == {"Never: Force-push"}
