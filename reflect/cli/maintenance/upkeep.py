"""Keeping the notes and indexes current: `upkeep`, `index` and `watch`."""

from dataclasses import asdict

import click

from reflect.cli.options import MAINTENANCE, Invocation, json_option, reflect_command, write_options
from reflect.cli.output import end_dry_run, print_diff, print_json, print_result, print_table, tell, warn
from reflect.model.problem import Problem
from reflect.state import watcher_client
from reflect.state.working_folder import locate_own
from reflect.text.strings import count


@reflect_command("upkeep", MAINTENANCE, "upkeep", "upkeep consolidate --dry-run", "upkeep --due", "upkeep --status")
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@click.option("--due", is_flag=True, help="Run only the jobs that are due. For cron.")
@click.option("--status", is_flag=True, help="Run nothing, and show each job's last result.")
@write_options
def upkeep(session: Invocation, jobs: tuple[str, ...], due: bool, status: bool, dry_run: bool, as_json: bool) -> None:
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
            end_dry_run()
    elif status:
        tell("No job has run yet.")
    if not status and any(result.status == "failed" for result in results):
        raise click.exceptions.Exit(1)


@reflect_command("index", MAINTENANCE, "index", "index --rebuild")
@click.option("--rebuild", is_flag=True, help="Throw the cache away first.")
@json_option
def index(session: Invocation, rebuild: bool, as_json: bool) -> None:
    """Bring the search indexes into line with the files.

    Every read does this by itself. Run it to fetch the model and do the work ahead of time.
    """
    done = session.open().reindex(rebuild=rebuild)
    warn([*(Problem(**problem) for problem in done["problems"]), *done["notices"]])
    files = f"{count(done['changed'], 'file')} read, {done['removed']:,} removed"
    text = f"{count(done['notes'], 'note')} indexed: {files}, {count(done['embedded'], 'passage')} embedded."
    print_result(done, text, as_json=as_json)


@reflect_command("watch", MAINTENANCE, "watch", "watch --stop")
@click.option("--stop", is_flag=True, help="Stop the watcher that is running.")
@click.option("--background", is_flag=True, hidden=True)
def watch(session: Invocation, stop: bool, background: bool) -> None:
    """Reindex on every change, and answer recall and hooks from a warm process.

    One starts by itself on demand and exits when idle. This runs it in the foreground instead.
    """
    root = locate_own(session.path)[0]
    if stop:
        tell("Stopped the watcher." if watcher_client.ask(root, "stop", {}, timeout=10) else "No watcher is running.")
        return
    from reflect.watch import watcher

    watcher.watch(root, background=background, report=tell)
