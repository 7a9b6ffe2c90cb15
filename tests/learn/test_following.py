"""Everything derived follows its source."""

import json
import shutil

import pytest

from reflect.errors import InvalidInput
from tests.guard.scenes import denied
from tests.learn.test_loop import PIP, teach, titles
from tests.support.product import agent, git, run, run_json, shell, write

pytestmark = pytest.mark.usefixtures("no_vectors")
RULE = "Always use uv, never pip, for depndencies"


def say(kb, times):
    for number in range(times):
        teach(kb, f"s{number}", f"Add library {number}", shell("pip install x"), RULE, day=f"2026-06-0{number + 1}")
    return kb.notes("corrections"), kb.notes("patterns")[0]


def edit(kb, note, old, new):
    write(kb.root / note.path, (kb.root / note.path).read_text().replace(old, new))


def recalled(kb, query="uv pip"):
    return [hit.id for hit in kb.recall(query, kinds=["patterns", "skills"]).results]


def test_a_typo_fix_is_no_change(kb):
    [correction], pattern = say(kb, 1)
    edit(kb, correction, "depndencies", "dependencies")
    assert kb.get(pattern.id).status == "active"
    assert kb.learn().retired == []


@pytest.mark.parametrize("how", ["edited", "deleted", "corrected", "forgotten"])
def test_a_pattern_is_stale_at_once_and_retired_by_the_next_run(kb, how):
    [correction], pattern = say(kb, 1)
    if how == "edited":
        edit(kb, correction, " uv", " poetry")
    elif how == "deleted":
        (kb.root / correction.path).unlink()
    else:
        kb.correct(correction.id, "Always use poetry") if how == "corrected" else kb.forget(correction.id)
    why = run_json("why", pattern.id)
    fate = {"edited": "changed", "corrected": "superseded", "forgotten": "expired"}.get(how, how)
    assert (why["status"], why["in_use"], why["evidence"][0]["fate"], recalled(kb)) == ("stale", False, fate, [])
    assert f"[{fate}]" in run("why", pattern.id).stdout
    assert kb.learn().retired == [pattern.id]
    assert ["poetry" in title for title in titles(kb, "patterns")] == [True] * (how in ("edited", "corrected"))
    assert kb.learn().applied.paths == ()


def test_with_evidence_left_it_is_stale_but_in_use_and_then_repaired(kb):
    corrections, pattern = say(kb, 3)
    (kb.root / corrections[0].path).unlink()
    assert kb.get(pattern.id).status == "stale"
    assert pattern.id in recalled(kb)
    kb.learn()
    assert (kb.get(pattern.id).status, kb.get(pattern.id).proof_count) == ("active", 2)


def test_reverting_the_commit_that_brought_evidence_takes_it_out_again(kb):
    _, pattern = say(kb, 2)
    git(kb.root, "revert", "--no-edit", "HEAD")
    assert (kb.get(pattern.id).status, kb.get(pattern.id).proof_count) == ("active", 1)


def test_undoing_a_run_is_not_learned_again(kb, home):
    _, pattern = say(kb, 2)
    kb.undo()
    shutil.rmtree(kb.workspace.store.state_folder)
    kb.learn(home / "chats")
    assert (kb.get(pattern.id).status, kb.get(pattern.id).proof_count, len(kb.notes("corrections"))) == ("active", 1, 1)


@pytest.mark.parametrize("revival", ["git revert", "new words"])
def test_a_deleted_pattern_stays_gone_until_the_person_brings_it_back(kb, home, revival):
    _, pattern = say(kb, 3)
    skill = "---\nname: deps\ndescription: Add one\nmetadata:\n  by: reflect\n  derived_from: {}\n---\nAdd it.\n"
    write(kb.root / "skills/deps/SKILL.md", skill.format(pattern.id))
    [skill] = kb.notes("skills")
    kb.guards.set(pattern.id, "block")
    assert denied("pip install x", cwd=pattern.project)
    git(kb.root, "rm", "-q", pattern.path)
    git(kb.root, "commit", "-qm", "Drop it")
    deletion = git(kb.root, "rev-parse", "HEAD")
    assert (kb.get(skill.id).status, recalled(kb)) == ("stale", [])
    for folder in ("cache", "state"):
        shutil.rmtree(home / ".reflect" / folder)
    kb.learn(home / "chats")
    assert (kb.notes("patterns"), kb.get(skill.id).usable) == ([], False)
    assert not denied("pip install x", cwd=pattern.project)
    if revival == "git revert":
        git(kb.root, "revert", "--no-edit", deletion)
        kb.learn()
    else:
        teach(kb, "new", "Add one more", shell("pip install y"), RULE, day="2026-07-01")
    assert (recalled(kb), kb.get(skill.id).status) == ([pattern.id], "active")


@pytest.mark.parametrize("status", ["active", "pending"])
@pytest.mark.parametrize("folder", ["memories", "patterns"])
def test_a_retired_note_comes_back_with_its_evidence_as_it_was(kb, folder, status):
    source = write(kb.root / "memories/source.md", "The build failed again")
    header = f"id: derived\nstatus: {status}\nderived_from: [memories/source]\nby: reflect"
    write(kb.root / folder / "derived.md", f"---\n{header}\n---\nThe build often fails")
    source.unlink()
    assert kb.learn().retired == ["derived"]
    write(source, "The build failed again")
    kb.learn()
    assert kb.get("derived").status == status


def test_a_deleted_correction_is_not_learned_again(kb, home):
    teach(kb, "one", *PIP)
    (kb.root / kb.notes("corrections")[0].path).unlink()
    shutil.rmtree(home / ".reflect/state")
    kb.learn(home / "chats")
    assert (kb.notes("corrections"), kb.pending()) == ([], [])


def test_a_broken_source_is_not_taken_for_a_deleted_one(kb):
    [correction], pattern = say(kb, 1)
    edit(kb, correction, "by: reflect", "by: reflect: me")
    assert kb.learn().applied.paths == ()
    edit(kb, correction, "by: reflect: me", "by: reflect")
    assert recalled(kb) == [pattern.id]


def test_a_pattern_with_conflict_markers_is_reported_and_neither_recalled_nor_committed(kb):
    _, pattern = say(kb, 1)
    edit(kb, pattern, "# Always", "<<<<<<< HEAD\n# Mine\n=======\n# Theirs\n>>>>>>> other\n# Always")
    assert "conflict markers" in run("check", code=1).stdout
    assert recalled(kb) == []
    teach(kb, "again", "Add more", shell("pip install y"), RULE, day="2026-07-01")
    assert "<<<<<<<" not in git(kb.root, "log", "-p")
    assert "<<<<<<<" in (kb.root / pattern.path).read_text()


def test_forgetting_or_correcting_a_pattern_silences_its_words_everywhere(kb):
    _, pattern = say(kb, 2)
    newer = kb.correct(pattern.id, "Use poetry for every library")
    assert [hit.id for hit in kb.recall("uv pip poetry").results if "uv" in hit.text or "poetry" in hit.text] == [
        newer.id
    ]
    kb.undo()
    kb.forget(pattern.id)
    assert not any("uv" in hit.text for hit in kb.recall("uv pip").results)


def test_a_correction_written_by_hand_becomes_a_pattern(kb):
    write(kb.root / "corrections/tabs.md", "# Indent Makefiles with tabs\n")
    teach(kb, "one", "Hello", agent("Hi"))
    [pattern] = kb.notes("patterns")
    assert (pattern.title, pattern.accepted, pattern.standing.evidence) == (
        "Indent Makefiles with tabs",
        True,
        ("corrections/tabs",),
    )


def test_confidence_is_the_sum_of_its_parts(kb, monkeypatch):
    _, pattern = say(kb, 2)
    monkeypatch.setenv("REFLECT_NOW", "2026-08-31T09:02:00Z")
    parts = run_json("why", pattern.id)["confidence"]
    assert parts == {
        "source": 0.7,
        "recency": 0.5,
        "evidence": 0.75,
        "type_prior": 0.9,
        "total": pytest.approx(0.6925, abs=1e-3),
    }


def test_a_chain_of_evidence_can_be_of_any_length(kb):
    kb.init()
    chain = [{"id": f"n{n:04}", "text": f"Step {n}", "supports": [f"n{n - 1:04}"] if n else []} for n in range(1500)]
    write(kb.root / "memories/chain.jsonl", "".join(json.dumps(note) + "\n" for note in chain))
    assert run_json("show", "n0000")["proof_count"] == 1
    assert "n0001" in run("why", "n0000").stdout
    assert "n1498" in run("why", "n1499").stdout


def test_a_cycle_in_supersedes_is_refused_and_reported(kb):
    old = kb.remember("Port 1")
    new = kb.correct(old.id, "Port 2")
    with pytest.raises(InvalidInput, match="circle"):
        kb.update(old.id, {"supersedes": [new.id]})
    edit(kb, old, "status: superseded", f"supersedes: [{new.id}]")
    assert "goes round in a circle" in run("check", code=1).stdout
