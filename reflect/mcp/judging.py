"""The tools with which an agent judges: it reads sessions a page at a time, or decides single turns."""

import json
from typing import Annotated, Any

from pydantic import Field

from reflect.learn.report import Report
from reflect.learn.review.verdict import Verdict
from reflect.mcp.tools import Memory, Tools, as_recalled
from reflect.text.strings import count, shorten

_TURN_CHARS = 1200
_CONTEXT_CHARS = 150
_DIFF_CHARS = 16_000


def register(tools: Tools) -> None:
    @tools.reads
    def read_sessions(kb: Memory) -> str:
        """Get the next page of what the user typed in this project, to find lessons in. Answer with answer_page."""
        if not (page := kb.next_page()):
            return "Every turn has been read."
        return f"Page {page.id}. {page.left:,} more turns follow it.\n{page.instructions}\n{as_recalled(page.text)}"

    @tools.writes
    def answer_page(kb: Memory, page: str, answer: dict[str, Any], dry_run: bool = False) -> str:
        """Apply your answer to a page of read_sessions. dry_run returns the diff, to show the user first."""
        report = kb.answer_page(page, answer, dry_run=dry_run)
        return _outcome(report, f"{count(report.judged, 'turn')} read, {report.unread:,} left.")

    @tools.reads
    def pending(kb: Memory, limit: Annotated[int, Field(ge=1, le=50)] = 20, all_projects: bool = False) -> str:
        """List things the user said that may be lasting rules, best first, for apply_verdicts."""
        turns = kb.pending(limit + 1, project=None if all_projects else kb.current_project)
        if not turns:
            return "No turn is waiting."
        lines = "\n".join(json.dumps(_brief(turn), ensure_ascii=False) for turn in turns[:limit])
        return as_recalled(lines) + ("\nMore are waiting." if len(turns) > limit else "")

    @tools.writes
    def apply_verdicts(kb: Memory, verdicts: list[Verdict], dry_run: bool = False) -> str:
        """Decide pending turns. dry_run returns the diff, to show the user first."""
        report = kb.review(verdicts, dry_run=dry_run)
        return _outcome(report, f"{count(report.judged, 'turn')} judged, {len(report.rejected)} not lasting.")


def _outcome(report: Report, opening: str) -> str:
    new = [name for folder in ("patterns", "memories", "skills") for name in report.written[folder]]
    lines = [opening, *(f"New: [{name}] {report.titles[name]}" for name in new)]
    lines += [f"Said again: [{repeat['pattern']}] {repeat['title']}" for repeat in report.repeats]
    lines += [f"Superseded: {name}" for name in report.superseded]
    if report.applied.dry_run:
        lines += ["Dry run: nothing was changed.", as_recalled(shorten(report.applied.diff, _DIFF_CHARS))]
    elif report.proposals:
        lines.append("Only the user can accept a lesson or arm its guard, with `reflect review`.")
    return "\n".join([*lines, *report.notices])


def _brief(turn: dict[str, Any]) -> dict[str, Any]:
    brief = {
        "id": turn["id"],
        "previous": turn["previous"][-_CONTEXT_CHARS:],
        "calls": turn["calls"],
        "text": shorten(turn["text"], _TURN_CHARS),
        "next": turn["next"][:_CONTEXT_CHARS],
        "repeat_of": turn["repeat_of"],
        "lesson": turn["lesson"],
    }
    return {name: value for name, value in brief.items() if value}
