import click

from reflect.cli.options import AGENTS, Session, reflect_command
from reflect.hook.worker import work


@reflect_command("work", AGENTS, hidden=True)
@click.argument("root")
def command(_session: Session, root: str) -> None:
    """Work off what the hooks have queued for one knowledge base. They start this by themselves."""
    work(root)
