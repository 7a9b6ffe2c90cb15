"""The YAML header of another tool's file. Our own notes are read, and edited in place, by `store.notes.header`."""

import re
from typing import Any, NamedTuple

_OPENS_WITH_FIELD = re.compile(r"\s*[\w-]+:")
_FIELD_LINE = re.compile(r"(?m)^[ \t]*([\w-]+): (.+)$")


class FrontMatter(NamedTuple):
    fields: dict[str, Any]
    """Each value is text as it was written, a list of such texts, or a mapping of either."""
    body: str
    """With blank lines in place of the header, so that its lines keep their numbers."""


def read_front_matter(text: str) -> FrontMatter:
    """The fields are empty if the text has no header, or only opens with a horizontal rule."""

    import yaml
    from frontmatter.default_handlers import YAMLHandler

    handler = YAMLHandler()
    if not handler.detect(text.lstrip()):
        return FrontMatter({}, text)
    try:
        header, body = handler.split(text.lstrip())
    except ValueError:  # It is never closed.
        return FrontMatter({}, text)
    try:
        fields = handler.load(header, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Models write `description: a: b`, Cursor writes `globs: *.py`, and the hosts put up with both.
        fields = dict(_FIELD_LINE.findall(header)) if _OPENS_WITH_FIELD.match(header) else None
    if not isinstance(fields, dict):
        return FrontMatter({}, text)
    return FrontMatter(_shallow(fields), "\n" * (text.count("\n") - body.count("\n")) + body)


def _shallow(fields: dict[str, Any], *, nested: bool = False) -> dict[str, Any]:
    """Without the deeper levels, where a few aliases can stand for millions of values."""
    kept: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, str):
            kept[name] = "" if value in ("~", "null") else value
        elif isinstance(value, list):
            kept[name] = [item for item in value if isinstance(item, str)]
        elif not nested:
            kept[name] = _shallow(value, nested=True)
    return kept
