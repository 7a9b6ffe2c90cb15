"""The `/reflect` skill's file. Its last line says that we wrote it, and shows whether anyone has edited it since."""

import hashlib
import re
from pathlib import Path


def skill_path(folder: Path) -> Path:
    return folder / "reflect" / "SKILL.md"


def signed(text: str) -> bytes:
    """The file's content: the text, and a last line with its hash."""
    body = text.replace("\r\n", "\n").rstrip().encode()
    return body + b"\n\n<!-- Written by `reflect install`: %s -->\n" % hashlib.sha256(body).hexdigest()[:12].encode()


def is_untouched(content: bytes) -> bool:
    """Whether we wrote this, and nobody has edited it."""
    content = content.replace(b"\r\n", b"\n")  # Git may have checked it out with other line endings.
    body = re.sub(rb"\n\n<!-- [^\n]* -->\n\Z", b"", content)
    return signed(body.decode("utf-8", "replace")) == content
