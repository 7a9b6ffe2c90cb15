"""Makes a knowledge base, or adopts a folder of Markdown as one."""

from reflect.errors import InvalidInput
from reflect.model.kinds import FOLDERS
from reflect.state import trust
from reflect.store.change import Change
from reflect.store.git import repository
from reflect.store.locks import locked
from reflect.store.notes import layout
from reflect.store.resources import resource_folder
from reflect.store.store import Applied, Store
from reflect.text.strings import count

# Under other names in templates/, where they would otherwise act on this project's own repository.
_DOTFILES = {"gitignore": ".gitignore", "gitattributes": ".gitattributes"}


def create(store: Store, *, dry_run: bool = False) -> Applied:
    """Adds the files that are missing and changes none that exist. Inside a repository, it makes no new one."""
    if store.root.exists() and not store.root.is_dir():
        raise InvalidInput(f"{store.root} is a file, not a folder")
    if dry_run:
        return _add_missing_files(store, dry_run=True)
    with locked(store.state_folder / "create", f"creating {store.root}"):
        was_new = not store.exists
        store.root.mkdir(parents=True, exist_ok=True)
        if store.is_personal:
            store.root.chmod(0o700)  # REFLECT_HOME may be a folder that other users can enter.
        # The personal one is private, so it stays out of a dotfiles repository around it.
        if not store.own_repository and (store.is_personal or repository.checkout_of(store.root) is None):
            repository.init(store.root)
        for folder in (*FOLDERS.values(), "ledger"):
            if not (store.root / folder).is_symlink():
                (store.root / folder).mkdir(exist_ok=True)
        applied = _add_missing_files(store, dry_run=False) if was_new else Applied()
        if was_new:
            trust.grant(str(store.root))
    return applied


def _add_missing_files(store: Store, *, dry_run: bool) -> Applied:
    adopted = len(layout.scan(str(store.root)))
    change = store.change("Start a knowledge base", origin="background")  # Not something that `undo` should take back.
    if adopted:
        change.reasons.append(f"The {count(adopted, 'file')} already in this folder count as notes, unchanged.")
    add_starting_files(change)
    return store.apply(change, dry_run=dry_run)


def add_starting_files(change: Change) -> None:
    """Puts in those of a new knowledge base's files that are not there yet."""
    templates = sorted((resource_folder("templates") / "kb").iterdir(), key=lambda file: file.name == "reflect.toml")
    for template in templates:  # The marker comes last: where it stands, the rest does too.
        if change.read(path := _DOTFILES.get(template.name, template.name)) is None:
            change.put(path, template.read_bytes())
