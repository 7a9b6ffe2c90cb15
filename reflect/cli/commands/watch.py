import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command
from reflect.cli.output import tell
from reflect.state import watcher_client
from reflect.state.working_folder import locate_own


@reflect_command("watch", MAINTENANCE, "watch", "watch --stop")
@click.option("--stop", is_flag=True, help="Stop the watcher that is running.")
@click.option("--background", is_flag=True, hidden=True)
def command(session: Session, stop: bool, background: bool) -> None:
    """Reindex on every change, and answer recall and hooks from a warm process.

    One starts by itself on demand and exits when idle. This runs it in the foreground instead.
    """
    root = locate_own(session.path)[0]
    if stop:
        tell("Stopped the watcher." if watcher_client.ask(root, "stop", {}, timeout=10) else "No watcher is running.")
        return
    from reflect.watch.watcher import watch

    watch(root, background=background, report=tell)
