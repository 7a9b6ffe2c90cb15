"""What is filed under a dead folder or an old name moves to its repository."""

import json
import re

import pytest

from reflect import KnowledgeBase
from reflect.state.turn_log import open_turn_log
from tests.hook.hooking import note
from tests.projects.histories import RULE, SHOP, claude_session, cursor_session, injected, learn, pull_request
from tests.support.product import git, repository, run, write


def projects_everywhere(kb):
    """Those of the notes, of the logged sessions and of the person's turns."""
    with open_turn_log(str(kb.root)) as log:
        said = log.database.execute("SELECT project, json_extract(said, '$.project') FROM said").fetchall()
        local = {part.project.name for part in log.parts()} | {name for row in said for name in row}
    return local | {each.project for kind in ("episode", "correction", "pattern") for each in kb.notes(kind)}


def as_release_one_filed_it(kb, name, root, marked):
    """Rewrites the one session that was learned, as a release that gathered no clues had it."""
    for file in kb.root.rglob("*.md"):
        file.write_text(re.sub(r"(?m)^project: .*\n", f"project: {name}\n" if name else "", file.read_text()))
    stored = json.dumps(name and [name, str(root), [name, str(root)], None, marked])
    with open_turn_log(str(kb.root)) as log:
        log.database.execute("UPDATE parts SET project = ?", (stored,))
        log.database.execute("UPDATE said SET project = ?1, said = json_set(said, '$.project', ?1)", (name,))
        log.database.executescript("DELETE FROM clues; DELETE FROM marks")
    for file in (kb.root.parent / "state/projects").glob("*/*"):
        file.unlink()


def test_evidence_that_comes_later_moves_the_notes_and_the_local_state(kb, home, shop):
    claude_session(folder := home / "scratch/ion", "first", text=RULE)
    assert learn(shop, all_projects=True) == {"first": str(folder)}
    claude_session(folder, "second", pull_request("acme/shop"))
    learn(shop, dry_run=True)
    assert projects_everywhere(kb) == {str(folder)}
    learn(shop)
    assert projects_everywhere(kb) == {SHOP}
    assert "just migrate" in injected(shop)
    assert not kb.using(cwd=shop).learn().applied.paths


def test_renames_move_the_notes_by_one_line_each(kb, home):
    draft = repository(home / "draft")
    claude_session(draft, "s", text=RULE)
    note(kb.root, "memories/ports.md", "Ports start at 8080.", project=str(draft), owner="ann")
    learn(draft)
    named = draft.rename(home / "named")
    learn(named)
    assert projects_everywhere(kb) == {str(named)}
    git(named, "remote", "add", "origin", "git@github.com:ann/shop.git")
    learn(named)
    git(named, "remote", "set-url", "origin", "git@github.com:acme/shop.git")
    learn(named)
    assert projects_everywhere(kb) == {SHOP}
    assert git(kb.root, "show", "--numstat", "--format=", "--", "memories").split() == ["1", "1", "memories/ports.md"]


def test_a_fork_sees_its_upstreams_notes_and_leaves_them_there(kb, shop):
    claude_session(shop, "s", text=RULE)
    learn(shop)
    git(shop, "remote", "rename", "origin", "upstream")
    git(shop, "remote", "add", "origin", "git@github.com:ann/shop.git")
    assert learn(shop) == {"s": SHOP}
    assert "just migrate" in injected(shop)


def test_a_renamed_remote_does_not_rewrite_a_knowledge_base_that_others_may_read(home, shop):
    with KnowledgeBase(home / "team", cwd=shop) as team:
        saved = team.remember("Ports start at 8080", project=SHOP)
        git(shop, "remote", "set-url", "origin", "git@github.com:ann/shop.git")
        team.learn()
        assert [(hit.id, hit.note.project) for hit in team.recall("ports").results] == [(saved.id, SHOP)]


def test_a_note_that_the_person_puts_back_stays(kb, home, shop):
    gone = str(home / ".warp/worktrees/shop/ion")
    file = note(kb.root, "memories/ports.md", "Ports start at 8080.", project=gone)
    before = file.read_text()
    learn(shop)
    assert kb.get("ports").project == SHOP
    write(file, before)
    learn(shop)
    assert kb.get("ports").project == gone


def test_undo_takes_a_merge_back_whole(kb, home, shop):
    claude_session(folder := home / "scratch/ion", "first", text=RULE)
    learn(shop, all_projects=True)
    run("project", "merge", folder, shop)
    run("undo")
    claude_session(folder, "second")
    learn(shop, all_projects=True)
    assert projects_everywhere(kb) == {str(folder)}


def test_a_worktree_that_release_one_read_is_mended_from_its_transcript(kb, home, shop):
    claude_session(folder := home / "scratch/ion", "s", pull_request("acme/shop"), text=RULE)
    learn(shop)
    as_release_one_filed_it(kb, str(folder), folder, marked=False)
    learn(shop)
    assert projects_everywhere(kb) == {SHOP}


def test_a_remote_that_was_renamed_under_release_one_is_followed(kb, shop):
    claude_session(shop, "s", text=RULE)
    learn(shop)
    as_release_one_filed_it(kb, "github.com/ann/shop", shop, marked=True)
    learn(shop)
    assert projects_everywhere(kb) == {SHOP}


@pytest.mark.parametrize("filed_under", ["github.com/ann/dotfiles", None])
def test_what_release_one_gave_to_every_folder_goes_back_to_its_own(kb, home, filed_under):
    repository(home, "git@github.com:ann/dotfiles.git")
    (thesis := home / "thesis").mkdir()
    if filed_under:
        claude_session(thesis, "s", text=RULE)
    else:
        cursor_session(home / "gone", "s", RULE)
    own = learn(thesis, all_projects=True)["s"]
    as_release_one_filed_it(kb, filed_under, home, marked=True)
    assert "just migrate" in injected(home)
    learn(thesis)
    assert projects_everywhere(kb) == {own}
    assert "just migrate" not in injected(home)
