"""Who used to decide on a step that publishes, deletes or merges: the person, or the agent alone. Pure."""

import re
from collections.abc import Sequence

from reflect.learn.skills.actions import Action
from reflect.learn.skills.runs import DID_IT_THEMSELVES, Run, is_go_ahead
from reflect.learn.user_turns import UserTurn

_WORDS = {
    "publishes": r"push|publish|releas|deploy|ship|upload|\bprs?\b|pull request"
    r"|\b(?:reply|respond|post|comment on)|clos",
    "deletes": r"delet|remov|clean|prun|\bdrop|\brm\b|reset",
    "merges": r"\bmerge\b|\bland\b",
}
_OWN_DEEDS = {
    "merged": ("merge", "merge the pull request"),
    "published": ("publish", "publish"),
    "deployed": ("deploy", "deploy"),
    "pushed": ("push", "push"),
}
"""What the person reports, with the word in the key of the command that does it, and the deed."""


def who_decided(actions: Sequence[Action], runs: Sequence[Run]) -> str:
    """A sentence for a step with these commands. Empty if none of them publishes, deletes or merges."""
    if not (risky := [action for action in actions if action.risk]):
        return ""
    keys, risk = {action.key for action in risky}, risky[-1].risk or ""
    approvals = []
    for run in runs:
        if before := [said for action, said in run.done if action.key in keys]:
            approvals.append(any(_approves(said, run, risk) for said in before))
    refused = sum(any(action.key in keys for action in run.refused) for run in runs)
    approved, ran = sum(approvals), len(approvals)
    if refused:
        return f"This {risk}, and the user stopped it in {refused} of {len(runs)} runs: ask first."
    if 2 * approved >= ran:
        return f"This {risk}: do it only at the user's word, as in {approved} of {ran} runs."
    return f"This {risk}; the user left it to the agent in {ran - approved} of {ran} runs."


def left_to_the_person(runs: Sequence[Run], keys: Sequence[str]) -> list[str]:
    """A sentence for each deed that the person reported afterwards, and that is none of the steps with these keys."""
    sentences = []
    for report, (word, deed) in _OWN_DEEDS.items():
        reported = sum(_reports(run, report) and not any(word in key for key in run.keys) for run in runs)
        if reported >= max(2, len(runs) / 5) and not any(word in key for key in keys):
            sentences.append(f"Do not {deed}: the user did that themselves after {reported} of {len(runs)} runs.")
    return sentences


def _approves(said: UserTurn | None, run: Run, risk: str) -> bool:
    """By naming it in the request or in their last words before it, or by saying yes."""
    words = " ".join([run.via or "", *(turn.text for turn in (run.request, said) if turn)])
    said_yes = said is not None and said is not run.request and is_go_ahead(said)
    return said_yes or bool(re.search(_WORDS[risk], words, re.IGNORECASE))


def _reports(run: Run, report: str) -> bool:
    found = run.following and DID_IT_THEMSELVES.search(run.following.text[:80])
    return bool(found and found[1].lower() == report)
