"""Sorts a statement's terms into numbers, commonplaces and topics."""

from collections.abc import Iterable

from reflect.learn.ranking.terms import terms


def is_number(term: str) -> bool:
    """A count, a limit or a version, such as `30` or `3.11`."""
    return term[0].isdigit()


_COMMONPLACE = frozenset(
    terms("ask call change check code create existing file find first fix give last leave line look name new open run")
    + terms("set start take tell user work write")
)


def topics(found: Iterable[str]) -> set[str]:
    """Leaves out the terms that turn up in rules about anything."""
    return {term for term in found if term not in _COMMONPLACE and not is_number(term)}
