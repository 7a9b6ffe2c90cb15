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


def print_result(data: object, text: str, *, as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        say(text)


def print_listing(
    data: object, rows: Sequence[Sequence[object]], heading: Sequence[str] = (), *, empty: str, as_json: bool
) -> None:
    """`data` as JSON, or else the rows as a table. `empty` is said when there are none."""
    if as_json:
        print_json(data)
    elif rows:
        print_table(rows, heading)
    else:
        tell(empty)


def end_dry_run(diff: str = "", remark: str = "") -> None:
    print_diff(diff)
    tell(f"Dry run: nothing was changed. {remark}".rstrip())


def report_write(data: object, message: str, *, diff: str, dry_run: bool, as_json: bool) -> None:
    """How a command that writes ends: with JSON, a dry run's diff, or its message."""
    if dry_run and not as_json:
        end_dry_run(diff)
    else:
        print_result(data, message, as_json=as_json)


def report_change(applied: "Applied", message: str, data: Mapping[str, Any], *, as_json: bool) -> None:
    """`report_write` for a change to a knowledge base, whose commit it names."""
    if applied.paths:
        message += f" ({where_written(applied)})"
    report_write({**data, **applied.to_json()}, message, diff=applied.diff, dry_run=applied.dry_run, as_json=as_json)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn([record.getMessage()])


def show_warnings() -> None:
    logger = logging.getLogger("reflect")
    if not any(isinstance(handler, _Warnings) for handler in logger.handlers):
        logger.addHandler(_Warnings(logging.WARNING))
