"""Recognises the second file that a file-sync tool leaves when two machines changed one note."""

import os
import re

from reflect.errors import InvalidInput
from reflect.text.decoding import decode

_CONFLICT = r"(?:[ck]onfli[ckt]|конфликт|競合|冲突|衝突|충돌)"
_DATE = r"\d{4}-\d\d-\d\d|\d{8}"
_WITHIN = r"[^()\[\]]*"
_BRACKETED = rf"(?:{_WITHIN}\({_WITHIN}\))?{_WITHIN}"

# No person names a note like this.
_CERTAIN = re.compile(
    rf"""(?P<original>.*?)(?:
        \.sync-conflict-\d{{8}}-\d{{6}}.*                       # Syncthing
      | _conflict-\d{{8}}-\d{{6}}.*                             # ownCloud
      | _[^_]+_[a-z]{{3}}-\d\d-\d{{4,6}}-\d{{4}}_[a-z]*conflict.*  # Synology Drive
      | \ ?\({_BRACKETED}(?:conflicted\ copy|sfconflict|edit\ conflict|conflict_|conflict\ on\ \d).*\)
                                                                # Dropbox, Nextcloud, Obsidian, Seafile, Proton, Unison
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# A copy if its original lies beside it.
_LIKELY = re.compile(
    rf"""(?P<original>.+?)(?:
        \ ?\((?={_BRACKETED}(?:{_DATE})){_BRACKETED}{_CONFLICT}.*\)   # Dropbox and Nextcloud, in other languages
      | \ ?[(\[](?:[\w ]+\ )?conflict(?:ed)?(?:\ \d+)?[)\]]           # pCloud, Google Drive, Tresorit, Dropbox
      | (?:\.conflict\ ?\d*)+                                         # Resilio, rclone
      | _(?-i:BACKUP|BASE|LOCAL|REMOTE)_\d+                           # git mergetool
      | -(?-i:(?:DESKTOP|LAPTOP|WIN)-[A-Z0-9]{{5,}})(?:-\d+)?         # OneDrive, with a name that Windows made up
    )(?:\ ?\(\d+\))?""",
    re.IGNORECASE | re.VERBOSE,
)
# People name notes like this too, so it must also read much like its original.
_POSSIBLE = re.compile(
    r"""(?P<original>.+?)(?:
        \ [2-9]                                       # iCloud
      | \ ?\(\d{1,2}\)                                # Google Drive, MEGA
      | \ \([^()\s]+@[^()\s]+(?:\ \d+)?\)             # Box
    )""",
    re.VERBOSE,
)
_COMPUTER = re.compile(r"MacBook|iMac|Mac[ -](?:mini|Studio|Pro)|(?:PC|LAPTOP|DESKTOP)\b|(?:Laptop|Desktop)\b")
_COMPARED_BYTES = 8000
_ALIKE = 0.6
_ID = re.compile(r"""(?m)(?:^id:|"id":)\s*["']?([^\s"']+)""")


def is_conflict_copy(root: str, path: str) -> bool:
    """Whether the note at this relative path is such a copy, or lies in a folder that is one."""
    stem, ending = os.path.splitext(path)
    if any(map(_CERTAIN.fullmatch, stem.split("/"))):
        return True
    folder, name = os.path.split(os.path.join(root, stem))
    if (found := _LIKELY.fullmatch(name)) and os.path.isfile(os.path.join(folder, found["original"] + ending)):
        return True
    originals = (os.path.join(folder, original + ending) for original in _possible_originals(name))
    return any(_alike(original, os.path.join(root, path)) for original in originals if os.path.isfile(original))


def _possible_originals(name: str) -> list[str]:
    if found := _POSSIBLE.fullmatch(name):
        return [found["original"]]
    if found := _COMPUTER.search(name, 1):  # OneDrive adds a dash and the computer's name, which may have dashes too.
        return [name[:place] for place in range(1, found.start()) if name[place] == "-"]
    return []


def _alike(original: str, copy: str) -> bool:
    """Notes that state their ids are told by those, and others by the share of words that they have in common."""
    try:
        texts = [_beginning(file) for file in (original, copy)]
    except (OSError, InvalidInput):
        return False
    first_ids, second_ids = (set(_ID.findall(text)) for text in texts)
    if first_ids and second_ids:
        return not first_ids.isdisjoint(second_ids)
    first, second = (set(re.findall(r"\w+", text.lower())) for text in texts)
    return len(first & second) > _ALIKE * max(len(first), len(second))


def _beginning(file: str) -> str:
    with open(file, "rb") as opened:
        return decode(opened.read(_COMPARED_BYTES))[0]
