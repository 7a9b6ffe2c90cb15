"""Which of a person's uncommitted edits a sync may commit and push."""

from reflect.store.committer import held_back
from reflect.store.git import working_tree
from reflect.store.notes.layout import kind_of
from reflect.store.notes.own_files import OWN_FOLDERS, TOP_FILES
from reflect.store.store import Store


def hand_edits(store: Store) -> tuple[list[str], list[str]]:
    """The paths to commit, and a warning for each that is held back: stray files, open conflicts and secrets."""
    if not (changed := working_tree.uncommitted(store.root)):
        return [], []
    strays = {path for path in changed - working_tree.tracked(store.root) if not _belongs(path)}
    reasons = dict.fromkeys(strays, "is no note, so it was not committed; `git add` it to sync it")
    reasons |= held_back(store.root, changed - strays, episodes=store.commits_episodes)
    return sorted(changed - reasons.keys()), [f"{path} {reason}" for path, reason in sorted(reasons.items())]


def _belongs(path: str) -> bool:
    hidden = "/." in path and not path.endswith("/.gitignore")
    return bool(kind_of(path)) or (path.partition("/")[0] in (*OWN_FOLDERS, *TOP_FILES) and not hidden)
