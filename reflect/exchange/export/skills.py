"""A skill as a host's folder should hold it, and the record that tells our copies from the person's own skills."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from reflect.model.note import Note
from reflect.model.skill import EXPORTED_MARK, exported_header, exported_text
from reflect.store.notes import header

_FORMATTED = (".md", ".json", ".yaml", ".yml")
"""In any other file, such as a script, layout can be meaning."""
_LAYOUT = re.compile(rb"""(?m)^[ \t>]*\d+[.)](?=\s)|[\s"'*_+\\-]""")
"""What formatters change: a list's numbers, spacing, quotes, bullets, emphasis, escapes and the rules of tables."""


def skill_files(skill: Note, folder: Path | None) -> dict[str, bytes]:
    """The files of a copy, by path. `folder` is where its scripts and references are, if they go along."""
    files = {name: data for name, data in files_in(folder).items() if name.lower() != "skill.md"} if folder else {}
    files["SKILL.md"] = header.render(exported_header(skill), exported_text(skill)).encode()
    hashes = {name: _hash(_substance(name, data)) for name, data in sorted(files.items())}
    return {**files, EXPORTED_MARK: json.dumps(hashes, indent=2).encode() + b"\n"}


def files_in(folder: Path) -> dict[str, bytes]:
    """By relative path, without links, hidden files and Python's caches."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path.read_bytes()
        for name, path in found.items()
        if path.is_file() and not path.is_symlink() and not re.search(r"(?:^|/)(?:\.|__pycache__/)", name)
    }


def is_untouched(folder: Path, wanted: Mapping[str, bytes]) -> bool:
    """Whether a copy says what was exported, or what is to be exported now. A formatter's work is no edit."""
    recorded, files = _record(folder), files_in(folder)
    return recorded.keys() == files.keys() and all(
        _is_recorded(name, data, recorded) or _substance(name, data) == _substance(name, wanted.get(name, b""))
        for name, data in files.items()
    )


def is_current(folder: Path, wanted: Mapping[str, bytes]) -> bool:
    """Whether a copy differs from these files by no more than a formatter's work, so that it can stay as it is."""
    recorded, files = _record(folder), files_in(folder)
    return (
        recorded == json.loads(wanted[EXPORTED_MARK])
        and recorded.keys() == files.keys()
        and all(_substance(name, data) == _substance(name, wanted[name]) for name, data in files.items())
    )


def _record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / EXPORTED_MARK).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _is_recorded(name: str, data: bytes, recorded: Mapping[str, str]) -> bool:
    """Release 0.1.0 recorded the hash of the whole file."""
    return recorded[name] in (_hash(_substance(name, data)), _hash(data))


def _substance(name: str, data: bytes) -> bytes:
    return _LAYOUT.sub(b"", data) if name.lower().endswith(_FORMATTED) else data.replace(b"\r\n", b"\n")


def _hash(data: bytes) -> str:
    # Git may have checked a file out with other line endings.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:12]
