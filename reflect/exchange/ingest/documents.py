"""Finds and reads a person's documents, leaving out what git ignores and what must not be copied."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from reflect.errors import InvalidInput
from reflect.hosts.rule_files.generated import EXPORTED_BLOCK
from reflect.model.problem import Problem
from reflect.model.skill import EXPORTED_MARK
from reflect.store import home
from reflect.store.git.repository import checkout_of
from reflect.store.projects.identity import switched_off
from reflect.text.decoding import decode, text_of
from reflect.text.strings import printable

MAX_BYTES = 2_000_000
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".ssh", ".aws", ".gnupg"})
_SECRET = re.compile(
    r"(?i)\.env(?:rc|\..*)?|.*\.(?:env|pem|key|p12|pfx|jks|keystore|kdbx|tfvars|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml))?"
)
_UNWANTED = re.compile(r"(?i)\..*|.*(?:\.lock|-lock\.(?:json|yaml)|\.min\.(?:js|css)|\.map|\.svg|~)|go\.sum")

_Rules = Sequence[tuple[Path, GitIgnoreSpec]]


def walk(top: Path, problems: list[Problem], unread: list[Path] | None = None) -> Iterator[Path]:
    """The files under a folder, sorted. No symbolic link is followed, and no knowledge base is entered.

    A sub-folder that cannot be read is a problem, and is added to `unread`.
    """
    checkout = checkout_of(top)
    above = [folder for folder in reversed(top.parents) if checkout and folder.is_relative_to(checkout)]
    rules = [rule for folder in above for rule in _rules_of(folder)]
    yield from _walk(top, rules, problems, [] if unread is None else unread)


def _walk(folder: Path, inherited: _Rules, problems: list[Problem], unread: list[Path]) -> Iterator[Path]:
    if switched_off(str(folder)):
        problems.append(Problem(str(folder), None, "left out: a .noreflect marker", "warning"))
        return
    rules = _rules_of(folder)
    if not (folder / ".git").exists():  # A nested repository inherits none.
        rules = [*inherited, *rules]
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or path.name in _NEVER_ENTERED or _ignored(path, rules):
            continue
        if path.is_dir():
            try:
                if not _is_ours(path):
                    yield from _walk(path, rules, problems, unread)
            except OSError as error:
                problems.append(Problem(str(path), None, f"left out: {error.strerror}", "warning"))
                unread.append(path)
        elif path.is_file() and (_SECRET.fullmatch(path.name) or not _UNWANTED.fullmatch(path.name)):
            yield path  # A file of secrets too, so that `read_document` can say why it is left out.


def _is_ours(folder: Path) -> bool:
    return (
        home.is_knowledge_base(str(folder)) or str(folder) == home.reflect_home() or (folder / EXPORTED_MARK).exists()
    )


def _rules_of(folder: Path) -> _Rules:
    files = [file for file in (folder / ".git/info/exclude", folder / ".gitignore") if file.is_file()]
    lines = [line for file in files for line in decode(file.read_bytes())[0].splitlines() if _is_pattern(line)]
    return [(folder, GitIgnoreSpec.from_lines(lines))] if lines else []


def _is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False  # Git passes over such a line too.
    return True


def _ignored(path: Path, rules: _Rules) -> bool:
    slash = "/" * path.is_dir()
    verdicts = (spec.check_file(path.relative_to(base).as_posix() + slash).include for base, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def read_document(path: Path) -> str:
    """Raises `InvalidInput` with the reason why a file is left out."""
    if _SECRET.fullmatch(path.name):
        raise InvalidInput("by its name, it holds secrets")
    if switched_off(str(path.parent)):
        raise InvalidInput("a .noreflect marker")
    if not path.is_file():
        raise InvalidInput("it is not a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(f"it is larger than {MAX_BYTES // 10**6} MB")
    text = text_of(path.read_bytes())
    if (clean := printable(text)).count("\ufffd") > 3 + len(text) / 100 or text.startswith("%PDF-"):
        raise InvalidInput("the file is not text")
    return EXPORTED_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), clean)


def existing(given: str) -> Path:
    """A path that the person gave, resolved. Raises `InvalidInput` if nothing is there."""
    path = Path(given).expanduser()
    if not given or not path.exists():
        raise InvalidInput(f"{given}: no such file or folder")
    return path.resolve()
