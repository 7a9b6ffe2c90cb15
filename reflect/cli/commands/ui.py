import threading
from socket import socket
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from reflect.cli.options import NOTES, Session, reflect_command
from reflect.cli.output import say, tell, warn
from reflect.errors import ReflectError, Unavailable
from reflect.server import require_extra

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase

USUAL_PORT = 8766


@reflect_command("ui", NOTES, "ui", "ui p-use-uv-not-pip-81d0", "ui --no-open --port 9000")
@click.argument("id", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"The port to listen on. By default {USUAL_PORT}, or any if that is taken.",
)
@click.option("--no-open", is_flag=True, help="Only print the link, and open no browser.")
def command(session: Session, id: str | None, port: int | None, no_open: bool) -> None:
    """Open the web page: sessions, review, search and history.

    With an ID it opens at that note. It runs until interrupted.
    """
    require_extra()
    import webbrowser

    from reflect.server import page
    from reflect.server.app import create_app
    from reflect.server.page.launch import Launch
    from reflect.server.running import run
    from reflect.watch.events import Changes

    kb, launch, context = session.open(), Launch(), click.get_current_context()
    kb.readable()
    place = f"note/{quote(kb.get(id).id, safe='')}" if id else ""
    listener, url = _listen(port)
    context.with_resource(listener)
    changes = Changes(str(kb.root), threading.Event())
    if kb.root.is_dir():
        warn(list(filter(None, [changes.start()])))
        context.call_on_close(changes.stop)
        kb.index.changes = changes.take
    app = create_app(kb, launch_token=launch.token, extensions=[page.mount, launch.mount])
    tell(f"Showing {kb.root} until you press Ctrl-C. Anybody on this machine who has this link can edit it.")
    say(f"{url}/#/{place}?token={launch.token}")
    if not no_open:
        threading.Thread(target=webbrowser.open, args=[f"{url}/#/{place}?code={launch.code}"], daemon=True).start()
    (warming := threading.Thread(target=_warm_up, args=[kb], daemon=True)).start()
    context.call_on_close(warming.join)
    run(app, listener)


def _listen(port: int | None) -> tuple[socket, str]:
    from reflect.server.running import listen

    try:
        return listen("127.0.0.1", USUAL_PORT if port is None else port)
    except Unavailable:
        if port is not None:
            raise
        return listen("127.0.0.1", 0)


def _warm_up(kb: "KnowledgeBase") -> None:
    from reflect.watch.serving import warm_up

    try:
        warm_up(kb)
    except ReflectError as error:
        warn([f"search is not ready: {error}"])
