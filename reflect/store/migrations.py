"""Brings a knowledge base written by an earlier release up to this one's format."""

import re
from collections.abc import Callable, Sequence

from reflect.errors import InvalidInput
from reflect.store.change import Change
from reflect.store.encoding import decode
from reflect.store.store import Store

Migration = Callable[[Change], None]

MIGRATIONS: Sequence[Migration] = ()
"""Append only: the first takes format 1 to 2, and so on. One that has been released is never edited."""


def current_format() -> int:
    return 1 + len(MIGRATIONS)


def require_known_format(store: Store) -> None:
    if not 1 <= store.settings.format <= current_format():
        raise InvalidInput(
            f"{store.root / 'reflect.toml'} has format {store.settings.format}, "
            f"and this reflect reads up to {current_format()}",
            "Upgrade reflect. Nothing was changed.",
        )


def migrate(store: Store) -> None:
    """Each step is one `Change` that also raises the format, so a crash leaves one whole format or the next."""
    require_known_format(store)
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
