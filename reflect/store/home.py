"""Where things live on this machine. Only `os` is imported, because every hook starts here."""

import os


def reflect_home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("REFLECT_HOME") or "~/.reflect"))


def personal_root() -> str:
    return os.path.realpath(os.path.join(reflect_home(), "kb"))


def config_file() -> str:
    return os.path.join(reflect_home(), "config.toml")


def state_path(*names: str) -> str:
    """In the local state that all knowledge bases share."""
    return os.path.join(reflect_home(), "state", *names)


def kb_key(root: str) -> str:
    """The name of one knowledge base's folders in the cache and the local state."""
    from hashlib import sha256

    return sha256(os.fsencode(os.path.realpath(root))).hexdigest()[:12]


def state_folder(root: str) -> str:
    return state_path(kb_key(root))


def cache_folder(root: str) -> str:
    """Outside the knowledge base, because Whoosh unpickles its index: a clone must never be able to supply one."""
    return os.path.join(reflect_home(), "cache", kb_key(root))


def make_private(folder: str) -> str:
    """Makes a folder of the cache or the local state, which only this user may enter."""
    if not os.path.isdir(folder):
        for level in (os.path.dirname(folder), folder):
            os.makedirs(level, mode=0o700, exist_ok=True)
    return folder


def ancestors(folder: str) -> list[str]:
    """The folder and everything above it, nearest first."""
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) not in (chain[-1], ""):
        chain.append(parent)
    return chain


def is_knowledge_base(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "reflect.toml"))


def locate(named: str | None = None, cwd: str | None = None) -> tuple[str, bool]:
    """The knowledge base that commands write to, and whether the person named it, which makes it trusted."""
    if named := named or os.environ.get("REFLECT_KB"):
        return os.path.realpath(os.path.expanduser(named)), True
    inside = next(filter(is_knowledge_base, ancestors(os.path.realpath(cwd or os.getcwd()))), None)
    return inside or personal_root(), False
