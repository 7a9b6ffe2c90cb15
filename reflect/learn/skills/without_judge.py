"""Drafts a routine's skill from its commands alone. Pure."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

from reflect.index.terms import STOP_WORDS
from reflect.learn.skills.drafts import FEWEST_STEPS, MOST_STEPS, Draft, Step
from reflect.learn.skills.routines import Routine, own_words, request_terms
from reflect.learn.skills.steps import ANY_EDIT, Usual, usual_actions
from reflect.learn.skills.templates import UNKNOWN
from reflect.text.markdown import code_span
from reflect.text.sentences import split_sentences
from reflect.text.strings import slug

_USUAL, _OFTEN = 0.51, 0.34
_AGREEING = 0.15
_ASKS = 3
_LONGEST_ASK = 90
_CHECK = "Check the result with"
_PURPOSES = {
    r"git (?:fetch|pull)": "Get the latest commits with",
    r"git checkout -b": "Make a branch with",
    r"git checkout": "Change the branch with",
    r"git worktree add": "Make a worktree with",
    r"git (?:worktree (?:remove|prune)|branch -d)": "Remove what has been merged, and nothing else, with",
    r"git add": "Stage the changes with",
    r"git commit": "Commit with",
    r"git tag": "Tag it with",
    r"git push": "Push with",
    r"git rebase --continue": "After each conflict that you have resolved, go on with",
    r"git (?:rebase|merge)$": "Bring in the other branch with",
    r"git diff|gh pr diff": "Read the changes with",
    r"gh pr (?:view|list)": "Look up the pull request with",
    r"gh api pulls/(?:comments|reviews)": "Read the review comments with",
    r"gh pr checks|gh run": "See what CI says with",
    r"gh issue view": "Read the issue with",
    r"gh pr create": "Open the pull request with",
    r"gh release create": "Create the release with",
    r"(?:npm|pnpm|yarn|uv|poetry) version": "Set the version with",
    r".*publish": "Publish with",
    r".*install": "Install the dependencies with",
    r"(?:.* )?build": "Build with",
    r".*(?:test|lint|check|fmt|format|\bvet|ruff|mypy|tsc|pre-commit|prek)": _CHECK,
}


def draft_from_commands(routine: Routine) -> Draft | None:
    """None if the runs agree on too little, or if nothing in them names the job."""
    activity = routine.activity
    if not (activity or routine.stands_out) or routine.likeness < _AGREEING:
        return None
    if usual_slash_command(routine) and not activity:
        return None  # The command is not on this machine, and its bare actions would be a poor copy of it.
    work = activity.work if activity else "Make the changes that the request calls for"
    usual = [each for each in _usual_steps(routine) if work or each.action.key != ANY_EDIT]
    commands = [each for each in usual if each.action.kind == "command"]
    if len(commands) < FEWEST_STEPS or (activity and not activity.is_done_by(each.action.key for each in usual)):
        return None
    keys = {each.action.key for each in commands}
    if any(key.endswith(" --continue") and key.removesuffix(" --continue") not in keys for key in keys):
        return None  # The runs agree on how it goes on, and not on how it starts.
    steps = [_step(purpose or work, list(same)) for purpose, same in groupby(usual, key=_purpose)]
    phrase = "" if activity else _common_phrase(routine)
    name = usual_slash_command(routine) or (activity.name if activity else slug(phrase))
    if not name or len(steps) > MOST_STEPS:
        return None
    does = activity.does if activity else f"Do what the user means by “{phrase or name}”"
    done = activity.done if activity else f"{code_span(commands[-1].text, 300)} has passed."
    return Draft(name, does, typical_asks(routine), steps, done)


def step_after(draft: Draft, routine: Routine, turns: Collection[str]) -> int | None:
    """The place of the step that the agent took next, when one of these turns was said in the middle of a run."""
    places = {action.key: place for place, step in enumerate(draft.steps) for action in step.actions}
    following = (
        action.key
        for run in routine.runs
        for action, said in run.done
        if said and said is not run.request and said.id in turns
    )
    return next((places[key] for key in following if key in places), None)


def usual_slash_command(routine: Routine) -> str:
    """The name by which the person has mostly asked for it, if any."""
    via, times = Counter(run.via for run in routine.runs).most_common(1)[0]
    return slug(via.rpartition(":")[2]) if via and 2 * times > len(routine.runs) else ""


def typical_asks(routine: Routine) -> list[str]:
    """A few short sentences in which the person asked for it, each unlike the others."""
    typed = [run.request for run in routine.typical if run.request and not run.via]
    by_request = [split_sentences(own_words(request)) for request in typed]
    holders = Counter(term for sentences in by_request for term in request_terms(" ".join(sentences)))

    def usualness(sentence: str) -> float:
        own = request_terms(sentence)
        return sum(holders[term] - 1 for term in own) / (len(own) + 1)

    short = [
        each for sentences in by_request for each in sentences if len(each) <= _LONGEST_ASK and usualness(each) > 0
    ]
    if activity := routine.activity:
        short = [sentence for sentence in short if activity.is_asked_in(sentence)]
    asks: dict[frozenset[str], str] = {}
    for sentence in sorted(short, key=lambda sentence: -usualness(sentence)):
        asks.setdefault(frozenset(request_terms(sentence)), sentence.rstrip(". "))
    return list(asks.values())[:_ASKS]


def _usual_steps(routine: Routine) -> list[Usual]:
    """What most sessions did. A deletion needs fewer: a cleanup removes now a branch and now a worktree."""
    most = {each.action.key for each in usual_actions(routine.runs, _USUAL)}
    activity, often = routine.activity, filter(_is_step, usual_actions(routine.runs, _OFTEN))
    return [
        each
        for each in often
        if each.action.key in most
        or (each.action.risk == "deletes" and activity and activity.is_done_by([each.action.key]))
    ]


def _is_step(usual: Usual) -> bool:
    action = usual.action
    is_guess = UNKNOWN in action.words or (action.key == "rm" and "<" in usual.text)
    return not (action.only_looks or is_guess or action.key == "agent explore")


def _purpose(usual: Usual) -> str:
    action = usual.action
    if action.kind == "command":
        return next((purpose for key, purpose in _PURPOSES.items() if re.match(key, action.key)), "Run")
    if action.key == ANY_EDIT:
        return ""
    return {"edit": "Update", "skill": "Use the skill", "agent": "Hand over to the sub-agent"}[action.kind]


def _step(purpose: str, usual: Sequence[Usual]) -> Step:
    spans = [code_span(each.text, 300) + _where(each) for each in usual if each.text]
    joiner = ", then " if usual[0].action.kind == "command" else ", "
    return Step(f"{purpose} {joiner.join(spans)}".strip(), [each.action for each in usual])


def _where(usual: Usual) -> str:
    return f" in {code_span(f'{usual.action.folder}/')}" if usual.action.folder else ""


def _common_phrase(routine: Routine) -> str:
    """The longest run of two or three words that most requests have, such as "deploy staging"."""
    holders: Counter[tuple[str, ...]] = Counter()
    for request in routine.requests:
        words = re.findall(r"[a-z][a-z-]+|[^\sa-z]", own_words(request).lower())
        telling = [word for word in words if word not in STOP_WORDS]
        runs = (tuple(telling[start : start + size]) for size in (3, 2) for start in range(len(telling) - size + 1))
        holders.update(dict.fromkeys((run for run in runs if all(map(request_terms, run))), 1))
    usual = [phrase for phrase, times in holders.items() if 2 * times > len(routine.requests)]
    return " ".join(max(usual, key=lambda phrase: (holders[phrase], len(phrase)), default=()))
