"""The sessions of worktrees that are gone."""

import json
import shutil

import pytest

from tests.hook.hooking import hook, worked_off
from tests.projects.histories import SHOP, claude_session, codex_session, cursor_session, learn, pull_request, ran
from tests.support.product import git, repository, run_json, write

LAYOUTS = [
    "code/shop/.claude/worktrees/ion",
    "code/shop/.conductor/lisbon",
    "code/shop.worktrees/ion",
    "code/shop-worktrees/feat/ion/web",
    ".claude-worktrees/shop/eager-turing",
    ".codex/worktrees/44be/shop",
    ".cursor/worktrees/shop/xkq",
    ".warp/worktrees/shop/feat/ion",
    "conductor/workspaces/shop/lisbon/web",
    "worktrees/shop/ion",
]


def test_a_plain_run_finds_the_worktrees_of_every_tool_and_no_other_repositorys(home, shop):
    for number, layout in enumerate(LAYOUTS):
        claude_session(home / layout, f"ours{number}")
        claude_session(home / layout.replace("shop", "blog"), f"theirs{number}")
    cursor_session(home / ".cursor/worktrees/shop/abc", "cursor", "Have a look at the checkout page")
    write(home / "conductor/workspaces/shop/lisbon/web/node_modules/left-behind.js", "")
    assert learn(shop) == {"cursor": SHOP} | {f"ours{number}": SHOP for number in range(len(LAYOUTS))}


@pytest.mark.parametrize(
    "evidence",
    [
        [pull_request("acme/shop")],
        ran("git push -u origin HEAD", "To github.com:acme/shop.git\n * [new branch]      HEAD -> ion"),
        ran("gh pr create --fill", "https://github.com/acme/shop/pull/7"),
    ],
)
def test_one_sessions_link_places_every_session_of_its_folder(home, shop, evidence):
    claude_session(home / "scratch/ion", "a-silent")
    claude_session(home / "scratch/ion/web", "b-below")
    claude_session(home / "scratch/ion", "c-linked", *evidence, branch="ion")
    assert learn(shop) == {"a-silent": SHOP, "b-below": SHOP, "c-linked": SHOP}


def test_a_push_from_another_folder_says_nothing(home, shop):
    pushed = ran("cd ~/code/shop && git push", "To github.com:acme/shop.git\n   1a2b..3c4d  main -> main")
    claude_session(home / "scratch/ion", "s", *pushed)
    assert learn(shop) == {}


def test_a_link_that_arrives_alone_and_later_still_counts(home, shop):
    file = claude_session(home / "scratch/ion", "s")
    assert learn(shop) == {}
    write(file, file.read_text() + json.dumps(pull_request("acme/shop")) + "\n")
    assert learn(shop) == {"s": SHOP}


def test_the_main_checkouts_sessions_name_the_worktrees_that_they_made(home, shop):
    entered = {"originalCwd": str(shop), "worktreePath": str(home / "a/entered")}
    record = {"type": "worktree-state", "worktreeSession": entered}
    claude_session(shop, "main", record, *ran("git fetch && git worktree add -b ion '../my trees/added' origin/main"))
    claude_session(home / "a/entered", "entered")
    claude_session(home / "code/my trees/added", "added")
    assert learn(shop) == {"main": SHOP, "entered": SHOP, "added": SHOP}


def test_another_hosts_remote_places_the_folder(home, shop):
    claude_session(home / "scratch/ion", "claude")
    codex_session(home / "scratch/ion", "codex", "https://github.com/acme/shop")
    assert learn(shop) == {"claude": SHOP, "codex": SHOP}


def test_a_sibling_folder_needs_a_branch_to_show_that_it_was_a_worktree(home, shop):
    git(shop, "branch", "ann/refunds")
    claude_session(home / "code/shop-2", "known-branch", branch="ann/refunds")
    claude_session(home / "code/shop-dark-mode", "named-for-branch", branch="feat/dark-mode")
    claude_session(home / "shop-stuff/shop-vat", "name-twice", branch="vat")
    claude_session(home / "code/shop-web", "own-repository", branch="main")
    claude_session(home / "code/shop-web", "its-branch", branch="web")
    assert learn(shop) == {"known-branch": SHOP, "named-for-branch": SHOP, "name-twice": SHOP}


def test_a_hook_records_the_repository_before_the_worktree_goes(home, shop):
    git(shop, "worktree", "add", "-q", worktree := home / "scratch/ion")
    hook("UserPromptSubmit", worktree, session="hooked", prompt="hello")
    git(shop, "worktree", "remove", worktree)
    claude_session(worktree, "hooked")
    claude_session(worktree, "unhooked")
    assert learn(shop) == {"hooked": SHOP, "unhooked": SHOP}


def test_a_folder_that_two_repositories_used_keeps_their_sessions_apart(home, shop):
    blog, folder = repository(home / "code/blog", "git@github.com:acme/blog.git"), home / "scratch/ion"
    for checkout in (shop, blog):
        git(checkout, "worktree", "add", "-q", folder)
        hook("UserPromptSubmit", folder, session=checkout.name, prompt="hello")
        claude_session(folder, checkout.name)
        git(checkout, "worktree", "remove", folder)
    claude_session(folder, "either")
    assert learn(shop, all_projects=True) == {"shop": SHOP, "blog": "github.com/acme/blog", "either": str(folder)}


def test_between_two_repositories_of_one_name_only_evidence_decides(home, shop):
    repository(home / "oss/shop", "git@github.com:other/shop.git")  # No session has ever been held in it.
    git(shop, "branch", "refunds")
    pool = home / ".warp/worktrees/shop"
    claude_session(pool / "a", "silent")
    claude_session(pool / "b", "linked", pull_request("other/shop"))
    claude_session(pool / "c", "on-branch", branch="refunds")
    filed = learn(shop, all_projects=True)
    assert filed == {"silent": str(pool / "a"), "linked": "github.com/other/shop", "on-branch": SHOP}
    (orphan,) = (project for project in run_json("project", "list") if project["orphan"])
    assert (orphan["name"], orphan["candidates"]) == (str(pool / "a"), [SHOP, "github.com/other/shop"])


def test_a_link_to_a_library_an_upstream_or_an_old_owner_does_not_take_a_worktree_away(home, shop):
    git(shop, "remote", "add", "upstream", "https://github.com/big/storefront")
    claude_session(home / ".warp/worktrees/shop/a", "library", pull_request("acme/library"))
    claude_session(home / ".warp/worktrees/shop/b", "old-owner", pull_request("ann/shop"))
    claude_session(home / "scratch/ion", "upstream", pull_request("big/storefront"))
    assert learn(shop) == {"library": SHOP, "old-owner": SHOP, "upstream": SHOP}


def test_a_tools_folder_under_another_name_follows_its_other_worktrees(home, shop):
    claude_session(home / "conductor/workspaces/storefront/lisbon", "linked", pull_request("acme/shop"))
    claude_session(home / "conductor/workspaces/storefront/oslo", "silent")
    assert learn(shop) == {"linked": SHOP, "silent": SHOP}


def test_the_worktrees_of_a_bare_repository_are_one_project(home, shop):
    git(home, "clone", "-q", "--bare", shop, bare := home / "bare/shop.git")
    git(bare, "remote", "remove", "origin")
    for name in ("one", "two"):
        git(bare, "worktree", "add", "-q", home / "bare" / name)
        claude_session(home / "bare" / name, name)
    assert learn(home / "bare/one") == {"one": str(bare), "two": str(bare)}


def test_a_hook_names_the_folder_that_cursor_does_not(home, shop):
    git(shop, "worktree", "add", "-q", worktree := home / "scratch/ion")
    hook("sessionStart", worktree, host="cursor", session="s")
    worked_off()
    shutil.rmtree(worktree)
    cursor_session(worktree, "s", "Have a look at the checkout page")
    assert learn(shop) == {"s": SHOP}
