"""A skill that the person has accepted or written is only ever offered patches."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.manual import ROOT
from tests.support.product import REFLECT, repository, run, shell, write
from tests.support.routines import release

pytestmark = pytest.mark.usefixtures("no_vectors")
CORRECTION = "No, sign the tag with the release key this time"
OWN = "---\r\ndescription: Ship it\r\n---\r\n1. Tag it: `git tag v$1`\r\n2. Run `npm publish`\r\n"


def patches(kb):
    return [card for card in kb.cards() if card["id"].startswith("patch-")]


@pytest.fixture
def shop(home, monkeypatch):
    monkeypatch.chdir(root := repository(home / "shop", "git@github.com:acme/shop.git"))
    for number in range(3):
        release(number, cwd=root)
    return root


@pytest.mark.parametrize("lasting", [True, False])
def test_a_correction_in_a_later_run_is_offered_as_a_diff_of_its_step(kb, home, shop, lasting):
    kb.learn(home / "chats")
    assert "run `reflect export` in github.com/acme/shop" in run("accept", "s-release").stdout
    accepted = kb.get("s-release").text
    release(3, CORRECTION, ask="/release", cwd=shop)
    kb.learn(home / "chats")
    [card] = patches(kb)
    line = f"   - The user has said here: “{CORRECTION}”."
    assert f" 2. Tag it with `git tag v<version>`.\n+{line}\n 3. Push" in card["body"]
    assert (kb.get("s-release").text, card["sources"][0]["session"]) == (accepted, "r3")
    kb.review([{"id": card["id"], "lasting": lasting, "lesson": "Sign it with the release key" if lasting else None}])
    assert ("<version>`.\n   - Sign it with the release key.\n3. Push" in kb.get("s-release").text) == lasting
    release(4, cwd=shop)
    kb.learn(home / "chats")
    assert patches(kb) == []


def test_accepting_at_a_terminal_offers_to_export_the_skill_alone(kb, home, shop):
    kb.learn(home / "chats")
    write(kb.root / "patterns/uv.md", "---\nproject: github.com/acme/shop\n---\n# Use uv\n")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    done = subprocess.run([REFLECT, "accept", "s-release"], stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard), os.close(terminal)
    assert "Put /release into your agents' folders now?" in done.stdout
    assert sorted(file.name for file in shop.iterdir()) == [".agents", ".claude", ".git"]
    assert (shop / ".claude/skills/release/SKILL.md").is_file()


def test_a_new_pattern_of_its_activity_waits_before_it_enters_an_accepted_skill(kb, home, shop):
    kb.learn(home / "chats")
    kb.accept("s-release")
    release(3, "Always ask Sam before publishing", cwd=shop)
    kb.learn(home / "chats")
    [card], [pattern] = patches(kb), kb.notes("patterns")
    assert "Sam" not in kb.get("s-release").text
    kb.review([{"id": card["id"], "lasting": True}])
    assert kb.get("s-release").derived_from == (pattern.id,)
    assert f"   - Always ask Sam before publishing. <!-- {pattern.id}" in kb.get("s-release").text


@pytest.mark.parametrize("path", ["shop/.claude/commands/ship.md", ".agents/skills/release/SKILL.md"])
def test_the_persons_own_command_gets_a_patch_and_no_twin(kb, home, shop, path):
    own = write(home / path, OWN)
    kb.learn(home / "chats")
    [card] = patches(kb)
    assert (kb.notes("skills"), card["text"]) == ([], "Run `make test` too, as 3 of 3 runs did")
    verdicts = json.dumps([{"id": card["id"], "lasting": True}])
    run("review", "--apply", "-", "--accept", "--dry-run", stdin=verdicts)
    run("review", "--apply", "-", stdin=verdicts, code=1)
    assert own.read_bytes() == OWN.encode()
    run("review", "--apply", "-", "--accept", stdin=verdicts)
    assert own.read_bytes() == f"{OWN}\r\n## Rules\r\n\r\n- {card['text']}.\r\n".encode()


def test_a_plugins_skill_for_the_job_is_left_alone(kb, home, shop):
    write(home / ".claude/plugins/cache/market/tools/1.0/skills/release/SKILL.md", OWN)
    release(3, shell("make test"), CORRECTION, ask="/tools:release", cwd=shop)
    kb.learn(home / "chats")
    assert (kb.notes("skills"), patches(kb)) == ([], [])


@pytest.mark.parametrize("lasting", [True, False])
def test_review_offers_to_retire_the_unaccepted_skills_of_the_first_release(kb, lasting):
    frozen = ROOT / "tests/frozen/format-1/kb"
    for folder in ("skills", "patterns", "corrections"):
        shutil.copytree(frozen / folder, kb.root / folder, dirs_exist_ok=True)
    old = [skill.id for skill in kb.notes("skills") if not skill.accepted]
    assert old and [card["id"] for card in kb.cards() if card["kind"] == "skill"] == ["retire-old-skills"]
    kb.review([{"id": "retire-old-skills", "lasting": lasting}])
    assert [kb.get(name).status == "expired" for name in old] == [lasting] * len(old)
    assert [card["id"] for card in kb.cards() if card["id"] in old] == ([] if lasting else old)
