"""Long work that can be resumed: `task`."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from reflect.cli.options import AGENTS, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_listing, print_result, report_change, say
from reflect.errors import InvalidInput
from reflect.text.decoding import decode

if TYPE_CHECKING:
    from reflect.tasks.tasks import SavedTask

task_group = reflect_group(
    "task",
    AGENTS,
    "Save long work, so that it can be resumed.",
    'task start "Migrate the orders table"',
    'task checkpoint t-migrate "Copied 3 of 8 batches" --data \'{"batch": 3}\'',
    "task resume t-migrate",
)
_id = click.argument("task_id", metavar="ID")
_data = click.option("--data", metavar="JSON", help="An object to keep with the task, or - to read one from stdin.")


def _parsed(data: str | None) -> Any:
    if data is None:
        return None
    try:
        return json.loads(decode(sys.stdin.buffer.read())[0] if data == "-" else data)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"--data is not valid JSON: {error}", "Write it like this: '{\"batch\": 3}'.") from None


def _report(task: "SavedTask", as_json: bool, *, whole: bool = False) -> None:
    report_change(task.applied, f"{task.id} is {task.state}", task.to_json(), as_json=as_json)
    if whole and not (as_json or task.applied.dry_run):
        say(task.describe())


@reflect_command("start", AGENTS, 'task start "Migrate the orders table"', group=task_group)
@click.argument("title")
@_data
@write_options
def start(session: Invocation, title: str, data: str | None, dry_run: bool, as_json: bool) -> None:
    """Start a task in this project."""
    _report(session.open().tasks.start(title, _parsed(data), dry_run=dry_run), as_json)


@reflect_command("checkpoint", AGENTS, 'task checkpoint t-migrate "Copied 3 of 8 batches"', group=task_group)
@_id
@click.argument("step", default="")
@_data
@click.option("--branch", metavar="ID", help="Save under this parallel branch, until the task is merged.")
@write_options
def checkpoint(
    session: Invocation, task_id: str, step: str, data: str | None, branch: str | None, dry_run: bool, as_json: bool
) -> None:
    """Save where the work stands: STEP in words, and any data."""
    _report(session.open().tasks.checkpoint(task_id, step, _parsed(data), branch=branch, dry_run=dry_run), as_json)


@reflect_command("pause", AGENTS, 'task pause t-migrate --approval "Drop the old table?"', group=task_group)
@_id
@click.option("--approval", metavar="QUESTION", help="Wait until the person approves or rejects this.")
@write_options
def pause(session: Invocation, task_id: str, approval: str | None, dry_run: bool, as_json: bool) -> None:
    """Set a task aside, or have it wait for approval."""
    _report(session.open().tasks.pause(task_id, approval=approval, dry_run=dry_run), as_json)


@reflect_command("resume", AGENTS, "task resume t-migrate", group=task_group)
@_id
@write_options
def resume(session: Invocation, task_id: str, dry_run: bool, as_json: bool) -> None:
    """Carry on with a task, and print its last checkpoint."""
    _report(session.open().tasks.resume(task_id, dry_run=dry_run), as_json, whole=True)


@reflect_command("merge", AGENTS, "task merge t-migrate", group=task_group)
@_id
@write_options
def merge(session: Invocation, task_id: str, dry_run: bool, as_json: bool) -> None:
    """Move the parallel branches' data into the task's own."""
    _report(session.open().tasks.merge(task_id, dry_run=dry_run), as_json, whole=True)


@reflect_command("approve", AGENTS, "task approve t-migrate", group=task_group)
@_id
@write_options
def approve(session: Invocation, task_id: str, dry_run: bool, as_json: bool) -> None:
    """Say yes to a task that waits. For the person, not an agent."""
    _report(session.open().tasks.approve(task_id, dry_run=dry_run), as_json)


@reflect_command("reject", AGENTS, "task reject t-migrate", group=task_group)
@_id
@write_options
def reject(session: Invocation, task_id: str, dry_run: bool, as_json: bool) -> None:
    """Say no to a task that waits."""
    _report(session.open().tasks.reject(task_id, dry_run=dry_run), as_json)


@reflect_command("finish", AGENTS, 'task finish t-migrate "All 8 batches copied"', group=task_group)
@_id
@click.argument("outcome", default="")
@write_options
def finish(session: Invocation, task_id: str, outcome: str, dry_run: bool, as_json: bool) -> None:
    """End a task for good. OUTCOME becomes its last step."""
    _report(session.open().tasks.finish(task_id, outcome, dry_run=dry_run), as_json)


@reflect_command("show", AGENTS, "task show t-migrate", group=task_group)
@_id
@json_option
def show(session: Invocation, task_id: str, as_json: bool) -> None:
    """Print a task and its last checkpoint."""
    task = session.open().tasks.get(task_id)
    print_result(task.to_json(), task.describe(), as_json=as_json)


@reflect_command("list", AGENTS, "task list", group=task_group)
@click.option("--all", "finished", is_flag=True, help="Also the finished ones.")
@json_option
def list_(session: Invocation, finished: bool, as_json: bool) -> None:
    """List the open tasks of every project, the latest first."""
    tasks = session.open().tasks.list(finished=finished)
    rows = [(t.id, t.state, t.title, t.question if t.state == "waiting" else t.step) for t in tasks]
    empty = "No tasks." if finished else "No open tasks."
    print_listing(
        [task.to_json() for task in tasks], rows, ("Id", "State", "Title", "Step"), empty=empty, as_json=as_json
    )
