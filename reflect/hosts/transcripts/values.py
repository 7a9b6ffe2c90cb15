"""Values out of JSON that no schema vouches for: a field of the wrong type reads as absent."""

import json
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from reflect.store.sha import text_hash
from reflect.text.decoding import decode_any

Record = dict[str, Any]

_EARLIEST, _LATEST = 1e8, 1e11
"""In seconds since the epoch: 1973 and 5138. They are a thousandfold apart, as the units of an epoch are."""


def parse_json(data: bytes | str) -> Any:
    """Raises `ValueError`."""
    try:
        try:
            return msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            # JavaScript hosts cut strings inside a surrogate pair, and editors leave raw tabs and code-page bytes.
            text = data if isinstance(data, str) else decode_any(data)[0]
            return json.loads(text.lstrip("\ufeff\0"), strict=False)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def embedded_json(value: object) -> Any:
    """The JSON inside a string, or None."""
    try:
        return parse_json(value) if isinstance(value, str | bytes) else None
    except ValueError:
        return None


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def token_count(value: object) -> int:
    return value if type(value) is int and 0 < value < 2**40 else 0


def texts(content: object) -> list[str]:
    """The text of a message, be it a string or blocks. Images, reasoning and tool blocks are left out."""
    found = []
    blocks = content if isinstance(content, list) else [content]
    for block in blocks:
        if isinstance(block, str):
            found.append(block)
        elif (
            isinstance(block, dict)
            and isinstance(block.get("text"), str)
            and string(block.get("type", "text")).lower().endswith("text")
            and not block.get("thought")
        ):
            found.append(block["text"])
    return found


def text_of(content: object) -> str:
    """`texts`, as one string."""
    return content if isinstance(content, str) else "\n".join(texts(content))


def moment(value: object) -> datetime | None:
    """ISO 8601, RFC 2822, or an epoch in any unit down to nanoseconds. A time without a zone is local.

    A placeholder, such as year 1, 1970 or 9999, is no time.
    """
    try:
        if isinstance(value, str):
            return _written_moment(value.strip())
        if isinstance(value, int | float) and value > _EARLIEST:
            for per_second in (1, 1e3, 1e6, 1e9):
                if value / per_second < _LATEST:
                    return datetime.fromtimestamp(value / per_second, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return None


def _written_moment(text: str) -> datetime | None:
    if len(text) > 8 and text.replace(".", "", 1).isdigit():
        return moment(float(text))
    try:
        written = datetime.fromisoformat(text.upper().replace(" UTC", "Z").replace("/", "-"))
    except ValueError:
        written = parsedate_to_datetime(text)
    return written.astimezone(UTC) if _EARLIEST < written.timestamp() < _LATEST else None


def digest(text: str) -> str:
    """Stands for a text where the text itself may not be kept."""
    return text_hash(text)[:12]
