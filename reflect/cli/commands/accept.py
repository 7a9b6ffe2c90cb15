import click

from reflect.cli.options import LEARNING, Session, reflect_command, write_options


@reflect_command("accept", LEARNING, "accept p-use-uv-not-pip-81d0")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@write_options
def command(session: Session, ids: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Vouch for patterns, skills or proposals, without going through review."""
    from reflect.cli.learning import present

    kb = session.open()
    present(kb, kb.accept(*ids, dry_run=dry_run), as_json=as_json)
