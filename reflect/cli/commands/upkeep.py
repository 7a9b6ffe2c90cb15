from dataclasses import asdict

import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, print_table, tell


@reflect_command("upkeep", MAINTENANCE, "upkeep", "upkeep consolidate --dry-run", "upkeep --due", "upkeep --status")
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@click.option("--due", is_flag=True, help="Run only the jobs that are due. For cron.")
@click.option("--status", is_flag=True, help="Run nothing, and show each job's last result.")
@write_options
def command(session: Session, jobs: tuple[str, ...], due: bool, status: bool, dry_run: bool, as_json: bool) -> None:
    """Consolidate, expire and audit the notes.

    The jobs are consolidate, freshness, prune, re-extract, re-embed, drift and audit; all of them run by default.
    Exits 1 if one fails.
    """
    from reflect.upkeep.schedule import job_names

    upkeep = session.open().upkeep
    if status:
        last = upkeep.last()
        results = [last[job] for job in job_names(jobs) if job in last]
    else:
        results = upkeep.run(jobs, only_due=due, dry_run=dry_run)
    if as_json:
        print_json([asdict(result) for result in results])
    elif results:
        print_diff("".join(result.diff for result in results))
        if status:
            print_table([(each.job, each.at, each.status, each.summary) for each in results])
        else:
            print_table([(each.job, each.status, each.summary) for each in results])
        if dry_run:
            tell("Dry run: nothing was changed.")
    elif status:
        tell("No job has run yet.")
    if not status and any(result.status == "failed" for result in results):
        raise click.exceptions.Exit(1)
