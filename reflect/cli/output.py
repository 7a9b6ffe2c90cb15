"""Writes to the terminal. Data goes to stdout and everything else to stderr, and a note's text is never obeyed."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from reflect.cli.progress import BAR
from reflect.text.strings import one_line, printable

if TYPE_CHECKING:
    from reflect.store.store import Applied

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _echo(text: str, *, err: bool = False) -> None:
    BAR.wipe()
    click.echo(text, err=err)


def styled(text: object, **style: Any) -> str:
    """Safe to print. Click drops the style in a pipe, and under NO_COLOR."""
    return click.style(printable(str(text)), **style) if style else printable(str(text))


def say(text: object = "", **style: Any) -> None:
    _echo(styled(text, **style))


def say_styled(*parts: str) -> None:
    """One line from parts that `styled` has made safe."""
    _echo("".join(parts))


def tell(text: object) -> None:
    """For the person, not for a script."""
    _echo(styled(text, dim=True), err=True)


def warn(notices: Iterable[object]) -> None:
    for notice in notices:
        _echo(f"{styled('warning:', fg='yellow')} {styled(notice)}", err=True)


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    # JSON escapes only the first 32 control characters.
    _echo(text if text.isascii() else "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in text))


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        header = line.startswith(("+++ ", "--- "))
        say(line, bold=header or None, fg=None if header else _DIFF_COLOURS.get(line[:1]))


def print_table(rows: Sequence[Sequence[object]], heading: Sequence[str] = ()) -> None:
    """Aligned columns, the last of them unpadded."""
    cells = [[one_line(str(cell)) for cell in row] for row in ([heading, *rows] if heading else rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        say(line, **({"bold": True} if heading and number == 0 else {}))


def where_written(applied: "Applied") -> str:
    if applied.branch:
        return f"on the branch {applied.branch}, as {(applied.commit or '')[:7]}"
    return f"commit {applied.commit[:7]}" if applied.commit else "not committed"


def report_change(applied: "Applied", message: str, data: Mapping[str, Any], *, as_json: bool) -> None:
    """How every command that writes ends: with JSON, a dry run's diff, or one line."""
    if as_json:
        print_json({**data, **applied.to_json()})
    elif applied.dry_run:
        print_diff(applied.diff)
        tell("Dry run: nothing was changed.")
    else:
        say(f"{message} ({where_written(applied)})" if applied.paths else message)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn([record.getMessage()])


def show_warnings() -> None:
    logger = logging.getLogger("reflect")
    if not any(isinstance(handler, _Warnings) for handler in logger.handlers):
        logger.addHandler(_Warnings(logging.WARNING))
