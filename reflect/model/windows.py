"""Finds the stretch of time that a question names: "last Tuesday", "in March", "since 2026-06-08"."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from reflect.model import dates

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "a one two three four five six seven eight nine ten".split()  # noqa: SIM905
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}|few|couple of)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_LOOSE_LEAD_IN = re.compile(r"\b(and|to|last)\s+$")
_LEAD_IN = re.compile(r"(?:\b(since|after|from|before|until|between|in|on|during|of|within|over)\s+)?(?:the\s+)?$")
_DAY_LENGTH, _WEEK_LENGTH = timedelta(days=1), timedelta(days=7)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_NTH_WEEK = {"first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3, "4th": 3}
_DAYS_BACK = {"yesterday": 1, "last night": 1, "day before yesterday": 2}
_SPAN_NAME = r"(?:hour|day|night|week|weekend|fortnight|month|quarter|year|sprint)s?"
_SHIFT_BEFORE = re.compile(rf"\b(?:\w+ )?{_SPAN_NAME} (?:of |before |after )?(?:the )?$")
"""As in "two days before 9 March": the date alone is not what was meant."""
_SOUNDS_LIKE_TIME = re.compile(
    rf"""(?xi)\b(?:
        (?:(?:a|an|some|several|many|long|\d+)[ ]){{0,2}}(?:while|time|ages|{_SPAN_NAME})[ ](?:ago|back)
      | (?:last|next|previous|other)[ ](?:{_SPAN_NAME}|spring|fall)
      | (?:calendar[ ])?week[ ]\d\d?
      | (?:at|around|over|since|before|after)[ ](?:christmas|easter|thanksgiving|new[ ]year|the[ ]holidays)
      | \d\d?(?:st|nd|rd|th)?[ ](?:{"|".join(name for name in _MONTHS if name != "may")})
      | on[ ]\d\d?[/.]\d\d?(?:[/.]\d\d(?:\d\d)?)?
    )(?![\w/-])"""
)

Span = tuple[date, date]
"""The first day, and the day after the last."""


class Window(NamedTuple):
    """A stretch of time, which may be open at either end."""

    start: datetime | None
    end: datetime | None
    """Not part of the window."""
    phrase: str
    """The words of the question that named it."""

    def holds(self, moment: float) -> bool:
        seconds = dates.as_bare_date if dates.is_bare_date(moment) else datetime.timestamp
        return (not self.start or moment >= seconds(self.start)) and (not self.end or moment < seconds(self.end))

    def to_json(self) -> dict[str, str | None]:
        start, end = (dates.format_time(moment) if moment else None for moment in self[:2])
        return {"start": start, "end": end, "phrase": self.phrase}


class _Found(NamedTuple):
    span: Span
    begins: int
    ends: int
    lead_in: str
    """The preposition before it, if there is one."""


def find_window(question: str, now: datetime, zone: tzinfo | None = None) -> Window | None:
    """In the person's days. A date without a year is its most recent occurrence."""
    text, today = _lower(question), dates.today(now, zone)
    if not (first := _find_span(text, today)) or _shift_before(text, first):
        return None
    (start, end), ends = first.span, first.ends
    joiner = re.match(r"\s+(?:and|to|until)\s+", text[ends:])
    last = _find_span(text[ends:], today) if joiner and first.lead_in in ("between", "from") else None
    bounds: tuple[date | None, date | None]
    if joiner and last and last.begins <= joiner.end():
        if start >= last.span[1]:  # "between November and February"
            start = start.replace(year=start.year - 1, day=min(start.day, 28))
        bounds, ends = (start, last.span[1]), ends + last.ends
    else:
        open_ended = {"since": (start, None), "after": (end, None), "before": (None, start), "until": (None, end)}
        bounds = open_ended.get(first.lead_in, (start, end))
    opens, closes = (dates.midnight(day, zone) if day else None for day in bounds)
    return Window(opens, closes, question[first.begins : ends])


def unread_time(question: str, now: datetime) -> str | None:
    """In a question that has no window, the words that seem to name a time."""
    text = _lower(question)
    if (found := _find_span(text, dates.today(now))) and (shift := _shift_before(text, found)):
        return question[shift.start() : found.ends]
    return phrase[0] if (phrase := _SOUNDS_LIKE_TIME.search(question)) else None


def _lower(question: str) -> str:
    """With every character in its place."""
    return question.lower() if len(question.lower()) == len(question) else question


def _shift_before(text: str, found: _Found) -> re.Match[str] | None:
    if found.lead_in not in ("before", "after"):
        return None
    return _SHIFT_BEFORE.search(text, max(found.begins - 30, 0), found.begins)


def _find_span(text: str, today: date) -> _Found | None:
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
                found.append(_Found(read(match, today), (lead_in or match).start(), match.end(), word))
            except (ValueError, OverflowError):
                continue  # No such day.
    return min(found, key=lambda each: (each.begins, -each.ends), default=None)


def _month_span(year: int, month: int, months: int = 1) -> Span:
    first, after = year * 12 + month - 1, year * 12 + month - 1 + months
    return date(first // 12, first % 12 + 1, 1), date(after // 12, after % 12 + 1, 1)


def _week_of(day: date) -> Span:
    return (monday := day - timedelta(days=day.weekday())), monday + _WEEK_LENGTH


def _date(match: re.Match[str], today: date) -> Span:
    parts = match.groupdict()
    name = parts["month"]
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day") or 0)
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    if not day:
        return _month_span(year, month)
    return (start := date(year, month, day)), start + _DAY_LENGTH


def _week_by_date(match: re.Match[str], today: date) -> Span:
    day = _date(match, today)[0]
    if match["side"] == "of":
        return _week_of(day)
    start = day + {"before": -_WEEK_LENGTH, "after": _DAY_LENGTH}.get(match["side"], timedelta())
    return start, start + _WEEK_LENGTH


def _week_of_month(match: re.Match[str], today: date) -> Span:
    """The second week is the 8th to the 14th, and the last week the last seven days."""
    first, after = _date(match, today)
    start = first + _WEEK_LENGTH * _NTH_WEEK[match["nth"]] if match["nth"] in _NTH_WEEK else after - _WEEK_LENGTH
    return start, start + _WEEK_LENGTH


def _part_of_month(match: re.Match[str], today: date) -> Span:
    first, after = _date(match, today)
    middle, late = first.replace(day=11), first.replace(day=21)
    if match["part"].startswith("mid"):
        return middle, late
    return (late, after) if match["part"] in ("late", "end of") else (first, middle)


def _year(match: re.Match[str], today: date) -> Span:
    if int(match["year"]) > today.year + 1:
        raise ValueError(match["year"])
    return _month_span(int(match["year"]), 1, 12)


def _season(match: re.Match[str], today: date) -> Span:
    quarters = {"q1": 1, "q2": 4, "q3": 7, "q4": 10, "spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 0}
    month = quarters[match["season"]]
    return _month_span(int(match["year"] or today.year - (month > today.month)), month, 3)


def _named_day(match: re.Match[str], today: date) -> Span:
    name = match["name"]
    back = (today.weekday() - _WEEKDAYS.index(name)) % 7 or 7 if name in _WEEKDAYS else _DAYS_BACK.get(name, 0)
    return (start := today - timedelta(days=back)), start + _DAY_LENGTH


def _period(match: re.Match[str], today: date) -> Span:
    back, unit = {"this": 0, "last": 1, "previous": 1, "before last": 2}[match["which"]], match["unit"]
    if unit in _MONTHS_IN:
        months = _MONTHS_IN[unit]
        return _month_span(today.year, today.month - (today.month - 1) % months - back * months, months)
    if unit == "week":
        return _week_of(today - _WEEK_LENGTH * back)
    # On a weekday, "this weekend" in a question about the past is the one just gone.
    end = _week_of(today - _WEEK_LENGTH * max(back, today.weekday() < 5))[1]
    return end - 2 * _DAY_LENGTH, end


def _days(match: re.Match[str]) -> int:
    word = match["count"] or "1"
    if word.isdigit():
        number = int(word)
    elif word in _NUMBERS:
        number = max(_NUMBERS.index(word), 1)
    else:
        number = 3  # "A few" and the like.
    return number * _DAYS_IN[match["unit"]]


def _recent(match: re.Match[str], today: date) -> Span:
    return today - timedelta(days=_days(match)), today + _DAY_LENGTH


def _ago(match: re.Match[str], today: date) -> Span:
    middle, slack = today - timedelta(days=_days(match)), timedelta(days=_DAYS_IN[match["unit"]] // 2)
    return middle - slack, middle + slack + _DAY_LENGTH


_UNIT = r"(?P<unit>day|week|month|year)s?"
_PERIOD = r"(?P<unit>weekend|week|month|quarter|year)"
_DATES = (
    rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?",
)
_WHOLE_MONTH = rf"{_MONTH}(?:,? {_YEAR})?"
_TODAY = r"today|tonight|this (?:morning|afternoon|evening)"
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date], Span], bool]] = [
    (re.compile(rf"(?<![\w./-]){pattern}(?![\w/-]|\.\w)"), read, needs_lead_in)
    for pattern, read, needs_lead_in in (
        *((form, _date, False) for form in _DATES),
        *(
            (rf"week (?P<side>of|before|after|starting|beginning) (?:the )?{form}", _week_by_date, False)
            for form in _DATES
        ),
        (rf"(?P<nth>{'|'.join(_NTH_WEEK)}|last|final) week (?:of|in) {_WHOLE_MONTH}", _week_of_month, False),
        (rf"(?P<part>early|mid|late|(?:beginning|start|middle|end) of)[ -]{_WHOLE_MONTH}", _part_of_month, False),
        (rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])", _date, False),
        (rf"{_MONTH}(?:,| of)? {_YEAR}", _date, False),
        (_MONTH, _date, True),
        (rf"(?P<season>q[1-4]|spring|summer|autumn|fall|winter)(?: of)? {_YEAR}", _season, False),
        (rf"(?P<season>q[1-4]|summer|autumn|winter){_YEAR}?", _season, True),
        (_YEAR, _year, True),
        (rf"(?:last )?(?P<name>{_TODAY}|{'|'.join([*_DAYS_BACK, *_WEEKDAYS])})", _named_day, False),
        (rf"(?P<which>last|this|previous) {_PERIOD}(?! of| before| after)", _period, False),
        (rf"{_PERIOD} (?P<which>before last)(?! {_SPAN_NAME})", _period, False),
        (rf"(?:past|last(?= \w+ )(?! {'| '.join(_DAYS_IN)}))(?: {_COUNT})? {_UNIT}", _recent, False),
        (rf"{_COUNT} {_UNIT} ago", _ago, False),
    )
]
