"""Paths and gitignore-like globs as text, for any system's spelling. The disk is never consulted."""

import posixpath
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from reflect.text.accents import composed


def resolve(path: str, cwd: str | None) -> str:
    """`path` with forward slashes and no dot segments, joined to `cwd` unless it has a beginning of its own."""
    path = path.replace("\\", "/")
    if cwd and not is_rooted(path):
        path = cwd.replace("\\", "/").rstrip("/") + "/" + path
    if path.startswith(("~/", "$HOME/", "${HOME}/")) or path in ("~", "$HOME", "${HOME}"):
        path = posixpath.expanduser("~").replace("\\", "/") + "/" + path.partition("/")[2]
    return posixpath.normpath(path)


def is_rooted(path: str) -> bool:
    """Absolute, or starting with a variable, which could stand for any folder."""
    return path.startswith(("/", "~", "$", "`")) or has_drive(path)


def is_computed(path: str) -> bool:
    """Whether a part of it is only known when the script runs."""
    return "$" in path or "`" in path


def has_drive(path: str) -> bool:
    """Whether a path with forward slashes starts like `C:/`."""
    return path[1:2] == ":" and path[:1].isalpha() and path[2:3] in ("/", "")


def relative_to(path: str, folder: str) -> str | None:
    """The rest of a resolved path under a resolved folder: empty for the folder itself, None outside it."""
    prefix = folder.rstrip("/") + "/"
    start = (path + "/")[: len(prefix)]
    inside = start.lower() == prefix.lower() if has_drive(path) else start == prefix
    return path[len(prefix) :] if inside else None


def glob_matches(
    glob: str, path: str, root: str | None, *, folder: bool = False, whole: bool = False, fold: bool = False
) -> bool:
    """Whether a resolved path is, or lies under, something that `glob` names.

    `folder`: the path may be a folder. `whole`: all that is under it goes too, as with `rm -r`.
    `fold`: the file system ignores case.
    """
    if not whole and literal_part(glob) not in path.lower():
        return False
    glob, path, root = composed(glob.strip().replace("\\", "/")), composed(path), root and composed(root)
    if fold or has_drive(path):
        glob, path, root = glob.lower(), path.lower(), root and root.lower()
    return any(_matches(variant, path, root, folder or whole, whole) for variant in expand_braces(glob))


def matching(globs: Sequence[str], names: Collection[str], *, fold: bool = False) -> list[str]:
    """Those of a checkout's files, named from its top, that one of the globs names."""
    found: dict[str, None] = {}
    for glob in globs:
        part = literal_part(glob)
        found.update((name, None) for name in names if part in name.lower() and _names(glob, name, fold))
    return list(found)


@lru_cache(maxsize=1 << 16)
def _names(glob: str, name: str, fold: bool) -> bool:
    return glob_matches(glob, f"/{name}", "/", fold=fold)


@cache
def literal_part(glob: str) -> str:
    """ASCII that every path of the glob holds, in lower case. Most paths lack it, and need no closer look."""
    return max(re.split(r"\{.*\}|\[.*\]|[*?/\\~]|[^\0-\x7f]", composed(glob).strip().lower()), key=len).strip(".")


def expand_braces(glob: str) -> list[str]:
    """`*.{js,ts}` gives `*.js` and `*.ts`. At most 64 globs."""
    variants = [""]
    for position, part in enumerate(re.split(r"\{([^{},]*,[^{}]*)\}", glob) if "{" in glob else [glob]):
        variants = [start + choice for start in variants for choice in (part.split(",") if position % 2 else [part])]
        del variants[64:]
    return variants


def _matches(glob: str, path: str, root: str | None, folder: bool, whole: bool) -> bool:
    if glob.startswith("~/"):
        glob = resolve(glob, None)
    anchored = "/" in glob.rstrip("/")
    inside = relative_to(path, root) if root else None
    if is_rooted(glob) and (inside is None or relative_to(glob, root or "") is not None) and is_rooted(path):
        anchored, inside = True, path
    elif not root and not path.startswith(("$", "`", "../")):
        anchored, inside = anchored and not is_rooted(path), path
    if not inside:
        return False
    wanted = [part for part in glob.split("/") if part not in ("", ".")]
    parts = [part for part in inside.split("/") if part]
    if not wanted or not parts:
        return False
    if whole and anchored and wanted[: len(parts)] == parts:
        return True
    if glob.endswith("/") or wanted[-1] == "**":
        wanted = wanted[:-1] if wanted[-1] == "**" else wanted
        parts = parts if folder else parts[:-1]
    # The positions in `parts` at which the next part of the glob may match.
    reached = {0} if anchored else set(range(len(parts)))
    for pattern in wanted:
        if pattern == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and _name_matches(pattern, parts[at])}
        if not reached:
            return False
    return True


@lru_cache(maxsize=1 << 14)
def _name_matches(pattern: str, name: str) -> bool:
    # Brackets are taken literally first, for routes such as app/[id]/page.tsx.
    if pattern == name:
        return True
    if "[" not in pattern and "?" not in pattern:
        # Compiling a pattern for each of 200 guards would use up the hook's time.
        first, *rest = pattern.split("*")
        if not rest or not name.startswith(first) or not all(piece in name for piece in rest):
            return False
    return fnmatchcase(name, pattern)
