import click

from reflect.cli.options import AGENTS, Session, reflect_command


@reflect_command("hook", AGENTS, "hook claude-code < event.json")
@click.argument("host")
@click.option("--event", metavar="NAME", help="The event's name, for a host whose payload lacks it.")
def command(session: Session, host: str, event: str | None) -> None:
    """Answer one hook event on stdin. `reflect install` has the hosts call this.

    It always exits 0. What went wrong shows in `reflect doctor`.
    """
    from reflect.hook import main

    main([host, f"--event={event or ''}", f"--kb={session.path or ''}"])
