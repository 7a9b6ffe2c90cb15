"""A verdict, in the one shape that a file, Python, MCP, HTTP, the terminal and the page all give it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from reflect.errors import InvalidInput
from reflect.guard.checking import check_guard
from reflect.model.fields import parse_flag
from reflect.model.guard import Guard, parse_guard
from reflect.text.strings import one_line

_MAX_LESSON_CHARS = 600
_TEXTS = ("lesson", "same_as", "replaces", "quote", "project", "seen")


@dataclass(frozen=True)
class Verdict:
    """A decision about one card, turn or note."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "use_attribute_docstrings": True}

    id: str
    lasting: bool
    """It is a rule for future sessions, not a one-off request"""
    lesson: str | None = None
    """One imperative sentence"""
    same_as: str | None = None
    """Id of a pattern or turn that teaches the same"""
    replaces: str | None = None
    """Id of a pattern that it overrules"""
    quote: str | None = None
    """The user's exact words"""
    guard: dict[str, Any] | None = None
    """{command | path | content, instead}"""
    project: str | None = None
    """Where it holds; * is everywhere"""
    keep_both: bool = False
    """What it contradicts stays too"""
    seen: str | None = None
    """The card's version"""

    @property
    def parsed_guard(self) -> Guard | None:
        return parse_guard(self.guard) if self.guard else None

    @property
    def needs_card(self) -> bool:
        """Whether it says something that only a verdict on a card can."""
        return bool(self.seen or self.project or self.keep_both)


def parse_verdicts(data: object) -> list[Verdict]:
    """From decoded JSON: a list, one verdict, or `{"verdicts": […]}`. An error names the verdict by its number."""
    if isinstance(data, Mapping):
        data = data.get("verdicts", [data])
    if not isinstance(data, list | tuple):
        raise InvalidInput('the verdicts must be a JSON list, such as [{"id": "…", "lasting": true}]')
    verdicts: dict[str, Verdict] = {}
    for number, item in enumerate(data, start=1):
        try:
            verdict = parse_verdict(item)
            if verdicts.setdefault(verdict.id, verdict) != verdict:
                raise InvalidInput(f"{verdict.id} has another verdict further up")
        except InvalidInput as error:
            raise InvalidInput(f"verdict {number}: {error}", "Nothing was changed.") from error
    return list(verdicts.values())


def parse_verdict(item: object) -> Verdict:
    """Checks a mapping or a `Verdict`. Raises `InvalidInput` with what is wrong."""
    given = vars(item) if isinstance(item, Verdict) else item
    if not isinstance(given, Mapping) or not isinstance(given.get("id"), str) or given.get("lasting") is None:
        raise InvalidInput('it needs "id" and "lasting"')
    texts: dict[str, Any] = {name: given[name] for name in _TEXTS if given.get(name)}
    if wrong := [name for name, value in texts.items() if not isinstance(value, str)]:
        raise InvalidInput(f"{wrong[0]} must be text")
    for name in texts.keys() & {"lesson", "project"}:
        texts[name] = one_line(texts[name])
        if not any(letter.isalnum() or letter == "*" for letter in texts[name]):
            raise InvalidInput(f"the {name} has no words in it")
    if len(texts.get("lesson", "")) > _MAX_LESSON_CHARS:
        raise InvalidInput(f"the lesson is longer than {_MAX_LESSON_CHARS} characters; make it one sentence")
    guard = parse_guard(given["guard"]) if given.get("guard") else None
    if guard and (faults := check_guard(guard)):
        raise InvalidInput(faults[0])
    lasting, keep_both = parse_flag(given["lasting"]), parse_flag(given.get("keep_both") or False)
    fields = guard.to_fields() if guard else None
    return Verdict(given["id"].strip(), lasting, guard=fields, keep_both=keep_both, **texts)
