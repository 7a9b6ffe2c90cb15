"""The people and things that notes are about: `entity` and `graph`."""

import click

from reflect.cli.options import NOTES, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_json, print_listing, print_table, report_change, say, tell

entity_group = reflect_group(
    "entity",
    NOTES,
    "Show, merge and split the people and things that notes are about.",
    "entity show postgres",
    "entity merge Postgres PostgreSQL pg",
)


@reflect_command("list", NOTES, "entity list", group=entity_group)
@json_option
def list_(session: Invocation, as_json: bool) -> None:
    """List the entities and their aliases."""
    found = session.open().entities.list()
    rows = [(each.name, each.note.path if each.note else "", ", ".join(each.names[1:])) for each in found]
    empty = "No entities yet. `reflect remember --entity NAME` names one."
    print_listing([each.to_json() for each in found], rows, ("Name", "File", "Aliases"), empty=empty, as_json=as_json)


@reflect_command("show", NOTES, "entity show postgres", group=entity_group)
@click.argument("name")
@json_option
def show(session: Invocation, name: str, as_json: bool) -> None:
    """Show an entity's names, links and notes."""
    found = session.open().entities.show(name)
    if as_json:
        print_json(found)
        return
    say(found["name"], bold=True)
    rows = [("file", found["path"]), ("aliases", ", ".join(found["aliases"]))]
    rows += [("link", f"{edge['source']} {edge['relation']} {edge['target']}") for edge in found["edges"]]
    rows += [("note", f"[{note['id']}] {note['title']}") for note in found["notes"]]
    print_table([row for row in (*rows, ("similar", ", ".join(found["similar"]))) if row[1]])


@reflect_command("merge", NOTES, "entity merge Postgres PostgreSQL pg", group=entity_group)
@click.argument("name")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@write_options
def merge(session: Invocation, name: str, others: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Make the others aliases of NAME."""
    note = session.open().entities.merge(name, *others, dry_run=dry_run)
    report_change(note.applied, f"{note.title} is also {', '.join(note.aliases)}", note.to_json(), as_json=as_json)


@reflect_command("split", NOTES, "entity split Java JavaScript JS", group=entity_group)
@click.argument("name")
@click.argument("aliases", metavar="ALIAS...", nargs=-1, required=True)
@write_options
def split(session: Invocation, name: str, aliases: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Make these aliases of NAME one entity of their own."""
    note = session.open().entities.split(name, *aliases, dry_run=dry_run)
    report_change(note.applied, f"{note.title} is an entity of its own", note.to_json(), as_json=as_json)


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
def graph(session: Invocation, name: str | None, depth: int, form: str, as_json: bool) -> None:
    """Show how entities are linked: all of them, or those around NAME."""
    graph = session.open().entities.graph(name, depth)
    if as_json:
        print_json(graph.to_json())
    elif form == "mermaid":
        say(graph.mermaid())
    elif graph.nodes:
        say(graph.text())
    else:
        tell("No links yet. They come from sessions, and from `entities`, `relations` and [[wikilinks]] in notes.")
