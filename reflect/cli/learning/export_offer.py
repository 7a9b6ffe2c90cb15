"""Offers to export the skills that the person has just accepted or patched."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from reflect.cli.output import say, warn
from reflect.model.skill import skill_name

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase


def offer_export(kb: "KnowledgeBase", ids: Iterable[str]) -> None:
    """At a terminal it asks. Otherwise, and for another project's skills, it names the command."""
    workspace = kb.workspace
    skills = [note for note in workspace.index.by_id(ids).values() if note.kind == "skill" and note.accepted]
    for project in dict.fromkeys(skill.project for skill in skills):
        from reflect.exchange.export.export import export, project_for

        names = ", ".join(f"/{skill_name(skill)}" for skill in skills if skill.project == project)
        here = project_for(workspace, None)
        is_within_reach = project is None or (here is not None and project in here.names)
        if not (is_within_reach and sys.stdin.isatty() and _agrees(f"Put {names} into your agents' folders now?")):
            command = f"`reflect export` in {project}" if project else "`reflect export --scope user`"
            say(f"To put {names} into your agents' folders, run {command}.")
            continue
        done = export(workspace, (), here if project else None, only_skills=True)
        for path in (path for path in done.written if path.endswith("SKILL.md")):
            say(f"Wrote {path}")
        warn(done.refused)


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, default=True)
    except click.Abort:
        return False
