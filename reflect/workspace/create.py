"""The folders and files that a new knowledge base starts with."""

from reflect.model.kinds import FOLDERS
from reflect.store.change import Change
from reflect.store.git import repository
from reflect.store.notes import layout
from reflect.store.resources import resource_folder
from reflect.store.store import Store
from reflect.text.strings import count

# Under other names in templates/, where they would otherwise act on this project's own repository.
_DOTFILES = {"gitignore": ".gitignore", "gitattributes": ".gitattributes"}


def make_folders(store: Store) -> None:
    """Inside a repository, it makes no new one."""
    store.root.mkdir(parents=True, exist_ok=True)
    if store.is_personal:
        store.root.chmod(0o700)  # REFLECT_HOME may be a folder that other users can enter.
    # The personal one is private, so it stays out of a dotfiles repository around it.
    if not store.own_repository and (store.is_personal or repository.checkout_of(store.root) is None):
        repository.init(store.root)
    for folder in (*FOLDERS.values(), "ledger"):
        if not (store.root / folder).is_symlink():
            (store.root / folder).mkdir(exist_ok=True)


def describe_adoption(change: Change) -> None:
    """Says in the commit what becomes of the files that the folder holds already."""
    if adopted := len(layout.scan(str(change.root))):
        change.reasons.append(f"The {count(adopted, 'file')} already in this folder count as notes, unchanged.")


def add_starting_files(change: Change) -> None:
    """Puts in those of a new knowledge base's files that are not there yet."""
    templates = sorted((resource_folder("templates") / "kb").iterdir(), key=lambda file: file.name == "reflect.toml")
    for template in templates:  # The marker comes last: where it stands, the rest does too.
        if change.read(path := _DOTFILES.get(template.name, template.name)) is None:
            change.put(path, template.read_bytes())
