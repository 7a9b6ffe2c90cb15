"""The makings of one imported note."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.model.dates import parse_time

DAY = re.compile(r"\d{4}-\d\d-\d\d")
_OPENS_A_BLOCK = re.compile(r"\s*(?:[-*+] |\d+[.)] |[|>#]|```|~~~)")


class Item(NamedTuple):
    """One thing that a file remembers."""

    text: str
    line: int
    fields: Mapping[str, Any] = {}
    by_agent: bool = False
    """An agent added it to a file that is otherwise the person's."""
    bare: str = ""
    """Its text without the headings and the scope. What the person has dropped is known by it under any heading."""
    folder: str | None = None
    """Where it was learned, if the file holds the memories of many projects."""


def led_by(lead: str, text: str) -> str:
    """`Never: Force-push`, or with the lead on a line of its own above a list or some code."""
    if not (lead := lead.rstrip(": ")):
        return text
    return f"{lead}:\n\n{text}" if _OPENS_A_BLOCK.match(text) else f"{lead}: {text}"


def moment(value: object) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except InvalidInput:
        return None


def dated(*texts: str) -> dict[str, Any]:
    """The first day that these texts name, as a note's field."""
    return {"occurred_at": moment(day[0]) if (day := DAY.search("\n".join(texts))) else None}
