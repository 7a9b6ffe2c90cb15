"""Finds the stretch of time that a question names: "last Tuesday", "in March", "since 2026-06-08"."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from reflect.model.dates import format_time

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "a one two three four five six seven eight nine ten".split()  # noqa: SIM905
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}|few|couple of)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_LOOSE_LEAD_IN = re.compile(r"\b(and|to|early|late|last)\s+$")
_LEAD_IN = re.compile(r"(?:\b(since|after|from|before|until|between|in|on|during|of|within|over)\s+)?(?:the\s+)?$")
_DAY_LENGTH = timedelta(days=1)

Span = tuple[datetime, datetime]


class Window(NamedTuple):
    """A stretch of time, which may be open at either end."""

    start: datetime | None
    end: datetime | None
    """Not part of the window."""
    phrase: str
    """The words of the question that named it."""

    def holds(self, moment: float) -> bool:
        return (not self.start or moment >= self.start.timestamp()) and (not self.end or moment < self.end.timestamp())

    def to_json(self) -> dict[str, str | None]:
        start, end = (format_time(moment) if moment else None for moment in self[:2])
        return {"start": start, "end": end, "phrase": self.phrase}


def find_window(question: str, now: datetime) -> Window | None:
    """Days are UTC days, as in the files. A date without a year is its most recent occurrence."""
    text = question.lower() if len(question.lower()) == len(question) else question
    if not (first := _find_span(text, now)):
        return None
    (start, end), begins, ends, word = first
    joiner = re.match(r"\s+(?:and|to|until)\s+", text[ends:])
    if word in ("between", "from") and joiner and (last := _find_span(text[ends:], now)) and last[1] <= joiner.end():
        if start >= last[0][1]:  # "between November and February"
            start = start.replace(year=start.year - 1, day=min(start.day, 28))
        return Window(start, last[0][1], question[begins : ends + last[2]])
    bounds = {"since": (start, None), "after": (end, None), "before": (None, start), "until": (None, end)}
    return Window(*bounds.get(word, (start, end)), question[begins:ends])


def _find_span(text: str, now: datetime) -> tuple[Span, int, int, str] | None:
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    found = []
    for pattern, read, needs_lead_in in _FORMS:
        for match in pattern.finditer(text):
            nearby = max(match.start() - 16, 0)
            lead_in = _LEAD_IN.search(text, nearby, match.start())
            word = (lead_in and lead_in[1]) or ""
            # "May" and "2048" are dates only where a preposition says so.
            if needs_lead_in and not word and not _LOOSE_LEAD_IN.search(text, nearby, match.start()):
                continue
            try:
                found.append((read(match, today), lead_in.start() if lead_in else match.start(), match.end(), word))
            except (ValueError, OverflowError):
                continue  # No such day.
    return min(found, key=lambda span: (span[1], -span[2]), default=None)


def _month_span(year: int, month: int, months: int = 1) -> Span:
    first, after = year * 12 + month - 1, year * 12 + month - 1 + months
    return datetime(first // 12, first % 12 + 1, 1, tzinfo=UTC), datetime(after // 12, after % 12 + 1, 1, tzinfo=UTC)


def _date(match: re.Match[str], today: datetime) -> Span:
    parts = match.groupdict()
    name = parts["month"]
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day") or 0)
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    if not day:
        return _month_span(year, month)
    return (start := datetime(year, month, day, tzinfo=UTC)), start + _DAY_LENGTH


def _year(match: re.Match[str], today: datetime) -> Span:
    if int(match["year"]) > today.year + 1:
        raise ValueError(match["year"])
    return _month_span(int(match["year"]), 1, 12)


def _season(match: re.Match[str], today: datetime) -> Span:
    quarters = {"q1": 1, "q2": 4, "q3": 7, "q4": 10, "spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 0}
    month = quarters[match["season"]]
    return _month_span(int(match["year"] or today.year - (month > today.month)), month, 3)


def _named_day(match: re.Match[str], today: datetime) -> Span:
    name = match["name"]
    back = {"today": 0, "yesterday": 1, "last night": 1}.get(name)
    if back is None:
        back = (today.weekday() - _WEEKDAYS.index(name)) % 7 or 7
    return (start := today - timedelta(days=back)), start + _DAY_LENGTH


def _period(match: re.Match[str], today: datetime) -> Span:
    back = match["which"] == "last"
    if match["unit"] == "week":
        return (start := today - timedelta(days=today.weekday() + 7 * back)), start + timedelta(days=7)
    if match["unit"] == "month":
        return _month_span(today.year, today.month - back)
    return _month_span(today.year - back, 1, 12)


def _days(match: re.Match[str]) -> int:
    word = match["count"] or "1"
    if word.isdigit():
        number = int(word)
    elif word in _NUMBERS:
        number = max(_NUMBERS.index(word), 1)
    else:
        number = 3  # "A few" and the like.
    return number * _DAYS_IN[match["unit"]]


def _recent(match: re.Match[str], today: datetime) -> Span:
    return today - timedelta(days=_days(match)), today + _DAY_LENGTH


def _ago(match: re.Match[str], today: datetime) -> Span:
    middle, slack = today - timedelta(days=_days(match)), timedelta(days=_DAYS_IN[match["unit"]] // 2)
    return middle - slack, middle + slack + _DAY_LENGTH


_UNIT = r"(?P<unit>day|week|month|year)s?"
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], datetime], Span], bool]] = [
    (re.compile(rf"(?<![\w./-]){pattern}(?![\w/-]|\.\w)"), read, needs_lead_in)
    for pattern, read, needs_lead_in in (
        (rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>\d\d))?", _date, False),
        (rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?", _date, False),
        (rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?", _date, False),
        (rf"{_MONTH}(?:,| of)? {_YEAR}", _date, False),
        (_MONTH, _date, True),
        (rf"(?P<season>q[1-4]|spring|summer|autumn|fall|winter)(?: of)? {_YEAR}", _season, False),
        (rf"(?P<season>q[1-4]|summer|autumn|winter){_YEAR}?", _season, True),
        (_YEAR, _year, True),
        (rf"(?:last )?(?P<name>today|yesterday|last night|{'|'.join(_WEEKDAYS)})", _named_day, False),
        (r"(?P<which>last|this) (?P<unit>week|month|year)(?! of)", _period, False),
        (rf"(?:past|last(?= \w+ )(?! {'| '.join(_DAYS_IN)}))(?: {_COUNT})? {_UNIT}", _recent, False),
        (rf"{_COUNT} {_UNIT} ago", _ago, False),
    )
]
