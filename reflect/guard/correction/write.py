"""Drafts a guard on a path or on content, from the words and the writes before them."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from reflect.guard.content import adds
from reflect.guard.correction.wording import Ban
from reflect.guard.paths import glob_matches, is_rooted
from reflect.guard.shell.writes import Write
from reflect.model.guard import Guard

_FILE_WORDS = frozenset({"file", "files", "dir", "that", "these", "those", "it"})
_TOO_WIDE = frozenset({"src", "lib", "app", "source", "packages", "main", "index"})
_LOCK_FILE = r".*\.lockb?|.*-lock\.(?:json|yaml)|go\.sum"
_SCRIPTS = "*.{js,jsx,ts,tsx,mjs,cjs}"
_SCRIPT_SUFFIXES = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs")
# Words that name one construct: its pattern, the files that it is meant for, and an example.
_CONSTRUCTS = {
    "console.log": (r"\bconsole\.log\b", _SCRIPTS, "console.log(value)"),
    "debugger": (r"^\s*debugger;?$", _SCRIPTS, "debugger;"),
    "@ts-ignore": ("@ts-ignore", _SCRIPTS, "// @ts-ignore"),
    "default export": (r"\bexport default\b", _SCRIPTS, "export default App"),
}
# Words that name a construct only when the agent has just written it.
_WRITTEN_CONSTRUCTS = {"print": r"\bprint\(", "var": r"\bvar\s+\w", "any": r"(?::|\bas) any\b", "todo": r"\bTODO\b"}


def path_guards(bans: Sequence[Ban], writes: Sequence[Write]) -> Iterator[Guard]:
    """`writes` is newest first, with paths relative to the project's root where they lie in it."""
    for ban in bans:
        if not ban.editing:
            continue
        terms = [term for term in ban.terms if term.lower() not in _FILE_WORDS]
        paths = list(dict.fromkeys(write.path for write in writes if not write.path.startswith(("/", "$", "`"))))
        if not terms and ban.terms[-1:] == ("file",) and len(paths) == 1:
            yield Guard(paths=(paths[0],), catches=(paths[0],))
        if len(terms) != 1:
            continue
        term = f"*{terms[0]}" if re.fullmatch(r"\.\w+", terms[0]) and "files" in ban.terms else terms[0]
        if "/" in term or re.fullmatch(r"[\w*.-]*\.[A-Za-z]\w{1,7}", term):
            offence = [path for path in paths if glob_matches(term, path, None)][:1]
            if offence or re.fullmatch(r"[\w*./-]+", term):
                yield Guard(paths=(term,), catches=tuple(offence))
            continue
        for path in (write.path for write in writes):
            if glob := _named_glob(term.lower(), path):
                yield Guard(paths=(glob,), catches=(path,))


def _named_glob(term: str, path: str) -> str | None:
    """The glob for a word such as "migrations" or "lockfile", if that names a part of this path."""
    *folders, name = path.split("/")
    if term in _TOO_WIDE:
        return None
    if term.removesuffix("s") in ("lock", "lockfile"):
        return name if re.fullmatch(_LOCK_FILE, name) else None
    for depth, folder in enumerate(folders, start=1):
        if folder.lower().strip("_.").removesuffix("s") == term.removesuffix("s"):
            return f"**/{folder}/**" if is_rooted(path) else "/".join([*folders[:depth], "**"])
    stem, *suffixes = name.split(".")
    if term == "generated" and {"generated", "gen", "g", "pb"}.intersection(suffixes[:-1]):
        return ".".join(["*", *suffixes])
    return name if stem.lower() == term else None


def content_guards(bans: Sequence[Ban], writes: Sequence[Write]) -> Iterator[Guard]:
    """Candidates for a banned construct or piece of code, first those that the agent has just written."""
    for ban in bans:
        if ban.editing or ban.running:
            continue
        phrase = " ".join(ban.terms).lower()
        construct = _CONSTRUCTS.get(phrase.removesuffix("()").removesuffix("s"))
        pattern = construct[0] if construct else _WRITTEN_CONSTRUCTS.get(phrase.removesuffix("s")) or _literal(ban)
        if pattern:
            yield from _guards_on_what_was_written(pattern, writes)
        if construct:
            yield Guard(paths=(construct[1],), content=construct[0], catches=(construct[2],))


def _guards_on_what_was_written(pattern: str, writes: Sequence[Write]) -> Iterator[Guard]:
    for write in writes:
        lines = [line.strip() for line in write.added.splitlines() if re.search(pattern, line)]
        suffix = posixpath.splitext(write.path)[1]
        if lines and suffix and adds(pattern, write.added, write.removed):
            glob = _SCRIPTS if suffix in _SCRIPT_SUFFIXES else f"*{suffix}"
            yield Guard(paths=(glob,), content=pattern, catches=(min(lines, key=len)[:200],))


def _literal(ban: Ban) -> str | None:
    """A pattern for a piece of code that the person spelled out."""
    code = ban.quoted or (ban.terms[0] if len(ban.terms) == 1 and re.search(r"[.@!(]|_|::", ban.terms[0]) else "")
    code = code.removesuffix(")") if code.endswith("()") else code
    if len(code) < 3:
        return None
    escaped = re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", code)
    return (r"\b" if code[0].isalnum() else "") + escaped + (r"\b" if code[-1].isalnum() else "")
