import click

from reflect.cli.options import MAINTENANCE, Session, json_option, reflect_command
from reflect.cli.output import print_json, say, warn
from reflect.model.problem import Problem
from reflect.text.strings import count


@reflect_command("index", MAINTENANCE, "index", "index --rebuild")
@click.option("--rebuild", is_flag=True, help="Throw the cache away first.")
@json_option
def command(session: Session, rebuild: bool, as_json: bool) -> None:
    """Bring the search indexes into line with the files.

    Every read does this by itself. Run it to fetch the model and do the work ahead of time.
    """
    done = session.open().reindex(rebuild=rebuild)
    warn([*(Problem(**problem) for problem in done["problems"]), *done["notices"]])
    if as_json:
        print_json(done)
    else:
        files = f"{count(done['changed'], 'file')} read, {done['removed']:,} removed"
        say(f"{count(done['notes'], 'note')} indexed: {files}, {count(done['embedded'], 'passage')} embedded.")
