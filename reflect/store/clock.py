"""The one place that reads the time."""

import os
from datetime import UTC, datetime, timedelta

from reflect.errors import InvalidInput

SKEW = timedelta(minutes=10)
"""What is dated further ahead than this was dated by a wrong clock, and not by one that is a little fast."""


def now() -> datetime:
    """The time in UTC, or the one that `REFLECT_NOW` fixes."""
    if not (fixed := os.environ.get("REFLECT_NOW")):
        return datetime.now(UTC)
    from reflect.model.dates import parse_time

    try:
        return parse_time(fixed)
    except InvalidInput as error:
        raise InvalidInput(f"REFLECT_NOW: {error}") from error
