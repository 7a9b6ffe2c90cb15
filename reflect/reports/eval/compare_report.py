"""A comparison as Markdown or as one HTML page. Whatever a question or a server said stays text."""

import re
from collections.abc import Sequence
from html import escape

from reflect.reports.eval.compare import Comparison
from reflect.reports.eval.scores import LABELS, Answered, summary
from reflect.text.strings import one_line

_TITLE = "reflect and Hindsight, side by side"
# Also what would start an automatic link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]|:(?=//)|(?<=www)\.|@(?=[A-Za-z])")
_HEAD = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_TITLE}</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
body {{ max-width: 70rem; margin: 2rem auto; padding: 0 1rem }}
table {{ border-collapse: collapse }}
th, td {{ border-bottom: 1px solid #8886; padding: .3rem .8rem; text-align: left; vertical-align: top }}
</style>"""
Rows = Sequence[Sequence[str]]


def markdown(comparison: Comparison) -> str:
    lines = [f"# {_TITLE}", "", f"**{comparison.verdict}**"]
    for title, (heading, *rows) in _tables(comparison).items():
        lines += ["", f"## {title}", ""]
        for row in (heading, ["---"] * len(heading), *rows):
            lines.append("| " + " | ".join(_MARKUP.sub(r"\\\g<0>", one_line(cell)) for cell in row) + " |")
    return "\n".join(lines) + "\n"


def html(comparison: Comparison) -> str:
    lines = [_HEAD, f"<h1>{_TITLE}</h1>", f"<p><strong>{comparison.verdict}</strong></p>"]
    for title, (heading, *rows) in _tables(comparison).items():
        lines += [f"<h2>{title}</h2>", "<table>", _row("th", heading), *(_row("td", row) for row in rows), "</table>"]
    return "\n".join([*lines, "</html>"]) + "\n"


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(one_line(cell))}</{tag}>" for cell in cells) + "</tr>"


def _tables(comparison: Comparison) -> dict[str, Rows]:
    ours, theirs = summary(comparison.ours), summary(comparison.theirs)
    questions = zip(comparison.ours, comparison.theirs, comparison.winners, strict=True)
    tables: dict[str, Rows] = {
        "The rule": [
            ("Move only if Hindsight", "Met", "Measured"),
            *((check.name, "yes" if check.passed else "no", check.detail) for check in comparison.checks),
        ],
        "Totals": [
            ("Measure", "reflect", "Hindsight"),
            *((label.format(k=comparison.k), f"{ours[key]:,g}", f"{theirs[key]:,g}") for key, label in LABELS.items()),
        ],
        "Questions": [
            ("Question", "Kind", "Winner", "reflect", "Hindsight"),
            *((one.text, one.kind, winner, _cell(one), _cell(other)) for one, other, winner in questions),
        ],
    }
    if comparison.notices:
        tables["Notices"] = [("Notice",), *((notice,) for notice in comparison.notices)]
    return tables


def _cell(answer: Answered) -> str:
    found = sum(name in answer.results for name in answer.evidence)
    rank = f", first at {round(1 / answer.reciprocal_rank)}" if found else ""
    return f"{found} of {len(answer.evidence)}{rank}; {answer.tokens:,} tokens; {answer.milliseconds:,.0f} ms"
