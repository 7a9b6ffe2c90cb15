"""Changes the settings that travel with a knowledge base."""

from reflect.errors import InvalidInput
from reflect.store.settings.edit import with_setting
from reflect.store.settings.load import find_slot
from reflect.store.store import Applied
from reflect.text.decoding import decode
from reflect.workspace.workspace import Workspace


def set_shared(workspace: Workspace, key: str, value: object | None, *, dry_run: bool = False) -> Applied:
    """Changes the knowledge base's `reflect.toml`, which travels with it."""
    section, name = find_slot(workspace.store.settings, key)
    if name not in section.shareable and value is not None:
        raise InvalidInput(f"{key} cannot be shared: only your own config.toml may set it", "Leave out --shared.")
    subject = f"Unset {key}" if value is None else f"Set {key}"
    with workspace.transaction(subject, dry_run=dry_run, use_index=False) as change:
        change.write("reflect.toml", with_setting(decode(change.read("reflect.toml") or b"")[0], key, value))
    return change.applied
