import click

from reflect.cli.options import NOTES, Session, json_option, reflect_command
from reflect.cli.output import print_json, say, tell


@reflect_command("graph", NOTES, "graph", "graph deploy --depth 1", "graph --format mermaid")
@click.argument("name", required=False)
@click.option("--depth", type=click.IntRange(min=1), default=2, show_default=True, help="How many links from NAME.")
@click.option(
    "--format",
    "form",
    type=click.Choice(("text", "mermaid")),
    default="text",
    help="Plain lines, or a Mermaid diagram.",
)
@json_option
def command(session: Session, name: str | None, depth: int, form: str, as_json: bool) -> None:
    """Show how entities are linked: all of them, or those around NAME."""
    graph = session.open().entities.graph(name, depth)
    if as_json:
        print_json(graph.to_json())
    elif form == "mermaid":
        say(graph.mermaid())
    elif graph.nodes:
        say(graph.text())
    else:
        tell("No links yet. They come from `entities`, `relations` and [[wikilinks]] in notes.")
