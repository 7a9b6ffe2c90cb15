"""The one-time offer of an LLM judge, which `reflect` and `reflect install` make on a terminal."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from reflect.cli.output import say, tell
from reflect.errors import Unavailable
from reflect.text.strings import count

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase


def offer_judge(kb: "KnowledgeBase", paths: Sequence[str] = (), *, all_projects: bool, unless_idle: bool) -> str | None:
    """Asks once, remembers the answer, and returns the judge if it is yes. `unless_idle` waits for a turn to read."""
    settings = kb.workspace.store.settings.judge
    if settings.backend != "unset" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return None
    if not (found := _first_judge()):
        return None
    agent, payer = found
    from reflect.learn.judge.cost import estimate_run

    turns, tokens = estimate_run(kb.workspace, paths, all_projects=all_projects)
    if unless_idle and not turns:
        return None
    say(f"\nMost lessons show only across sessions, and `{agent}` can read yours to find them.", bold=True)
    say(
        "It gets what you typed, a line of the agent's, your notes and rule files, and the commands of jobs that recur."
    )
    say("Secrets are redacted, and no tool's output is sent.")
    if turns:
        say(f"Your {count(turns, 'turn')} so far would take about {round(tokens, -2):,} tokens, {payer}.")
    else:
        say(f"That takes about 120 tokens for each turn that you type, {payer}.")
    say(f"A run stops at {settings.max_tokens:,} tokens, and goes on next time.")
    say(f"Sessions that end are read in the background, for at most {settings.daily_tokens:,} tokens a day.")
    return _remember(agent, payer, agreed=click.confirm("Let it?", default=None))


def _first_judge() -> tuple[str, str] | None:
    """An installed agent that can be asked, and who would pay for that."""
    from reflect.llm import installed_hosts, who_pays

    for agent in installed_hosts():
        try:
            return agent, who_pays(agent)
        except Unavailable as error:
            tell(f"`{agent}` cannot be the judge: {error}")
    return None


def _remember(agent: str, payer: str, *, agreed: bool) -> str | None:
    from reflect.store.settings.edit import set_personal

    set_personal("judge.backend", agent if agreed else "none")
    if agreed:
        set_personal("judge.payer", payer)
    else:
        tell("Then /reflect, inside your agent, does the same reading a page at a time.")
    tell("`reflect config set judge.backend NAME` changes this.\n")
    return agent if agreed else None
