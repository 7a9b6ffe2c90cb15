"""Which project a folder is, as repositories are renamed, nested and stored."""

import shutil
import subprocess
from pathlib import Path

import pytest

from reflect.mcp.stdio import LocalKnowledge
from reflect.store.projects.identity import head_stamp, identify
from tests.hook.hooking import hook, note
from tests.mcp.test_tools import caller
from tests.projects.histories import RULE, SHOP, SHOP_URL, claude_session, cursor_session, injected, learn
from tests.support.product import git, repository, write

REFTABLES = Path(__file__).parent / "reftables"
"""Each is the folder `.git/reftable` of a repository that git 2.56 made."""


def denied(cwd, tool, **arguments):
    answer = hook("PreToolUse", cwd, tool_name=tool, tool_input=arguments)
    return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def test_lessons_and_guards_follow_a_renamed_folder_at_once(kb, home):
    draft = repository(home / "draft")
    kb.using(cwd=draft).remember("Ports start at 8080", project=str(draft), important=True)
    note(kb.root, "patterns/uv.md", "Use uv.", project=str(draft), guard={"command": "pip install", "action": "block"})
    named = draft.rename(home / "named")
    assert "8080" in injected(named)
    assert denied(named, "Bash", command="pip install httpx")


def test_a_copy_and_a_new_repository_are_not_the_old_one(kb, home):
    draft = repository(home / "draft")
    kb.using(cwd=draft).remember("Ports start at 8080", project=str(draft), important=True)
    copy = shutil.copytree(draft, home / "copy")
    shutil.rmtree(draft)
    assert "8080" not in injected(copy) + injected(repository(home / "fresh"))


def test_lessons_follow_a_renamed_remote_but_not_a_clone_that_becomes_something_else(home, shop):
    claude_session(shop, "s", text=RULE)
    clone = repository(home / "code/from-template", SHOP_URL)
    learn(shop), learn(clone)
    git(clone, "remote", "set-url", "origin", "git@github.com:acme/blog.git")
    assert "just migrate" not in injected(clone)
    assert learn(clone) == {"s": SHOP}
    git(shop, "remote", "set-url", "origin", "git@github.com:acme/store.git")
    assert "just migrate" in injected(shop)
    assert "just migrate" not in injected(clone)


def test_a_repository_of_dotfiles_claims_no_folder_below_the_home(home):
    repository(home, "git@github.com:ann/dotfiles.git")
    (thesis := home / "work/thesis").mkdir(parents=True)
    assert identify(str(home)).name == "github.com/ann/dotfiles"
    assert identify(str(thesis)).names == (str(thesis), str(home / "work"))


def test_a_submodule_has_its_superprojects_lessons_and_guards_beside_its_own(kb, home, shop):
    theme = repository(home / "theme", "git@github.com:acme/theme.git")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", theme, "web/my theme")
    git(inside := shop / "web/my theme", "remote", "set-url", "origin", "git@github.com:acme/theme.git")
    block = {"action": "block"}
    note(kb.root, "patterns/a.md", "Never edit builds.", project=SHOP, guard={"path": "web/*/dist/**", **block})
    note(
        kb.root, "patterns/b.md", "Leave fonts.", project="github.com/acme/theme", guard={"path": "/fonts/**", **block}
    )
    assert "Never edit builds" in injected(inside)
    assert "Never edit builds" not in injected(theme) + injected(repository(shop / "vendor/clone"))
    written = {
        name: denied(inside, "Write", file_path=str(inside / name / "x"), content="")
        for name in ("dist", "fonts", "src")
    }
    assert written == {"dist": True, "fonts": True, "src": False}


def test_a_session_of_an_unknown_folder_applies_nowhere(home, shop):
    cursor_session(home / "old-client", "s", RULE)
    assert learn(shop, all_projects=True)["s"].startswith("unknown:cursor/")
    assert "just migrate" not in injected(shop) + injected(home)


def test_an_mcp_server_outside_any_repository_is_not_in_all_of_them(kb, home, shop):
    kb.remember("The shop's staging runs Postgres 16", project=SHOP)
    call = caller(local := LocalKnowledge(None))
    assert "Postgres" not in call("recall", query="staging postgres")
    assert "Postgres" in call("recall", query="staging postgres", all_projects=True)
    call("remember", text="The interviews are in data/raw")
    assert "data/raw" in call("recall", query="interviews")
    local.close()
    assert not kb.using(cwd=shop).recall("interviews").results


@pytest.mark.parametrize(
    ("sample", "branch"), [("switched", "feat/ü"), ("compacted-sha256", "second"), ("detached", None)]
)
def test_the_branch_is_read_from_a_reftable(home, sample, branch):
    shutil.copytree(REFTABLES / sample, home / "shop/.git/reftable")
    write(home / "shop/.git/HEAD", "ref: refs/heads/.invalid\n")
    assert identify(str(home / "shop")).branch == branch


def test_each_worktree_of_a_reftable_repository_has_its_branch_and_its_moves(home):
    if subprocess.run(["git", "init", "-qb", "main", "--ref-format=reftable", root := home / "shop"]).returncode:
        pytest.skip("reftable needs git 2.45")
    stamps = {head_stamp(str(root))}
    for number in range(5):
        git(root, "commit", "-q", "--allow-empty", "-m", str(number))
        stamps.add(head_stamp(str(root)))
    git(root, "worktree", "add", "-q", "-b", "fix", home / "fix")
    assert (identify(str(root)).branch, identify(str(home / "fix")).branch, len(stamps)) == ("main", "fix", 6)
