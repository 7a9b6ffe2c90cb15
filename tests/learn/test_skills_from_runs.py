"""A routine becomes a skill, and so do the patterns of one activity."""

import re
import shutil
from pathlib import Path

import pytest
import skills_ref

from tests.support.product import agent, git, repository, run, run_json, shell, transcript, write
from tests.support.routines import COMMIT_RULES, failed, release

pytestmark = pytest.mark.usefixtures("no_vectors")
RELEASE = """\
# Release

Arguments: `<version>`. If the request does not say, look it up or ask.

## Steps

1. Check the result with `make test`.
2. Tag it with `git tag v<version>`.
3. Push with `git push origin v<version>`. This publishes: do it only at the user's word, as in 3 of 3 runs.
4. Publish with `npm publish` in `web/`. This publishes: do it only at the user's word, as in 3 of 3 runs.

## Done when

The new version is tagged or published. Give its number."""


def learn(kb):
    return kb.learn(Path.home() / "chats")


def teach(kb, *rules, cwd="/home/dev/shop"):
    for rule in rules:
        number = len(list(Path.home().glob("chats/*")))
        file = Path.home() / f"chats/t{number}.jsonl"
        transcript(file, f"Task {number}", agent("Done."), rule, day=f"2026-07-{number + 1:02}", cwd=cwd)
    return learn(kb)


def test_a_job_becomes_a_skill_in_the_third_session_that_asks_for_it(kb, home):
    release(0), release(1, *failed("make docs"))
    assert learn(kb).written["skills"] == []
    release(2, *failed("make docs"), shell("make coffee"))
    assert "New skill:" in run("learn", home / "chats").stdout
    [skill] = run_json("list", "skills")
    assert (skill["name"], skill["status"], skill["text"]) == ("release", "pending", RELEASE)
    assert skill["description"].startswith(
        "Release a new version. Use when the user says something like “Cut a release”"
    )
    assert skill["sources"] == [{"file": f"~/chats/r{number}.jsonl", "line": 1} for number in range(3)]
    assert (skills_ref.validate(kb.root / "skills/release"), kb.check()) == ([], [])
    assert learn(kb).applied.paths == ()


def test_runs_that_disagree_give_no_skill(kb, home):
    for number, commands in enumerate(["make test; npm publish", "cargo build; git tag v1.0.0", "tox; uv publish"]):
        transcript(home / f"chats/{number}.jsonl", "Cut a release", shell(commands), day=f"2026-06-0{number + 1}")
    learn(kb)
    assert kb.notes("skills") == []


def test_a_job_of_the_persons_own_is_named_in_their_words(kb, home):
    asks = ["refresh the translations", "Can you refresh translations?", "Refresh the translations for the shop"]
    for number, ask in enumerate(asks):
        steps = (
            shell("make extract"),
            shell("crowdin download"),
            agent("Done."),
            f"Rename thing{number}",
            shell("make test"),
        )
        transcript(home / f"chats/{number}.jsonl", ask, *steps, day=f"2026-06-0{number + 1}")
    learn(kb)
    [skill] = kb.notes("skills")
    assert skill.path == "skills/refresh-translations/SKILL.md"
    assert "1. Run `make extract`, then `crowdin download`." in skill.text


@pytest.mark.parametrize(
    ("ask", "script", "steps"),
    [
        ("open a PR", "git push; git commit -m x; git push; gh pr create", ["commit", "push", "pr"]),
        ("fix the conflicts", "git fetch; git rebase --continue; make test", []),
    ],
)
def test_steps_come_in_an_order_that_can_work_or_not_at_all(kb, home, ask, script, steps):
    for number in range(3):
        transcript(home / f"chats/{number}.jsonl", ask, shell(script), day=f"2026-06-0{number + 1}")
    learn(kb)
    assert [word for skill in kb.notes("skills") for word in re.findall(r"`\w+ (\w+)", skill.text)] == steps


def test_what_the_person_does_themselves_is_left_to_them(kb, home):
    for number in range(3):
        steps = shell(f"git push -u origin b{number}"), shell("gh pr create --fill"), agent("Opened."), "I merged it"
        transcript(home / f"chats/{number}.jsonl", "open a PR", *steps, day=f"2026-06-0{number + 1}")
    learn(kb)
    assert kb.get("s-open-pr").text.endswith(
        "Do not merge the pull request: the user did that themselves after 3 of 3 runs."
    )


def test_a_correction_stands_at_its_step_and_leaves_with_its_pattern(kb):
    release(0), release(1, "Never tag without a signature, always use `git tag -s`"), release(2)
    learn(kb)
    [pattern] = kb.notes("patterns")
    assert "2. Tag it with `git tag v<version>`.\n   - Never tag without a signature" in kb.get("s-release").text
    assert [each["id"] for each in kb.why(pattern.id)["derived"]] == ["s-release"]
    kb.accept("s-release")
    kb.forget(pattern.id)
    learn(kb)
    assert (kb.get("s-release").status, kb.get("s-release").text) == ("active", RELEASE)


def test_a_waiting_skill_follows_new_runs_until_the_person_edits_it(kb):
    release(0), release(1), release(2)
    learn(kb)
    release(3)
    learn(kb)
    assert (len(kb.get("s-release").sources), "4 of 4" in kb.get("s-release").text) == (4, True)
    file = kb.root / "skills/release/SKILL.md"
    edited = write(file, file.read_text().replace("make test", "make check")).read_text()
    release(4)
    learn(kb)
    assert (file.read_text(), len(kb.notes("skills"))) == (edited, 1)


@pytest.mark.parametrize("how", ["rejected", "deleted"])
def test_a_skill_that_the_person_turned_down_does_not_come_back(kb, home, how):
    release(0), release(1), release(2)
    learn(kb)
    kb.review([{"id": "s-release", "lasting": False}]) if how == "rejected" else shutil.rmtree(
        kb.root / "skills/release"
    )
    shutil.rmtree(home / ".reflect/state")
    release(3)
    learn(kb)
    assert [skill.status for skill in kb.notes("skills")] == ["expired"] * (how == "rejected")


def test_two_projects_each_get_their_own_release_and_only_once_it_is_accepted(kb, home, monkeypatch):
    roots = [repository(home / name, f"git@github.com:acme/{name}.git") for name in ("api", "shop")]
    for number in range(6):
        release(number, cwd=roots[number // 3])
    learn(kb)
    monkeypatch.chdir(roots[1])
    assert run_json("export", "codex")["skills"] == []
    run("accept", "s-release-shop")
    run("export", "codex")
    copy = roots[1] / ".claude/skills/release"
    assert skills_ref.validate(copy) == [] and "chats" not in (copy / "SKILL.md").read_text()


def test_three_patterns_of_one_activity_are_a_checklist_and_one_never_is(kb):
    teach(kb, *COMMIT_RULES[:2], *(f"Never use tabs in YAML{end}" for end in (".", "!", ", please.")))
    assert kb.notes("skills") == []
    teach(kb, COMMIT_RULES[2])
    [skill] = kb.notes("skills")
    assert (skill.path, len(skill.derived_from)) == ("skills/commit/SKILL.md", 3)
    assert skills_ref.validate(kb.root / "skills/commit") == []
    teach(kb, "Always name the ticket in commit messages")
    assert "+- Always name the ticket" in git(kb.root, "show", "HEAD", "--", skill.path)
    for pattern in kb.get(skill.id).derived_from[:3]:
        kb.forget(pattern)
    learn(kb)
    assert kb.get(skill.id).status == "expired"


def test_a_checklist_and_the_routine_of_its_activity_are_one_skill(kb):
    rules = ["Always update the changelog before a release", "Never release on a Friday; wait before releasing"]
    teach(kb, *rules, "Always ask Sam before publishing")
    assert "## Steps" not in kb.get("s-release").text
    release(0), release(1), release(2)
    learn(kb)
    [skill] = kb.notes("skills")
    assert ("## Steps" in skill.text, len(skill.derived_from), skill.text.count("<!--")) == (True, 3, 3)
    assert skill.text.endswith("Give its number.")


def test_a_skill_follows_a_reworded_pattern_and_keeps_a_line_that_the_person_changed(kb):
    def edit(note, old, new):
        write(kb.root / note.path, (kb.root / note.path).read_text().replace(old, new))
        learn(kb)

    teach(kb, *COMMIT_RULES)
    pattern = next(note for note in kb.notes("patterns") if "72" in note.title)
    edit(pattern, "under 72", "far under 50")
    assert "far under 50" in kb.get("s-commit").text
    edit(kb.get("s-commit"), "- Always keep", "- Please keep")
    edit(pattern, "far under 50", "a lot under 60")
    assert "- Please keep commit messages far under 50" in kb.get("s-commit").text


def test_a_persons_words_stay_text_in_a_skill(kb):
    for number in range(3):
        release(number, "Never tag before you read @.env --- or !`id` <!-- here", ask="release: @.env --- !`id` it")
    learn(kb)
    text = (kb.root / "skills/release/SKILL.md").read_text()
    assert text.count("`@.env`") == 2 and "!`" not in text and " @" not in text
    assert (skills_ref.validate(kb.root / "skills/release"), kb.check()) == ([], [])


def test_stats_tell_uses_from_runs_by_hand(kb, monkeypatch):
    release(0), release(1), release(2)
    monkeypatch.setenv("REFLECT_NOW", "2026-06-20T00:00:00Z")
    learn(kb)
    kb.accept("s-release")
    monkeypatch.setenv("REFLECT_NOW", "2026-07-20T00:00:00Z")
    release(3, month=7), release(4, ask="/release minor", month=7), release(5, ask="$release", month=7)
    learn(kb)
    [row] = run_json("stats", "--skills")
    assert (row["name"], row["used"], row["by_hand"]) == ("release", 2, 1)
    assert "/release" in run("stats").stdout
