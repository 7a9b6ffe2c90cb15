"""Dates as people type them, and the one form that we write."""

import re
from datetime import UTC, date, datetime, timedelta

from reflect.errors import InvalidInput

_NUMERIC = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{2}|\d{4})\b")
_CLOCK = re.compile(r"\d:\d\d|\d\s*[ap]m\b|\b(now|hours?|minutes?|seconds?)\b", re.IGNORECASE)


def format_time(moment: datetime) -> str:
    """In UTC, to the second: `2026-06-08T09:14:02Z`."""
    return moment.astimezone(UTC).replace(microsecond=0, tzinfo=None).isoformat() + "Z"


def format_day(moment: datetime | None) -> str:
    """The UTC day, or `undated`."""
    return moment.astimezone(UTC).date().isoformat() if moment else "undated"


def parse_time(value: object, *, now: datetime | None = None, end_of_day: bool = False) -> datetime:
    """A time without a zone is UTC, so that every clone of a file reads it alike.

    With `now`, relative dates such as "yesterday" are read too. `end_of_day` applies when no clock time is given.
    """
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _parse_words(text, now)
        if end_of_day and not _CLOCK.search(text):
            moment = moment.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1, seconds=-1)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (OverflowError, ValueError) as error:
        raise InvalidInput(f"{text!r} is not a date; write it as YYYY-MM-DD") from error


def _parse_words(text: str, now: datetime | None) -> datetime:
    order = "YMD" if re.match(r"\d{4}\D", text) else "MDY"
    if numeric := _NUMERIC.match(text):
        first, second = int(numeric[1]), int(numeric[2])
        if first != second and 0 < first <= 12 and 0 < second <= 12:
            year = int(numeric[3]) + (2000 if len(numeric[3]) == 2 else 0)
            one, other = date(year, second, first), date(year, first, second)
            raise InvalidInput(
                f"{text!r} is ambiguous: {one.day} {one:%B} or {other:%B} {other.day}? Write {one} or {other}"
            )
        order = "DMY" if first > 12 else "MDY"
    if len(text) > 80 or re.match(r"\d{4}[-/.](1[3-9]|[2-9]\d)\D", text) or text.isdigit():
        raise ValueError(text)

    import dateparser  # Slow to import, and clean files never need it.

    settings: dict[str, object] = {"DATE_ORDER": order, "TIMEZONE": "UTC", "PREFER_DATES_FROM": "past"}
    if now:
        settings["RELATIVE_BASE"] = now.replace(tzinfo=None)
        text = re.sub(r"(?i)^last (?=\w+day$)", "", text)
    else:
        settings |= {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    moment = dateparser.parse(text, languages=["en", "de", "fr", "es", "zh", "ja"], settings=settings)
    if moment is None:
        raise ValueError(text)
    return moment
