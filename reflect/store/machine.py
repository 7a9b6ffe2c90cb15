"""A random name for this machine, which says nothing about it or its user."""

import os

from reflect.store.home import make_private, state_path


def machine_id() -> str:
    """Made on first use, and the same for every process from then on."""
    path = os.path.join(make_private(state_path()), "machine")
    if not os.path.exists(path):
        draft = f"{path}.{os.urandom(4).hex()}"
        with open(draft, "w", encoding="ascii") as file:
            file.write(os.urandom(8).hex())
        try:
            os.link(draft, path)  # Fails if another process got there first, where a rename would replace its name.
        except OSError:
            if not os.path.exists(path):
                os.replace(draft, path)
        finally:
            if os.path.exists(draft):
                os.unlink(draft)
    with open(path, encoding="ascii", errors="replace") as file:
        return file.read().strip()
