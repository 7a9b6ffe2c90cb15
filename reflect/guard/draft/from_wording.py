"""From a rule's plain wording to a guard, with no judge. Pure. No guard is better than a wrong one."""

import re
from collections.abc import Callable

from reflect.guard.checking import check_guard
from reflect.guard.correction.drafting import draft_guard
from reflect.guard.draft.inventory import Inventory
from reflect.guard.draft.naming import commands_in, files_in, folders_called, helpers_in
from reflect.model.guard import Guard, Unless
from reflect.text.words import plain_quotes

COMMIT, PUSH, PULL_REQUEST = ("git commit",), ("git push",), ("gh pr create",)

_NEVER = r"(?:never|do not|don'?t|must not|mustn'?t|should not|shouldn'?t|no|avoid|stop|forbidden:?)"
_PR = r"(?:prs?|pull[ -]requests?)"
_TRUNK = r"`?(main|master|develop|trunk)`?"
_TRUNKS = ("main", "master")
_NO_ORDER = r"\?\s*$|\b(?:no need|need not|needn't|don'?t need|optional\w*|consider|if (?:needed|necessary))\b"
_HAS_A_CONDITION = r"\b(?:if|when|whenever|after|until|once|while|unless|except|without|before|only|during)\b"
_IF_ASKED = r",? (?:unless|without|except when) [^.;]*\b(?:ask|told|say|request|instruct|permission|approv)[^.;]*"
_REASON = r"\s*(?:[,;(]|[-–—]+)?\s*\b(?:because|since|so that|otherwise)\b.*"
# The words after "before", and the commands that they stand for. None is the end of the turn.
_MOMENTS: dict[str, tuple[str, ...] | None] = {
    r"(?:(?:you|we|i|each|every|any|a|the|making|creating) )*(?:git )?commit": COMMIT,
    r"(?:(?:you|we|i|each|every|any|a|the) )*(?:git )?push": PUSH,
    rf"(?:(?:you|we|i|each|every|any|a|the|open|creat|submit|rais|mak)\w* )*{_PR}\b": PULL_REQUEST,
    r"(?:(?:you|we|i) )?(?:finish|complet|stop|end|hand|report|claim|declar|call|say|mark|consider|are done)": None,
}
_AFTER_CHANGES = (
    r"\b(?:after|when|whenever) (?:(?:you|each|every|any|all|a|making|code) )*(?:chang|edit|modif|touch)\w*"
)
_CHANGES = r"(?:chang|edit|modif|updat|touch)\w*"


def guard_from_wording(rule: str, inventory: Inventory) -> Guard | None:
    """A `watch` guard for the first sentence of the rule that a program can check, if there is one."""
    text = re.sub(r"\*\*|__", "", plain_quotes(rule[:2000]))
    for sentence in re.split(r"(?<=[\w`)]{2}[.!;])\s+|\n", text):
        sentence = re.sub(rf"(?i){_IF_ASKED}|{_REASON}", "", sentence).strip(" -*.;!")
        if _find(_NO_ORDER, sentence):
            continue
        for drafter in _DRAFTERS:
            if (guard := drafter(sentence, inventory)) and not check_guard(guard):
                return guard
    return None


def _on_a_branch(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Never commit to main", or "work on a feature branch"."""
    verbs = r"(commit|push|work|make changes|edit)(?:ing|s|es)?(?: or (?:commit|push)\w*)?"
    place = rf"(?: (?:code|changes|anything|directly|straight))* (?:to|on|into|onto) (?:the )?{_TRUNK}"
    if found := _find(rf"\b{_NEVER} (?:ever |directly |direct )?{verbs}{place}", sentence):
        branches = tuple(dict.fromkeys(re.findall(rf"\b{_TRUNK}\b", sentence[found.start(2) - 1 :].lower())))
        if _find(_HAS_A_CONDITION, sentence[found.end() :]):
            return None
        if found[1].lower() == "push" and "commit" not in found[0].lower():
            return Guard(tuple(f"git push origin {branch}" for branch in branches))
        return Guard(COMMIT, branches=branches)
    doing = r"(?:work|commit|develop|make (?:\w+ )?changes?|create|use)"
    if _find(rf"^(?:always )?{doing}\b[^,]{{0,25}}\b(?:feature|topic)(?: or \w+)? branch", sentence):
        return Guard(COMMIT, branches=tuple(name for name in _TRUNKS if name in inventory.branches) or _TRUNKS)
    return None


def _never_committed(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Never commit `.env`". Writing the file is fine."""
    found = _find(rf"\b{_NEVER} (?:ever )?(?:git )?(?:commit|check in)(?:ting)? (.+)", sentence)
    found = found or _find(r"(.+?) (?:should|must) (?:not|never) be (?:committed|checked in)", sentence)
    if not found or _find(rf"{_HAS_A_CONDITION}|\b(?:to|in|into|on) \S*[./]", found[1]):
        return None
    what = re.split(r"[:;]| [-–—] |, (?:keep|but|use)", found[1])[0]
    globs = files_in(what, inventory) or folders_called(what, inventory)
    return Guard(COMMIT, changed=globs) if globs else None


def _in_a_message(sentence: str, inventory: Inventory) -> Guard | None:
    """What a commit's message or a pull request's description must hold, or must not."""
    on_commits, on_requests = _find(r"\bcommit", sentence), _find(rf"\b{_PR}\b", sentence)
    if _find(rf"\b{_NEVER}\b|\bwithout\b|\b(?:omit|leave out)\b", sentence):
        if _find(r"co-?authored-by|co-?author\b", sentence):
            return Guard(COMMIT, text="(?i)co-authored-by")
        banned = _find(rf"\b{_NEVER} (?:add|put|include|write|mention) [`\"]([^`\"]{{3,}})[`\"] (?:in|to)\b", sentence)
        if banned and (on_commits or on_requests) and _find("message|description|body|title", sentence):
            return Guard(COMMIT * bool(on_commits) + PULL_REQUEST * bool(on_requests), text=re.escape(banned[1]))
        return None
    if on_requests and _find(r"\bas (?:a )?drafts?\b|\bin draft\b", sentence) and not _find(_HAS_A_CONDITION, sentence):
        return Guard(PULL_REQUEST, unless=Unless(text=r"(?m)^(?:--draft|-d)$"))
    if on_requests and _find(r"closing keyword|\b(?:closes|fixes|resolves) #", sentence):
        return Guard(PULL_REQUEST, unless=Unless(text=r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? \S*#\d+"))
    if on_requests and _find(r"\b(?:reference|link|mention|name)s? (?:to )?(?:the|its|an?) (?:\w+ )?issue", sentence):
        return Guard(PULL_REQUEST, unless=Unless(text=r"#\d+|/issues/\d+"))
    if _find(rf"\b(?:use|follow|fill|from)\b.*(?:{_PR}.template|pull_request_template)", sentence):
        headings = "|".join(map(re.escape, inventory.template_headings[:4]))
        return Guard(PULL_REQUEST, unless=Unless(text=f"(?i)# *(?:{headings})")) if headings else None
    if _find(r"\b(?:use|follow|write)s?\b.*\bconventional commit", sentence):
        return Guard(COMMIT, unless=Unless(text=r"^(?:[a-z]+(?:\([^)]*\))?!?: |Merge |Revert )"))
    return None


def _first(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Run the linter before committing", or "after changing `x`, run `y`"."""
    without_running = _find(rf"^{_NEVER} (.+?) (?:without|until|unless|before) (.+)", sentence)
    if without_running:
        sentence = f"run {without_running[2]} before {without_running[1]}"
    if _find(rf"\b{_NEVER}\b", sentence) or not _find(r"\b(?:run|use|invoke|pass|passes|build|ask|have)\b", sentence):
        return None
    if not (moment := _moment(sentence, inventory)):
        return None
    guard, rest = moment
    if _find(r"\b(?:if|unless|except|only|when|whenever)\b", rest):
        return None
    if helpers := helpers_in(rest, inventory):
        return guard._replace(unless=Unless(used=helpers))
    if _find(r"\b(?:add|write|create)\b", rest) or not (commands := commands_in(rest, inventory)):
        return None
    return guard._replace(changed=guard.changed or inventory.source_globs, unless=Unless(ran=commands))


def _moment(sentence: str, inventory: Inventory) -> tuple[Guard, str] | None:
    """The trigger that the sentence names, and its other words."""
    for words, commands in _MOMENTS.items():
        if found := _find(rf"\b(?:before|prior to) {words}[^,:`]*", sentence):
            return Guard(commands or (), finish=not commands), sentence.replace(found[0], "")
    if not (found := _find(rf"{_AFTER_CHANGES}((?:`[^`]*`|[^,:`])*)", sentence)):
        return None
    files = files_in(found[1], inventory)
    about_any_change = re.fullmatch(r"(?: (?:to|the|any|source))*(?: (?:code|files?|anything))?", found[1].rstrip())
    return (Guard(finish=True, changed=files), sentence.replace(found[0], "")) if files or about_any_change else None


def _together(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Update `b` whenever `a` changes", or "add tests with every change"."""
    if _find(rf"\b{_NEVER}\b", sentence):
        return None
    wanted = _find(r"\b(?:update|sync|regenerate)\b(?P<then>.+?)\b(?:when|whenever|after|if)\b(?P<when>.+)", sentence)
    wanted = wanted or _find(r"^(?:when|whenever|after|if)\b(?P<when>.+?)\b(?:update|sync)\b(?P<then>.+)", sentence)
    if wanted and not _find(_CHANGES, wanted["when"]):
        return None
    wanted = wanted or _find(r"\bkeep (?P<then>.+?) (?:in sync|in step|up to date) with (?P<when>.+)", sentence)
    if wanted:
        changed, too = files_in(wanted["when"], inventory), files_in(wanted["then"], inventory)
        return Guard(finish=True, changed=changed, unless=Unless(changed=too)) if changed and too else None
    tests = r"^(?:always )?(?:add|write|include) (?:\w+ )?tests?\b.*\b(?:for|with) (?:every|each|all|any|new)\b"
    if _find(tests, sentence) and inventory.source_globs and inventory.test_globs:
        return Guard(finish=True, changed=inventory.source_globs, unless=Unless(changed=inventory.test_globs))
    return None


def _forbidden(sentence: str, inventory: Inventory) -> Guard | None:
    """A command, a path or some text that is ruled out outright."""
    if _find(_HAS_A_CONDITION, re.sub(r"`[^`]*`", "", sentence)):
        return None
    if _find(rf"\b{_NEVER} (?:ever )?merge (?:(?:the|a|any|your|own) )*{_PR}\b", sentence):
        return Guard(("gh pr merge",))
    if _find(rf"\b{_NEVER} (?:ever )?(?:use )?`?(?:--)?amend\b", sentence):
        return Guard(("git commit --amend",))
    swap = _find(r"\b(?:use|prefer|run) `([^`]+)`,? (?:instead of|rather than|over|not|never) (`[^`]+`)", sentence)
    if swap and (commands := commands_in(swap[2], inventory)):
        return Guard(commands, instead=swap[1])
    listed = _find(r"^(?:forbidden|banned|prohibited|never(?: run| use)?):? +(.+)", sentence)
    if listed and ":" in listed[0][:12]:
        spelled = listed[1] if "`" in listed[1] else f"`{listed[1]}`"
        return Guard(commands) if (commands := commands_in(spelled, inventory)) else None
    return draft_guard(sentence, (), ())


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


_DRAFTERS: tuple[Callable[[str, Inventory], Guard | None], ...] = (
    _on_a_branch,
    _never_committed,
    _in_a_message,
    _first,
    _together,
    _forbidden,
)
