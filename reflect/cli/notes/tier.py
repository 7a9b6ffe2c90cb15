"""Hot, warm and cold notes: `tier`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from reflect.cli.options import NOTES, Session, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_json, print_table, say, tell
from reflect.model.strength import TIERS

if TYPE_CHECKING:
    from reflect.upkeep.tiers import Move

tier_group = reflect_group("tier", NOTES, "See which notes are hot, warm or cold, and pin them.", "tier list hot")
_TIER = click.Choice(TIERS, case_sensitive=False)


def _report(move: "Move", dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({**asdict(move), "dry_run": dry_run})
        return
    say(f"{move.id}: {move.describe()}")
    if dry_run:
        tell("Dry run: nothing was changed.")


@reflect_command("list", NOTES, "tier list", "tier list hot", group=tier_group)
@click.argument("tier", type=_TIER, required=False)
@json_option
def list_(session: Session, tier: str | None, as_json: bool) -> None:
    """List the notes in force with their tier, freshness, strength and days of use."""
    found = session.open().upkeep.tiers(tier)
    if as_json:
        print_json([asdict(note) for note in found])
    elif found:
        rows = [
            (
                f"{note.tier} (pinned)" if note.pinned else note.tier,
                f"{note.freshness:.2f}",
                f"{note.strength:.2f}",
                note.days_used,
                note.id,
            )
            for note in found
        ]
        print_table(rows, ("Tier", "Freshness", "Strength", "Days used", "Id"))
    else:
        tell(f"No note is {tier}." if tier else "There are no notes yet.")


@reflect_command("pin", NOTES, "tier pin p-use-uv-not-pip-81d0 hot", group=tier_group)
@click.argument("note_id", metavar="ID")
@click.argument("tier", type=_TIER)
@write_options
def pin(session: Session, note_id: str, tier: str, dry_run: bool, as_json: bool) -> None:
    """Hold a note in a tier on this machine."""
    _report(session.open().upkeep.pin(note_id, tier, dry_run=dry_run), dry_run, as_json)


@reflect_command("unpin", NOTES, "tier unpin p-use-uv-not-pip-81d0", group=tier_group)
@click.argument("note_id", metavar="ID")
@write_options
def unpin(session: Session, note_id: str, dry_run: bool, as_json: bool) -> None:
    """Let use decide a note's tier again."""
    _report(session.open().upkeep.pin(note_id, None, dry_run=dry_run), dry_run, as_json)


@reflect_command("log", NOTES, "tier log", group=tier_group)
@click.argument("note_id", metavar="[ID]", required=False)
@json_option
def log(session: Session, note_id: str | None, as_json: bool) -> None:
    """Show the moves between tiers, oldest first."""
    moves = session.open().upkeep.moves(note_id)
    if as_json:
        print_json([asdict(move) for move in moves])
    elif moves:
        print_table([(move.at, move.id, move.describe()) for move in moves])
    else:
        tell("Nothing has moved yet.")
