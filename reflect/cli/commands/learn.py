from typing import Any

import click

from reflect.cli.options import LEARNING, Session, learn_options, reflect_command


@reflect_command("learn", LEARNING, "learn", "learn ~/Downloads/session.jsonl --dry-run", "learn --all --judge auto")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@learn_options
def command(session: Session, /, paths: tuple[str, ...], **options: Any) -> None:
    """Learn from transcripts: these files and folders, or this project's new ones."""
    from reflect.cli.learning import learn

    learn(session, paths, **options)
