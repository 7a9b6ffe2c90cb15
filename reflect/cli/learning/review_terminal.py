"""`reflect review` at the terminal: one item at a time, one key each, and one commit at the end."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from reflect.cli.output import report_change, say, say_styled, styled, warn
from reflect.model.dates import format_day
from reflect.model.guard import Action
from reflect.text.strings import one_line, shorten

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase
    from reflect.api.guards import Guards
    from reflect.guard.replay.results import Replay
    from reflect.learn.review.proposals import Proposal
    from reflect.reports.stats.suggestions import Suggestion

_KEYS = "[a]ccept  [e]dit  [m]erge  [r]eject  [s]kip  [q]uit"
_GUARD_KEYS = "[b]lock  [w]arn  only [c]ount (watch)"
_ACTIONS: dict[str, Action] = {"b": "block", "w": "warn", "c": "watch"}
Verdict = dict[str, Any]


def ask_verdicts(kb: "KnowledgeBase", *, dry_run: bool) -> list[Verdict]:
    """Quitting, with Ctrl-C too, keeps the verdicts given so far."""

    guards, proposals, turns = kb.guards, kb.proposals(), kb.pending(None)
    proposed = {proposal.note.id: proposal.note.guard for proposal in proposals}
    suggestions = [each for each in guards.suggestions() if each.id not in proposed]
    tried = {name: guard for name, guard in proposed.items() if guard}
    tried |= {each.id: each.guard for each in suggestions if each.guard}
    review = _Review(kb, guards, guards.trials(tried, [turn["id"] for turn in turns]), dry_run=dry_run)
    steps = [
        *(partial(review.proposal, each) for each in proposals),
        *(partial(review.suggestion, each) for each in suggestions),
        *(partial(review.turn, each, turns) for each in turns),
    ]
    try:
        for number, step in enumerate(steps, start=1):
            say(f"\n── {number} of {len(steps)} {'─' * 50}", dim=True)
            step()
    except (KeyboardInterrupt, EOFError, click.Abort):
        say()
    return list(review.verdicts.values())


class _Review:
    """Shows each item, asks about it, and gathers the verdicts."""

    def __init__(self, kb: "KnowledgeBase", guards: "Guards", trials: Mapping[str, "Replay"], *, dry_run: bool) -> None:
        self.verdicts: dict[str, Verdict] = {}
        self._kb, self._guards, self._trials = kb, guards, trials
        self._lessons = {note.id: (note.lesson, note.project) for note in kb.notes("patterns") if note.usable}
        self._dry_run = dry_run
        self._superseded: set[str] = set()

    def proposal(self, proposal: "Proposal") -> None:
        note, trial = proposal.note, self._trials.get(proposal.note.id)
        if note.id in self._superseded:
            say(f"“{note.title}” is superseded by what you have just accepted.", dim=True)
            return
        _show_proposal(self._kb, proposal)
        if note.kind == "pattern":
            _show_guard(trial)
        verdict = _ask(note.title, self._others(note.id, note.project) if note.kind == "pattern" else {}, trial)
        if verdict and verdict["lasting"] and "same_as" not in verdict and proposal.rivals:
            verdict["replaces"] = proposal.rivals[0].id
            self._superseded.update(rival.id for rival in proposal.rivals)
        self._decide(note.id, verdict)

    def turn(self, turn: dict[str, Any], turns: Sequence[dict[str, Any]]) -> None:
        from reflect.learn.ranking import lesson_in

        key, wording = turn["id"], turn["lesson"] or one_line(lesson_in(turn["text"]))
        _show_turn(turn, turns)
        if trial := self._trials.get(key):
            _show_guard(trial)
        say(f"Should this hold in later sessions? The lesson would be: “{wording}”")
        verdict = _ask(wording, self._others(key, turn["project"]), trial)
        self._decide(key, verdict)
        if verdict and verdict["lasting"] and "same_as" not in verdict:
            self._lessons[key] = (verdict.get("lesson", wording), turn["project"])

    def suggestion(self, suggestion: "Suggestion") -> None:
        say(f"suggestion for {suggestion.id}", dim=True)
        say(suggestion.title, bold=True)
        if suggestion.guard:
            _show_guard(self._trials.get(suggestion.id))
        say(f"{suggestion.why} {suggestion.offer}", fg="yellow")
        key = _key(f"{'[a]ccept' if suggestion.changes else '[e]dit  [f]orget it'}  [r]eject  [s]kip  [q]uit")
        if key == "a":
            applied = self._guards.take(suggestion, dry_run=self._dry_run).applied
            report_change(applied, f"Changed {suggestion.id}", {}, as_json=False)
        elif key == "e":
            self._decide(suggestion.id, {"lasting": True, "lesson": _reword(suggestion.title)})
        elif key == "f":
            self._decide(suggestion.id, {"lasting": False})
        elif key == "r" and not self._dry_run:
            self._guards.dismiss(suggestion)

    def _others(self, key: str, project: str | None) -> dict[str, str]:
        """The titles of the lessons that this one could be merged into."""
        return {
            name: title
            for name, (title, scope) in self._lessons.items()
            if name != key and name not in self._superseded and scope in (project, None)
        }

    def _decide(self, key: str, verdict: Verdict | None) -> None:
        if verdict:
            self.verdicts[key] = {"id": key, **verdict}
            if not verdict["lasting"] or "same_as" in verdict:
                self._lessons.pop(key, None)


def _show_guard(trial: "Replay | None") -> None:
    from reflect.guard.sentence import describe

    if trial is None:
        say("It has no guard: agents are told of it, but nothing checks it.", dim=True)
        return
    instead = f"; instead: {trial.guard.instead}" if trial.guard.instead else ""
    say_styled(styled("guard  ", bold=True), styled(f"{trial.guard.action} on {describe(trial.guard)}{instead}"))
    say(f"       {trial.summary()}")
    for match in trial.matches[-3:]:
        reaction = "you objected" if match.objection is not None else "you let it pass" if match.ran else "blocked"
        say(f"       {format_day(match.at)}  {one_line(match.matched, 70)}  ({reaction})", dim=True)
    warn(trial.problems)


def _show_turn(turn: dict[str, Any], turns: Sequence[dict[str, Any]]) -> None:
    heading = ((turn["at"] or "")[:10], turn["source"]["host"], turn["project"] or "every project")
    say(" · ".join(filter(None, heading)), dim=True)
    previous = one_line(turn["previous"])
    if len(previous) > 160:
        previous = "…" + previous[-159:].split(" ", 1)[-1]
    for line in filter(None, (previous, *turn["calls"][-1:])):
        say(f"agent  {one_line(line, 160)}", dim=True)
    say_styled(styled("you    ", bold=True), styled(shorten(turn["text"], 700).replace("\n", "\n       ")))
    if turn["next"]:
        say(f"agent  {one_line(turn['next'], 160)}", dim=True)
    for other in turns:
        if other["id"] == turn["repeat_of"]:
            say(f"You said something like it in another session: “{one_line(other['text'], 160)}”", fg="yellow")


def _show_proposal(kb: "KnowledgeBase", proposal: "Proposal") -> None:
    note = proposal.note
    say(f"{note.type or note.kind} {note.id} · {note.project or 'every project'}", dim=True)
    say(note.text)
    for piece in kb.why(note.id)["evidence"][-3:] if note.kind == "pattern" else ():
        if piece["holds"]:
            say(f"  {piece.get('occurred_at', '')[:10]} “{one_line(piece['quote'], 120)}”", dim=True)
    for rival in proposal.rivals:
        say(f"Accepting it supersedes: {rival.title} ({rival.id})", fg="yellow")
    say(proposal.why, dim=True)


def _key(menu: str) -> str:
    """One of the keys that the menu has in brackets."""
    while True:
        say(menu, fg="cyan")
        if (key := click.getchar().lower()) in ("q", ""):
            raise click.Abort
        if f"[{key}]" in menu:
            return key


def _ask(wording: str, others: dict[str, str], trial: "Replay | None") -> Verdict | None:
    """The verdict without its id, or None to skip."""
    menu = _KEYS if others else _KEYS.replace("[m]erge  ", "")
    while True:
        key = _key(f"Accept with a guard that will: {_GUARD_KEYS}\n{menu}" if trial else menu)
        if key in ("r", "s"):
            return None if key == "s" else {"lasting": False}
        if key == "m":
            if into := _choose(wording, others):
                return {"lasting": True, "same_as": into}
            continue
        verdict: Verdict = {"lasting": True, **({"lesson": _reword(wording)} if key == "e" else {})}
        if trial and key == "e":
            say(f"Its guard will: {_GUARD_KEYS}. Any other key leaves it at {trial.guard.action}.", fg="cyan")
            key = click.getchar().lower()
        if trial and key in _ACTIONS:
            from reflect.guard.checking import check_guard

            if faults := check_guard(trial.guard):  # It would fail the whole review, and lose the other verdicts.
                warn(faults)
                continue
            verdict["guard"] = trial.guard._replace(action=_ACTIONS[key]).to_fields()
        return verdict


def _reword(wording: str) -> str:
    return one_line(click.prompt("The lesson, in one sentence", default=one_line(wording)))


def _choose(wording: str, others: dict[str, str]) -> str | None:
    """The id of the lesson to merge into, among the nine that are most alike."""
    from reflect.learn.likeness import Statement, similarity

    nearest = sorted(others, key=lambda name: -similarity(Statement(wording), Statement(others[name])))[:9]
    for number, name in enumerate(nearest, start=1):
        say(f"  [{number}] {others[name]}")
    say("The same as which? Any other key goes back.", fg="cyan")
    return dict(zip("123456789", nearest, strict=False)).get(click.getchar())
