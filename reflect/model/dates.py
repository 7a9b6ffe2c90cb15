"""Dates as people type them, and the one form that we write.

Files are in UTC, and days are the person's. Midnight in UTC stands for a bare date, which is the same day everywhere.
A `zone` of None is this machine's.
"""

import re
from datetime import UTC, date, datetime, time, tzinfo

from reflect.errors import InvalidInput

_NUMERIC = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{2}|\d{4})\b")
_EPOCH = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}")
_CLOCK = re.compile(r"\d:\d\d|\d\s*[ap]m\b|\b(now|hours?|minutes?|seconds?)\b", re.IGNORECASE)


def format_time(moment: datetime) -> str:
    """In UTC, to the second: `2026-06-08T09:14:02Z`."""
    return moment.astimezone(UTC).replace(microsecond=0, tzinfo=None).isoformat() + "Z"


def format_day(moment: datetime | None) -> str:
    """The person's day, or `undated`."""
    return day_of(moment).isoformat() if moment else "undated"


def format_minute(moment: datetime) -> str:
    """By the person's clock: `2026-06-08 11:14`."""
    return f"{_in_zone(moment, None):%Y-%m-%d %H:%M}"


def stored_day(stored: str | None) -> str:
    """The person's day for a time in our own form. Empty if there is none."""
    return format_day(datetime.fromisoformat(stored)) if stored else ""


def day_of(moment: datetime, zone: tzinfo | None = None) -> date:
    """The day on which a note's time falls."""
    return _in_zone(moment, UTC if is_bare_date(moment.timestamp()) else zone).date()


def is_bare_date(seconds: float) -> bool:
    return seconds % 86400 == 0


def today(now: datetime, zone: tzinfo | None = None) -> date:
    return _in_zone(now, zone).date()


def midnight(day: date, zone: tzinfo | None = None) -> datetime:
    """The start of that day."""
    return _by_clock(datetime.combine(day, time()), zone)


def as_bare_date(bound: datetime) -> float:
    """What a bare date is compared with: the time that this bound's own clock shows, as if that were UTC."""
    return bound.replace(tzinfo=UTC).timestamp()


def zone_named(name: str | None) -> tzinfo | None:
    """For a name such as `Europe/Berlin`."""
    if not name:
        return None
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InvalidInput(f"{name!r} is not a time zone", "Give a name such as Europe/Berlin.") from error


def _in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    try:
        return moment.astimezone(zone)
    except (OverflowError, ValueError, OSError):  # The calendar's very ends, and on Windows all before 1970.
        return moment


def _by_clock(reading: datetime, zone: tzinfo | None) -> datetime:
    """The moment at which the person's clock shows this."""
    local = reading.replace(tzinfo=zone) if zone else _in_zone(reading, None)
    return local if local.tzinfo else local.replace(tzinfo=UTC)


def parse_time(value: object, *, now: datetime | None = None, zone: tzinfo | None = None) -> datetime:
    """In a file, a time without a zone is UTC, so that every clone reads it alike.

    With `now` it is typed: it goes by the person's clock, and relative dates such as "yesterday" are read too.
    """
    text = _as_text(value)
    try:
        if _EPOCH.fullmatch(text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _parse_words(text, now and _in_zone(now, zone))
        if now and not moment.tzinfo and (moment.time() != time() or _CLOCK.search(text)):
            moment = _by_clock(moment, zone)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (OverflowError, ValueError) as error:
        raise InvalidInput(f"{text!r} is not a date; write it as YYYY-MM-DD") from error


def parse_bound(value: object, now: datetime, zone: tzinfo | None = None, *, end: bool = False) -> datetime:
    """One end of a filter. Without a clock time it is the start of the person's day, or the `end` of it."""
    text = _as_text(value)
    if _CLOCK.search(text) or _EPOCH.fullmatch(text):
        return _in_zone(parse_time(text, now=now, zone=zone), zone)
    # From noon, a relative date can never come out as midnight in UTC by chance.
    noon = _by_clock(datetime.combine(today(now, zone), time(12, 0, 1)), zone)
    day = day_of(parse_time(text, now=noon, zone=zone), zone)
    return _by_clock(datetime.combine(day, time(23, 59, 59) if end else time()), zone)


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value).strip()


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
