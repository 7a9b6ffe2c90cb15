"""Which of a person's uncommitted edits a sync may commit and push."""

from reflect.model.kinds import FOLDERS
from reflect.store import git, trees
from reflect.store.layout import kind_of
from reflect.store.notefile import conflict_line, unix_lines
from reflect.store.redaction import redact
from reflect.store.store import Store
from reflect.team.decoding import leniently_decoded

_OWN_FILES = (*FOLDERS.values(), "ledger", "crew", "reflect.toml", "README.md", ".gitignore", ".gitattributes")


def hand_edits(store: Store) -> tuple[list[str], list[str]]:
    """The paths to commit, and a warning for each that is held back: stray files, open conflicts and secrets."""
    if not (changed := git.uncommitted(store.root)):
        return [], []
    tracked = trees.tracked(store.root)
    reasons = {path: _why_held_back(store, path, path in tracked) for path in sorted(changed)}
    return [path for path, why in reasons.items() if not why], [f"{path} {why}" for path, why in reasons.items() if why]


def _why_held_back(store: Store, path: str, tracked: bool) -> str:
    hidden = "/." in path and not path.endswith("/.gitignore")
    if not (tracked or kind_of(path) or (path.partition("/")[0] in _OWN_FILES and not hidden)):
        return "is no note, so it was not committed; `git add` it to sync it"
    file = store.root / path
    if file.is_symlink() or not file.is_file():
        return ""
    text = unix_lines(leniently_decoded(file.read_bytes()))
    if conflict_line(text):
        return "has conflict markers, so it was not committed"
    if kind_of(path) not in (None, "ledger") and not store.encrypted and redact(text) != text:
        return "holds a secret or a private passage, so it stays here; take that out, or commit the file yourself"
    return ""
