"""Hot, warm and cold notes: `tier`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from reflect.cli.options import NOTES, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import end_dry_run, print_listing, print_result
from reflect.model.strength import TIERS

if TYPE_CHECKING:
    from reflect.upkeep.tiers import Move

tier_group = reflect_group("tier", NOTES, "See which notes are hot, warm or cold, and pin them.", "tier list hot")
_TIER = click.Choice(TIERS, case_sensitive=False)


def _report(move: "Move", dry_run: bool, as_json: bool) -> None:
    print_result({**asdict(move), "dry_run": dry_run}, f"{move.id}: {move.describe()}", as_json=as_json)
    if dry_run and not as_json:
        end_dry_run()


@reflect_command("list", NOTES, "tier list", "tier list hot", group=tier_group)
@click.argument("tier", type=_TIER, required=False)
@json_option
def list_(session: Invocation, tier: str | None, as_json: bool) -> None:
    """List the notes in force with their tier, freshness, strength and days of use."""
    found = session.open().upkeep.tiers(tier)
    rows = []
    for note in found:
        place = f"{note.tier} (pinned)" if note.pinned else note.tier
        rows.append((place, f"{note.freshness:.2f}", f"{note.strength:.2f}", note.days_used, note.id))
    heading = ("Tier", "Freshness", "Strength", "Days used", "Id")
    empty = f"No note is {tier}." if tier else "There are no notes yet."
    print_listing([asdict(note) for note in found], rows, heading, empty=empty, as_json=as_json)


@reflect_command("pin", NOTES, "tier pin p-use-uv-not-pip-81d0 hot", group=tier_group)
@click.argument("note_id", metavar="ID")
@click.argument("tier", type=_TIER)
@write_options
def pin(session: Invocation, note_id: str, tier: str, dry_run: bool, as_json: bool) -> None:
    """Hold a note in a tier on this machine."""
    _report(session.open().upkeep.pin(note_id, tier, dry_run=dry_run), dry_run, as_json)


@reflect_command("unpin", NOTES, "tier unpin p-use-uv-not-pip-81d0", group=tier_group)
@click.argument("note_id", metavar="ID")
@write_options
def unpin(session: Invocation, note_id: str, dry_run: bool, as_json: bool) -> None:
    """Let use decide a note's tier again."""
    _report(session.open().upkeep.pin(note_id, None, dry_run=dry_run), dry_run, as_json)


@reflect_command("log", NOTES, "tier log", group=tier_group)
@click.argument("note_id", metavar="[ID]", required=False)
@json_option
def log(session: Invocation, note_id: str | None, as_json: bool) -> None:
    """Show the moves between tiers, oldest first."""
    moves = session.open().upkeep.moves(note_id)
    rows = [(move.at, move.id, move.describe()) for move in moves]
    print_listing([asdict(move) for move in moves], rows, empty="Nothing has moved yet.", as_json=as_json)
