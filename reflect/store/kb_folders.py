"""Each knowledge base's own folders in the local state and the cache. Import-light, because hooks ask for them."""

import os

from reflect.store import home


def state_folder(root: str) -> str:
    """One knowledge base's own part of the local state."""
    home.require_known_state()
    return home.state_path(_followed_key(root))


def cache_folder(root: str) -> str:
    """Outside the knowledge base, because Whoosh unpickles its index: a clone must never be able to supply one."""
    return os.path.join(home.reflect_home(), "cache", _followed_key(root))


def first_root(root: str) -> str:
    """The path that the knowledge base had before any move."""
    from reflect.store.moves import recorded_place

    place = recorded_place(state_folder(root))
    return place.first_root if place else root


def _followed_key(root: str) -> str:
    """Its key, once the state and the cache of a knowledge base that has moved here are under it."""
    key = home.kb_key(root)
    if not os.path.exists(home.state_path(key, home.PLACE_FILE)) and home.is_knowledge_base(root):
        from reflect.store.moves import follow

        follow(os.path.realpath(root))
    return key
