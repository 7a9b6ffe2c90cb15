from pathlib import Path

import click

from reflect.cli.options import MAINTENANCE, Session, json_option, reflect_command
from reflect.cli.output import print_json, say, tell, warn
from reflect.store.atomic import replace_atomically


@reflect_command("compare", MAINTENANCE, "compare questions.jsonl", "compare questions.jsonl -o report.html")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
@click.option("-k", type=click.IntRange(min=1), default=10, metavar="N", help="Score the best N results.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the report to this file.")
@click.option("--format", "form", type=click.Choice(("markdown", "html")), help="Default: by the file's ending.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent to the mirror, and ask and write nothing.")
@json_option
def command(
    session: Session, file: Path | None, k: int, output: Path | None, form: str | None, dry_run: bool, as_json: bool
) -> None:
    """Put the same questions to reflect and to Hindsight.

    The questions are those of `reflect eval`. The report gives a verdict on whether to move retrieval.
    """
    from reflect.api.evaluation import Evaluation
    from reflect.api.hindsight import Hindsight
    from reflect.reports.eval.compare_report import html, markdown

    if file and output and file.resolve() == output.resolve():
        raise click.UsageError("the report would overwrite the questions")
    if dry_run:
        due = Hindsight(session.open()).sync(reconcile=True, dry_run=True)
        print_json({**vars(due), "dry_run": True}) if as_json else say("\n".join(f"+ {name}" for name in due.sent))
        tell("Dry run: nothing was changed.")
        return
    comparison = Evaluation(session.open()).compare(file, k=k)
    as_html = form == "html" if form else output and output.suffix.lower() in (".html", ".htm")
    report = html(comparison) if as_html else markdown(comparison)
    warn(comparison.notices)
    if output:
        replace_atomically(output, report.encode())
    if as_json:
        print_json(comparison.to_json())
    else:
        say(f"{comparison.verdict} The report is in {output}." if output else report.rstrip())
