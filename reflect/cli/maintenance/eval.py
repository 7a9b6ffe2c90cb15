"""Measuring recall: `eval`, `compare` and `pilot`."""

import json
from pathlib import Path
from typing import Any

import click

from reflect.cli.options import MAINTENANCE, Invocation, json_option, reflect_command, write_options
from reflect.cli.output import (
    end_dry_run,
    print_json,
    print_result,
    print_table,
    report_write,
    say,
    say_styled,
    styled,
    warn,
)
from reflect.store.atomic import replace_atomically
from reflect.store.settings.sections import Hindsight
from reflect.text.strings import count, one_line

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@reflect_command(
    "eval",
    MAINTENANCE,
    "eval questions.jsonl --save baseline.json",
    "eval questions.jsonl --baseline baseline.json --set recall.fusion=rank",
    "eval --used m-staging-3f9a",
    "eval",
)
@click.argument("file", type=_FILE, required=False)
@click.option("-k", type=click.IntRange(min=1), default=10, metavar="N", help="Score the best N results.")
@click.option("--rerank", is_flag=True, help="Reorder the best results with a cross-encoder.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting for this run alone.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="Keep the scores as a baseline.")
@click.option("--baseline", type=_FILE, help="Compare with these scores. Exits 1 if recall or MRR has fallen.")
@click.option("--tolerance", type=click.FloatRange(0, 1), default=0.0, help="How far they may fall.")
@click.option("--used", multiple=True, metavar="ID", help="Score nothing: log that this note answered the last query.")
@click.option("--trace", metavar="ID", help="With --used, another query than the last.")
@write_options
def eval_(session: Invocation, /, file: Path | None, changes: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score recall on questions whose answers are known.

    FILE has a question a line: {"text": "…", "evidence": ["NOTE-ID"]}. Without it, the questions are the logged
    queries, and their answers the notes that were then used.
    """
    from reflect.reports.eval.evaluation import Evaluation
    from reflect.reports.eval.scores import against, read_baseline

    save, dry_run = options["save"], options["dry_run"]
    if not all("=" in change for change in changes):
        raise click.BadParameter("write it as KEY=VALUE", param_hint="--set")
    if (options["used"] and (file or save or options["baseline"])) or (options["trace"] and not options["used"]):
        raise click.UsageError("--trace goes with --used, and --used with no file or baseline")
    if file and save and file.resolve() == save.resolve():
        raise click.UsageError("--save would overwrite the questions")
    settings = {key.strip(): value for key, _, value in (change.partition("=") for change in changes)}
    evaluation = Evaluation(session.open(settings=settings).workspace)
    if options["used"]:
        marked = evaluation.mark_used(options["used"], options["trace"], dry_run=dry_run)
        data = {"query": marked.text, "used": marked.evidence, "trace": marked.where, "dry_run": dry_run}
        print_result(data, f"{', '.join(marked.evidence)} answered: {one_line(marked.text, 80)}", as_json=as_json)
    else:
        baseline = options["baseline"] and read_baseline(options["baseline"])
        scores = evaluation.score(file, k=options["k"], rerank=options["rerank"])
        data = scores.to_json() | ({"baseline": against(scores, baseline, options["tolerance"])} if baseline else {})
        if save and not dry_run:
            replace_atomically(save, json.dumps(scores.to_json(), indent=1).encode() + b"\n")
        warn(scores.notices)
        if as_json:
            print_json(data)
        else:
            _show_scores(data)
        if baseline and data["baseline"]["regressed"]:
            raise click.exceptions.Exit(1)
    if dry_run:
        end_dry_run()


def _show_scores(data: dict[str, Any]) -> None:
    from reflect.reports.eval.scores import LABELS

    labels = {key: label.format(k=data["k"]) for key, label in LABELS.items() if key != "traceable"}
    if not (since := data.get("baseline")):
        print_table([("questions", data["count"]), *((label, f"{data[key]:,g}") for key, label in labels.items())])
        for missed in [each for each in data["questions"] if not each["recall"]][:10]:
            say(f"missed: {one_line(missed['text'], 100)}")
        return
    say(f"{count(since['shared'], 'question')} of {data['count']:,} in the baseline too.")
    rows = [
        (label, f"{since['before'][key]:,g}", f"{since['after'][key]:,g}", f"{since['change'][key]:+,g}")
        for key, label in labels.items()
    ]
    print_table(rows, ("", "BASELINE", "NOW", "CHANGE"))
    for name, (before, after) in since["settings"].items():
        say(f"{name}: {before} → {after}")
    for way in ("better", "worse"):
        for text in since[way]:
            say(f"{way}: {one_line(text, 100)}")


@reflect_command("compare", MAINTENANCE, "compare questions.jsonl", "compare questions.jsonl -o report.html")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
@click.option("-k", type=click.IntRange(min=1), default=10, metavar="N", help="Score the best N results.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the report to this file.")
@click.option("--format", "form", type=click.Choice(("markdown", "html")), help="Default: by the file's ending.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent to the mirror, and ask and write nothing.")
@json_option
def compare(
    session: Invocation, file: Path | None, k: int, output: Path | None, form: str | None, dry_run: bool, as_json: bool
) -> None:
    """Put the same questions to reflect and to Hindsight.

    The questions are those of `reflect eval`. The report gives a verdict on whether to move retrieval.
    """
    from reflect.hindsight.hindsight import Hindsight
    from reflect.pilot.pilot import correction_test
    from reflect.reports.eval.compare_report import html, markdown
    from reflect.reports.eval.evaluation import Evaluation

    if file and output and file.resolve() == output.resolve():
        raise click.UsageError("the report would overwrite the questions")
    if dry_run:
        due = Hindsight(session.open().workspace).sync(reconcile=True, dry_run=True)
        diff = "\n".join(f"+ {name}" for name in due.sent)
        report_write({**vars(due), "dry_run": True}, "", diff=diff, dry_run=True, as_json=as_json)
        return
    comparison = Evaluation(session.open().workspace).compare(file, correction_test, k=k)
    as_html = form == "html" if form else output and output.suffix.lower() in (".html", ".htm")
    report = html(comparison) if as_html else markdown(comparison)
    warn(comparison.notices)
    if output:
        replace_atomically(output, report.encode())
    text = f"{comparison.verdict} The report is in {output}." if output else report.rstrip()
    print_result(comparison.to_json(), text, as_json=as_json)


@reflect_command("pilot", MAINTENANCE, "pilot", "pilot --mode hybrid")
@click.option("--mode", type=click.Choice(Hindsight.choices["mode"]), help="Default: the setting hindsight.mode.")
@json_option
def pilot(session: Invocation, mode: str | None, as_json: bool) -> None:
    """Run five acceptance tests with your settings.

    They use scratch knowledge bases and scratch Hindsight banks, and none of your notes. Exits 1 if one fails.
    """
    from reflect.pilot.pilot import pilot as run_pilot

    settings, checks = session.open().workspace.store.settings, []
    for check in run_pilot(settings, mode):
        checks.append(check)
        if not as_json:
            mark = styled("pass", fg="green") if check.passed else styled("FAIL", fg="red")
            say_styled(mark, styled(f"  {check.name:10}  {check.detail}"))
    passed = all(check.passed for check in checks)
    if as_json:
        print_json({"mode": mode or settings.hindsight.mode, "passed": passed, "tests": list(map(vars, checks))})
    if not passed:
        raise click.exceptions.Exit(1)
