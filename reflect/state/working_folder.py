"""When the working folder may choose the knowledge base that is changed: only if that is the person's own."""

import os

from reflect.state import trust
from reflect.store import home
from reflect.store.settings import load_settings


def locate_own(named: str | None = None, cwd: str | None = None) -> tuple[str, bool]:
    """As `home.locate`, with the personal knowledge base in place of a shared one that nobody named."""
    root, is_named = home.locate(named, cwd)
    return (root if is_named or not is_shared(root) else home.personal_root()), is_named


def is_shared(root: str) -> bool:
    """Whether it is a team's or a project's, or anything else that `reflect init` did not make as a repository."""
    if root == home.personal_root():
        return False
    parent, name = os.path.split(root)
    if name == "kb" and os.path.exists(os.path.join(parent, ".git")):
        return True
    if any(os.path.realpath(os.path.expanduser(team)) == root for team in load_settings(None).team.kbs):
        return True
    record = trust.load(root)
    return not (record and record.get("own"))
