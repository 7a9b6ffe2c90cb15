"""A `.noreflect` marker holds for what was said under it."""

import shutil

import pytest

from tests.hook.hooking import hook
from tests.projects.histories import claude_session, codex_session, cursor_session, learn
from tests.support.product import git, repository, write

CLIENT_URL = "git@github.com:hooli/client.git"


@pytest.fixture
def client(home):
    write(home / "code/client/.noreflect", "")
    return repository(home / "code/client", CLIENT_URL)


@pytest.mark.parametrize("fate", ["moved", "deleted", "replaced"])
@pytest.mark.parametrize("seen_by", ["hook", "run for all", "run elsewhere"])
def test_sessions_stay_out_whatever_becomes_of_their_folder(home, shop, client, seen_by, fate):
    claude_session(client, "secret")
    if seen_by == "hook":
        hook("UserPromptSubmit", client, session="secret", prompt="hello")
    else:
        learn(shop, all_projects=seen_by == "run for all")
    if fate == "moved":
        client.rename(home / "archived")
    else:
        shutil.rmtree(client)
    if fate == "replaced":
        claude_session(repository(client), "open")
    assert set(learn(shop, all_projects=True)) == ({"open"} if fate == "replaced" else set())


@pytest.mark.parametrize("leads_elsewhere", [False, True])
def test_a_session_stays_out_when_the_link_that_led_to_its_folder_is_gone(home, shop, client, leads_elsewhere):
    (link := home / "current").symlink_to(client)
    claude_session(link, "secret")
    learn(shop, all_projects=True)
    link.unlink()
    if leads_elsewhere:
        link.symlink_to(shop)
    assert learn(shop, all_projects=True) == {}


def test_a_marker_holds_in_every_worktree_there_or_gone(home, shop, client):
    git(client, "worktree", "add", "-q", live := home / "scratch/live")
    claude_session(live, "live")
    claude_session(home / ".warp/worktrees/client/ion", "by-layout")
    claude_session(home / "code/client-fix", "maybe")
    codex_session(home / "scratch/gone", "by-remote", CLIENT_URL)
    cursor_session(home / ".cursor/worktrees/client/abc", "by-slug", "Have a look at the invoices")
    assert learn(live) == learn(shop, all_projects=True) == {}
    shutil.rmtree(client)
    assert learn(shop, all_projects=True) == {}


def test_a_marker_in_a_sub_folder_holds_for_that_of_a_worktree(home, shop):
    write(shop / "contracts/.noreflect", "")
    git(shop, "worktree", "add", "-q", worktree := home / "ion")
    (worktree / "contracts").mkdir()
    claude_session(worktree / "contracts", "secret")
    claude_session(worktree, "open")
    assert set(learn(worktree)) == {"open"}


def test_a_marker_holds_over_a_folder_that_cursor_can_no_longer_name(home, shop, client):
    cursor_session(client / "deleted", "below", "Have a look at the invoices")
    cursor_session(client, "moved", "Have a look at the contracts")
    hook("sessionStart", client, host="cursor", session="moved")
    assert learn(shop, all_projects=True) == {}
    cursor_session(client, "unread", "Have a look at the payroll")
    client.rename(home / "archived")
    assert learn(shop, all_projects=True) == {}


@pytest.mark.parametrize("moved", [False, True])
def test_taking_the_marker_out_lets_the_sessions_in(home, shop, client, moved):
    claude_session(client, "main")
    claude_session(home / ".warp/worktrees/client/ion", "worktree")
    assert learn(shop, all_projects=True) == {}
    folder = client.rename(home / "archived") if moved else client
    (folder / ".noreflect").unlink()
    assert learn(folder) == {"main": "github.com/hooli/client", "worktree": "github.com/hooli/client"}
