"""What a release offers to programs, read from the code, for the reference and for the frozen snapshot."""

import asyncio
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import click
import griffe

from reflect import KnowledgeBase
from reflect.cli.app import app
from reflect.mcp import build_server
from reflect.server import page
from reflect.server.app import create_app

ROOT = Path(__file__).resolve().parents[1]
FIELDS = "<fields>"
"""Stands for every field of a dataclass."""

PYTHON = {
    "api.knowledge_base.KnowledgeBase": """__init__ close using root init
        recall scope timeline last ask get notes why log trace
        remember remember_many correct forget update ingest undo
        learn next_page answer_page pending cards review accept audit check doctor reindex
        guards tasks entities projects upkeep exchange team short_term""",
    "api.guards.Guards": "list test set from_rule snooze replay stats weekly check_changes",
    "tasks.tasks.Tasks": "start checkpoint merge pause resume approve reject finish get list",
    "entities.entities.Entities": "list show merge split graph",
    "learn.projects.projects.Projects": "list merge",
    "upkeep.upkeep.Upkeep": "run run_due last tiers place pin moves",
    "api.exchange.Exchange": "export import_ usage",
    "api.team.Team": "sync share discover send inbox history",
    "state.short_term.ShortTerm": "set get items delete",
    "api.aio.AsyncKnowledgeBase": "__init__ using blocking",
    "api.chat.Conversation": "__init__ __call__ close session history",
    "api.chat.AsyncConversation": "__init__ __call__ close session history",
    "model.note.Note": """id kind path line title text type status project context author by accepted important
        half_life_days occurred_at learned_at source tags entities aliases relations supersedes supports derived_from
        extra confidence proof_count to_json""",
    "workspace.transaction.Saved": "applied",
    "store.store.Applied": f"{FIELDS} to_json",
    "recall.request.Recall": f"{FIELDS} tokens to_json",
    "recall.request.Hit": "id note score text origin at to_json",
    "recall.endings.Ending": f"{FIELDS} to_json",
    "recall.ask.Answer": "text sentences quoted notices to_json",
    "learn.report.Report": "sessions turns written repeats pending problems notices applied to_json",
    "learn.judge.in_session.PageToRead": FIELDS,
    "model.task.Task": f"{FIELDS} describe to_json",
    "tasks.tasks.SavedTask": "applied",
    "exchange.ingest.ingest.Ingested": f"{FIELDS} to_json",
    "exchange.importing.importer.Imported": f"{FIELDS} to_json",
    "exchange.export.exported.Exported": f"{FIELDS} to_json",
    "team.sync.sync.SyncReport": f"{FIELDS} to_json",
    "team.sync.sync.Synced": "root remote committed pulled pushed changed",
    "team.sharing.Shared": FIELDS,
    "team.discoveries.Posted": FIELDS,
    "team.crew.Sent": FIELDS,
    "entities.register.Entity": f"{FIELDS} names to_json",
    "learn.projects.listing.FiledProject": f"{FIELDS} to_json",
    "learn.projects.projects.Merged": f"{FIELDS} to_json",
    "entities.graph.Graph": "nodes to_json",
    "upkeep.schedule.Result": FIELDS,
    "upkeep.tiers.Placed": FIELDS,
    "upkeep.tiers.Move": FIELDS,
    "store.git.history.Commit": f"{FIELDS} to_json",
    "model.problem.Problem": FIELDS,
    "reports.audit.findings.Audit": "to_json",
    "reports.doctor.finding.Finding": FIELDS,
    "errors.ReflectError": "remedy",
    "errors.InvalidInput": "",
    "errors.NotFound": "",
    "errors.Conflict": "",
    "errors.Unavailable": "",
}
"""The classes that are public, each with its public members: what docs/api.md shows."""
FUNCTIONS = {"reflect.mcp.build_server": "mcp.server.build_server"}
"""The public functions: the name to import, and where each is defined."""


@cache
def _package() -> griffe.Module:
    return griffe.load("reflect", search_paths=[ROOT], allow_inspection=False)


def classes() -> Iterator[tuple[griffe.Class, list[griffe.Object]]]:
    """Each public class with its public members, inherited ones included."""
    for path, listed in PYTHON.items():
        found = _package()[path]
        fields = [each.name for each in found.parameters if each.name != "self"]
        members = [found.all_members[name] for name in listed.replace(FIELDS, " ".join(fields)).split()]
        yield found, [member.final_target if member.is_alias else member for member in members]


def functions() -> dict[str, griffe.Function]:
    return {name: _package()[path] for name, path in FUNCTIONS.items()}


def commands(command: click.Command = app, name: str = "reflect") -> Iterator[tuple[str, click.Command]]:
    """Every command and sub-command that the help shows, by its full name."""
    if command.hidden:
        return
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            yield from commands(command.get_command(context, each), f"{name} {each}")


def openapi() -> dict:
    with KnowledgeBase(ROOT / "kb") as kb:
        return create_app(kb, extensions=[page.mount], mcp=build_server).openapi()


def mcp_tools() -> list:
    return asyncio.run(build_server(KnowledgeBase).list_tools())
