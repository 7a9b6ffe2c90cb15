"""What the runs of a routine have in common, in its usual order. Pure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from reflect.learn.skills.actions import Action
from reflect.learn.skills.runs import Run
from reflect.learn.skills.templates import usual_form, written

ANY_EDIT = "edit *"
"""The key of the changes to files that differ from run to run."""
_USUAL_FILE = 0.6


class Usual(NamedTuple):
    """An action that passed in many runs. A command's words have placeholders."""

    action: Action
    runs: int

    @property
    def text(self) -> str:
        """The command, or the name of the file, skill or sub-agent."""
        return written(self.action.words) if self.action.kind == "command" else self.action.words[0]


def usual_actions(runs: Sequence[Run], share: float) -> list[Usual]:
    """Those that this share of the sessions did, and two at least. A file is named only if most of them edited it."""
    sessions = len({run.session for run in runs})
    holders = Counter(key for key, _ in {(key, run.session) for run in runs for key in run.keys})
    fewest, fewest_for_a_file = max(2, share * sessions), max(3, _USUAL_FILE * sessions)
    keys = {
        key for key, times in holders.items() if times >= (fewest_for_a_file if key.startswith("edit ") else fewest)
    }
    orders = [_order(run, keys) for run in runs]
    usual = [_usual(key, runs) for key in sorted(keys)]
    if (editing := sum(ANY_EDIT in order for order in orders)) >= max(share * len(runs), 2):
        usual.append(Usual(Action("edit", ANY_EDIT, ("",)), editing))
    others = [each.action.key for each in usual]
    return _with_push_after_commit(sorted(usual, key=lambda each: _lateness(each.action.key, others, orders)))


def _order(run: Run, keys: set[str]) -> dict[str, int]:
    """Where each of these first stands in a run."""
    named = (ANY_EDIT if key.startswith("edit ") and key not in keys else key for key in run.keys)
    return {key: place for place, key in enumerate(dict.fromkeys(named))}


def _with_push_after_commit(usual: list[Usual]) -> list[Usual]:
    """A long run may push once before it commits, but a skill that has each step once must not."""
    keys = [each.action.key for each in usual]
    if "git commit" in keys and "git push" in keys[: keys.index("git commit")]:
        usual.insert(keys.index("git commit"), usual.pop(keys.index("git push")))
    return usual


def _lateness(key: str, others: Sequence[str], orders: Sequence[dict[str, int]]) -> tuple[int, float]:
    """How many of the others come before it in most of the runs that have both, and by how clear a share."""
    shares = []
    for other in others:
        both = [order[other] < order[key] for order in orders if key in order and other in order]
        shares.append(sum(both) / len(both) if both else 0.5)
    return sum(share > 0.5 for share in shares), round(sum(shares), 3)


def _usual(key: str, runs: Sequence[Run]) -> Usual:
    by_run = [own for run in runs if (own := [action for action, _ in run.done if action.key == key])]
    kind = by_run[0][0].kind
    if kind != "command":
        names = Counter(action.words for own in by_run for action in dict.fromkeys(own))
        return Usual(Action(kind, key, names.most_common(1)[0][0]), len(by_run))
    by_session = defaultdict(list)
    for run in runs:
        for action, _ in run.done:
            if action.key == key:
                by_session[run.session].append(action.words)
    words = usual_form(key, list(by_session.values()))
    folder, times = Counter(own[-1].folder for own in by_run).most_common(1)[0]
    is_usual = 2 * times > len(by_run) and not key.startswith(("git ", "gh "))
    return Usual(Action(kind, key, words, folder if is_usual else ""), len(by_run))
