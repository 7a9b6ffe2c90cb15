"""The projects that notes are filed under: `project`."""

import click

from reflect.cli.options import NOTES, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_listing, report_change, tell
from reflect.text.strings import count

project_group = reflect_group(
    "project",
    NOTES,
    "List the projects, or join two that are one.",
    "project list",
    "project merge ~/code/shop-fix .",
)


@reflect_command("list", NOTES, "project list", group=project_group)
@json_option
def list_(session: Invocation, as_json: bool) -> None:
    """List the projects that notes and sessions are filed under.

    An orphan is one whose folder is gone, so that nothing recalls its notes.
    """
    projects = session.open().projects.list()
    rows = []
    for project in projects:
        where = project.folder or "not seen on this machine"
        if project.orphan:
            where = f"orphan, may be {' or '.join(project.candidates)}" if project.candidates else "orphan"
        rows.append((project.name, project.notes, project.sessions, where))
    heading = ("Project", "Notes", "Sessions", "Folder")
    empty = "Nothing is filed under a project yet."
    print_listing([project.to_json() for project in projects], rows, heading, empty=empty, as_json=as_json)
    if not as_json and any(project.orphan for project in projects):
        tell("`reflect project merge ORPHAN PROJECT` moves an orphan's notes.")


@reflect_command(
    "merge",
    NOTES,
    "project merge ~/code/shop-fix .",
    "project merge github.com/ann/shop github.com/acme/shop",
    group=project_group,
)
@click.argument("names", metavar="OLD...", nargs=-1, required=True)
@click.argument("into", metavar="NEW")
@write_options
def merge(session: Invocation, names: tuple[str, ...], into: str, dry_run: bool, as_json: bool) -> None:
    """File the notes and sessions of OLD under NEW, from now on too.

    Each is a project's name, a remote or a folder. As OLD, a folder also stands for the gone folders under it.
    """
    merged = session.open().projects.merge(*names, into=into, dry_run=dry_run)
    message = f"Moved {count(len(merged.notes), 'note')} to {merged.into}"
    report_change(merged.applied, message, merged.to_json(), as_json=as_json)
