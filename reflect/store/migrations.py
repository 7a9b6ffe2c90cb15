"""Brings a knowledge base written by an earlier release up to this one's format."""

import re

from reflect.store.formats import MIGRATIONS, current_format
from reflect.store.store import Store
from reflect.text.decoding import decode


def migrate(store: Store) -> None:
    """Each step is one `Change` that also raises the format, so a crash leaves one whole format or the next."""
    while store.exists and (old := store.settings.format) < current_format():
        with store.lock():
            text = decode((store.root / "reflect.toml").read_bytes())[0]
            stated = re.search(r"(?m)^[ \t]*format\s*=\s*(\d+)", text)
            if not stated or int(stated[1]) == old:  # Otherwise another process has just done this step.
                change = store.change(f"Migrate to format {old + 1}", by="reflect", origin="background")
                MIGRATIONS[old - 1](change)
                raised = f"format = {old + 1}"
                change.write("reflect.toml", text.replace(stated[0], raised, 1) if stated else f"{raised}\n{text}")
                change.record("migrate", f"format-{old + 1}")
                store.apply(change)
        store.settings.format = old + 1
