"""Starts a knowledge base that travels: a clone of one's own, or an encrypted one."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

from reflect.errors import Conflict, InvalidInput
from reflect.state import trust
from reflect.store import home
from reflect.store.git import crypt, encrypting, remotes, repository
from reflect.store.notes import layout
from reflect.store.resources import resource_folder
from reflect.store.store import Applied, Store
from reflect.team.sharing import approve_own_shares
from reflect.workspace import Workspace


def start(workspace: Workspace, *, url: str | None, encrypt: bool, key: str | None, dry_run: bool) -> Applied:
    """Makes a plain or an encrypted knowledge base, clones one's own or, given only `key`, unlocks a clone."""
    key_file = Path(key).expanduser() if key else None
    if encrypt and (url is not None or key):
        raise InvalidInput("a knowledge base is encrypted when it is made", "To clone one, give --from and --key.")
    if url is not None:
        applied = clone_own(workspace, url, key_file, dry_run=dry_run)
        if not dry_run:
            approve_own_shares(workspace.readable())
        return applied
    if key_file:
        return unlock(workspace.store, key_file, dry_run=dry_run)
    if encrypt:
        return create_encrypted(workspace, dry_run=dry_run)
    return workspace.create(dry_run=dry_run)


def key_file_of(store: Store) -> Path | None:
    """The key of an encrypted knowledge base, which a second machine needs."""
    if not store.encrypted:
        return None
    key = crypt.key_file(store.root)
    return key if key.exists() else None


def clone_own(workspace: Workspace, url: str, key: Path | None, *, dry_run: bool) -> Applied:
    """The clone is made beside its place and moved there whole, so a failure leaves nothing behind."""
    store, root = workspace.store, workspace.root
    if not url.strip():
        raise InvalidInput("the URL is empty")
    url = os.path.abspath(local) if os.path.exists(local := os.path.expanduser(url)) else url.strip()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        join = f"To join the two, run `git -C {shlex.quote(str(root))} remote add origin URL`, then `reflect sync`."
        raise Conflict(f"{root} is not empty", join if store.own_repository else "Name another folder.")
    if not dry_run:
        root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".reflect-clone-", dir=None if dry_run else root.parent) as scratch:
        remotes.clone(url, folder := Path(scratch, "kb"))
        head = repository.resolve(folder)
        if head and not home.is_knowledge_base(str(folder)):
            raise InvalidInput("that repository is no knowledge base: it has no reflect.toml", "Nothing was made.")
        if crypt.is_encrypted(folder) != bool(key):
            if key:
                raise InvalidInput("that knowledge base is not encrypted", "Leave out --key.")
            remedy = "Copy the key from the machine that made it (`reflect init --encrypt` there shows where it is)."
            raise InvalidInput("that knowledge base is encrypted, and needs --key FILE", remedy)
        if key:
            encrypting.unlock(folder, key)
        applied = Applied(tuple(sorted(layout.scan(str(folder)))) or ("reflect.toml",), head, dry_run=dry_run)
        if dry_run:
            return applied
        if root.exists():  # It may be the working folder, which has to stay the same one.
            for entry in sorted(folder.iterdir(), key=lambda entry: entry.name == "reflect.toml"):
                shutil.move(entry, root / entry.name)
        else:
            folder.rename(root)
    if key:
        encrypting.move_key_outside(root)
    created = workspace.create()
    trust.grant(str(root))
    return created if created.paths else applied


def create_encrypted(workspace: Workspace, *, dry_run: bool) -> Applied:
    """Encryption has to come before the first note is committed: history cannot be encrypted afterwards."""
    store, root = workspace.store, workspace.root
    if store.encrypted and store.exists:
        crypt.require_unlocked(root)
        return Applied(dry_run=dry_run)
    encrypting.require_program()
    if not store.own_repository and not store.is_personal and repository.checkout_of(root):
        raise InvalidInput(f"{root} is inside another repository", "An encrypted knowledge base needs one of its own.")
    if store.own_repository and repository.resolve(root) and (readable := encrypting.readable_in(root, "HEAD")):
        remedy = f"Move {root / '.git'} away and run this again: the notes stay, and start a new history."
        raise Conflict(f"the history of {root} already holds {readable[0]} unencrypted", remedy)
    with workspace.transaction(
        "Encrypt the knowledge base",
        origin="background",
        dry_run=dry_run,
        create=False,
        hold_lock=False,
        use_index=False,
    ) as change:
        template = resource_folder("templates") / "kb" / "gitattributes"
        attributes = change.read(".gitattributes") or template.read_bytes()
        if not store.encrypted:
            attributes += crypt.ATTRIBUTES.encode()
        change.put(".gitattributes", attributes)
        if not dry_run:
            root.mkdir(parents=True, exist_ok=True)
            if not store.own_repository:
                repository.init(root)
            encrypting.start(root)
    if dry_run:
        return change.applied
    created = workspace.create()
    trust.grant(str(root))
    return created if created.paths else change.applied


def unlock(store: Store, key: Path, *, dry_run: bool) -> Applied:
    """For an encrypted knowledge base that was cloned with plain git."""
    if not (store.own_repository and store.encrypted):
        raise InvalidInput(f"{store.root} is no encrypted knowledge base", "To clone one, add --from URL.")
    if not dry_run and crypt.is_locked(store.root):
        encrypting.unlock(store.root, key)
        encrypting.move_key_outside(store.root)
    return Applied(dry_run=dry_run)
