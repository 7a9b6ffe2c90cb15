"""From a rule file's plain wording to a guard, with no judge. Pure. A rule that could be misread gets none."""

import re
from collections.abc import Callable

from reflect.guard.checking import check_guard
from reflect.guard.draft.from_wording import guard_from_wording
from reflect.guard.draft.inventory import Inventory
from reflect.guard.draft.naming import commands_in, helpers_in
from reflect.hosts.rule_files.meaning import gives_an_order, has_a_condition_above, meaning_of
from reflect.hosts.rule_files.rules import Rule
from reflect.model.guard import Guard, Unless
from reflect.text.sentences import split_sentences

_MAY_BE_AN_ORDER = re.compile(
    r"(?i)\b(?:before|after|instead of|rather than|package manager|uses? `?\w*(?:npm|yarn|bun))"
)
_HAS_EXCEPTIONS = re.compile(
    r"(?i)\b(?:except(?:ion)?s?|(?:is|are) (?:fine|ok|okay|allowed|acceptable)|optional\w*|where possible|when possible"
    r"|as needed|ideally|try to|e\.g\. for|non-trivial|significant|major)\b"
)
_RUN_BY_GIT = ("pre-commit", "prek", "lefthook", "husky", "lint-staged")
_RUNS_ALL_CHECKS = re.compile(r"[ :_-](?:check|checks|ci|verify|validate|all|pre-?commit|preflight)$")
_KINDS = {"test": "tests", "lint": "lint", "fmt": "format", "format": "format", "typecheck": "typecheck"}
_BEFORE_EDITING = re.compile(
    r"(?i)\bbefore (?:(?:you|we|any|start\w*|begin\w*|to) )*"
    r"(?:cod(?:e|ing)\b|implement\w*"
    r"|(?:writ|mak|edit|chang|modify|touch)\w*(?: (?:any|new|the))? (?:\w+ )?(?:code|changes))"
    r"[^,:`]*"
)
_WHEN_CHANGING = re.compile(
    r"(?i)^(?:when|whenever|if|after) (?:you )?(?:mak\w+ changes to|chang\w+|edit\w*|modif\w+|touch\w*) (?:any )?"
    r"`?\.?(?P<language>\w+)`? (?:files?|code), (?P<order>.+)"
)
_SUFFIXES = {
    "python": "py",
    "typescript": "{ts,tsx}",
    "ts": "{ts,tsx}",
    "javascript": "{js,jsx}",
    "js": "{js,jsx}",
    "rust": "rs",
    "ruby": "rb",
    "kotlin": "kt",
}
_TOOLS_FOR = {
    "cargo": "rs",
    "go gofmt golangci-lint": "go",
    "dotnet": "cs",
    "npm npx pnpm yarn bun tsc eslint vitest jest": "ts tsx js jsx mjs vue svelte css",
    "uv poetry pytest ruff mypy pyright black": "py",
}
_WHEN_CHANGING_A_PART = re.compile(
    r"(?i)\brun (?P<order>`[^`]+`) (?:when|whenever|after) (?:you )?(?:chang|edit|modif|touch)\w* (?:the |any )?"
    r"(?P<part>[a-z]\w{2,})(?: tests?)?(?: code| files?)?\.?$"
)
_BANS_SEVERAL = re.compile(
    r"(?i)^(?:never|do not|don't) (?:use|run) (`[^`]+`(?:,? (?:or |and |nor )?`[^`]+`)+)(?:$|[.;:]| [-–—(])"
)
_THROUGH_A_RUNNER = re.compile(
    r"(?i)^(?:always use|use) `((?:uv|poetry) run)`(?:\.?$| (?:for|to run) (?:all|any|every))"
)
_IN_THE_VENV = re.compile(
    r"(?i)\b(?:always|must)\b.*\b(?:(?:run|execute)\w*.* (?:from|in|inside|within|through)|activate|use) "
    r"(?:the |our |a )?(?:project'?s? )?`?(?:\.?venv|virtual ?env)"
)
_PYTHON_TOOLS = ("pytest", "mypy", "pyright", "ruff", "black", "pylint", "flake8", "pip")
_CHOOSES_A_MANAGER = re.compile(
    r"(?i)^(?:(?:always|only|we) use|use only|package manager:|this (?:project|repo\w*) uses) `?(npm|pnpm|yarn|bun)`?"
    r"(?:$|[.,;]| [(–—-]| (?:as|for) (?:the |all |its )?(?:package|dependenc))"
)
_MANAGERS = ("npm", "pnpm", "yarn", "bun")


def guard_for(rule: Rule, inventory: Inventory) -> Guard | None:
    """For the first sentence of the rule that a program can check."""
    meaning = meaning_of(rule)
    if not (gives_an_order(meaning.text) or _MAY_BE_AN_ORDER.search(meaning.text)):
        return None
    if _HAS_EXCEPTIONS.search(re.sub(r"`[^`]*`", "", meaning.text)) or has_a_condition_above(rule):
        return None
    if rule.kind == "row" or (rule.kind == "command" and not meaning.governor and meaning.text.startswith("`")):
        return None
    for sentence in (each for each in split_sentences(meaning.text) if not each.lower().startswith("prefer")):
        for drafter in _DRAFTERS:
            if (guard := drafter(sentence, inventory)) and not check_guard(guard):
                return _for_its_language(guard, inventory)
    return None


def _for_its_language(guard: Guard, inventory: Inventory) -> Guard:
    """`cargo fmt` is not owed for a change to a script in Python."""
    if guard.changed != inventory.source_globs or not guard.unless.ran:
        return guard
    programs = [command.partition(" ")[0] for command in guard.unless.ran]
    suffixes = [next((known for tools, known in _TOOLS_FOR.items() if name in tools.split()), "") for name in programs]
    own = tuple(glob for glob in guard.changed if any(glob[2:] in known.split() for known in suffixes))
    return guard._replace(changed=own) if own and all(suffixes) else guard


def gives_the_same_check(earlier: Rule, guard: Guard, inventory: Inventory) -> bool:
    """Whether an earlier wording asked for all that this guard does."""
    if not (theirs := guard_for(earlier, inventory)) or not set(guard.unless.ran) <= set(theirs.unless.ran):
        return False
    return theirs._replace(unless=theirs.unless._replace(ran=guard.unless.ran)).check == guard.check


def with_other_ways(guard: Guard, inventory: Inventory) -> Guard | None:
    """`make check` may well run the linter, and `vitest` may be all that `yarn test` runs.

    What git's own hooks run shows in no transcript, so that makes no guard.
    """
    if not (wanted := guard.unless.ran):
        return guard
    if all(command.partition(" ")[0] in _RUN_BY_GIT for command in wanted):
        return None
    runners = {command.partition(" ")[0] for command in wanted}
    wider = [each for each in inventory.commands if _RUNS_ALL_CHECKS.search(each) and each.partition(" ")[0] in runners]
    scripts = [command.partition(":")[0] for command in wanted]  # `test:ci` may stand for `test` or `test:e2e`.
    wider = [each for each in wider if ":" not in each or each.partition(":")[0] in scripts]
    kinds = [_KINDS[name] for script in scripts if (name := script.rpartition(" ")[2]) in _KINDS]
    tools = [each for kind in kinds for each in commands_in(kind, inventory) if each.partition(" ")[0] not in runners]
    return guard._replace(unless=guard.unless._replace(ran=tuple(dict.fromkeys([*wanted, *wider, *tools]))))


def _before_editing(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Before you write code, run the tests"."""
    if not (moment := _BEFORE_EDITING.search(sentence)) or not inventory.source_globs:
        return None
    order = re.split(r" \(| so | to (?!`)", sentence[moment.end() :].strip(" ,:") or sentence[: moment.start()])[0]
    if not re.match(r"(?i)(?:always |first )*(?:run|use|invoke|build)\b", order):
        return None
    named = (_glob_for(word, inventory) for word in re.findall(r"(\w+) code", moment[0]))
    paths = tuple(filter(None, named)) or inventory.source_globs
    if helpers := helpers_in(order, inventory):
        return Guard(paths=paths, unless=Unless(used=helpers))
    commands = commands_in(order, inventory) or commands_in(re.sub(r"`[^`]*`", "", order), inventory)
    return Guard(paths=paths, unless=Unless(ran=commands)) if commands else None


def _for_a_language(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "When changing Python files, run the tests before you finish"."""
    if not (found := _WHEN_CHANGING.match(sentence)) or not (glob := _glob_for(found["language"], inventory)):
        return None
    order = found["order"]
    guard = guard_from_wording(order, inventory) or guard_from_wording(f"Before finishing, {order}", inventory)
    return guard._replace(changed=(glob,)) if guard and guard.unless.ran else None


def _for_a_part(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Run `make e2e` when changing e2e tests", where the project has one folder of that name."""
    if not (found := _WHEN_CHANGING_A_PART.search(sentence)) or re.search(r"(?i)\b(?:never|not|don't)\b", sentence):
        return None
    named = re.compile(rf"(?:.*?/)??{re.escape(found['part'].lower())}(?:[_-]?tests?)?/")
    folders = {folder[0] for name in inventory.files if (folder := named.match(name))}
    if len(folders) != 1 or not (commands := commands_in(found["order"], inventory)):
        return None
    return Guard(finish=True, changed=(f"{folders.pop()}**",), unless=Unless(ran=commands))


def _several_commands(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Never use `git add -A` or `git add .`"."""
    found = _BANS_SEVERAL.match(sentence)
    each = [
        guard_from_wording(f"Never use {span}", inventory) for span in re.findall("`[^`]+`", found[1] if found else "")
    ]
    commands = tuple(command for guard in each if guard for command in guard.commands)
    return Guard(commands) if commands else None


def _glob_for(language: str, inventory: Inventory) -> str | None:
    glob = f"*.{_SUFFIXES.get(language.lower(), language.lower())}"
    return glob if language.lower() in _SUFFIXES or glob in inventory.source_globs else None


def _in_the_venv(sentence: str, inventory: Inventory) -> Guard | None:
    runner = _THROUGH_A_RUNNER.match(sentence)
    if not (runner or _IN_THE_VENV.search(sentence)):
        return None
    tools = tuple(tool for tool in _PYTHON_TOOLS if any(each.partition(" ")[0] == tool for each in inventory.commands))
    if not tools:
        return None
    return Guard(tools, instead=runner[1] if runner else f".venv/bin/{tools[0]}")


def _one_package_manager(sentence: str, inventory: Inventory) -> Guard | None:
    """As in: "Always use pnpm". Installing a program for the whole machine is no business of the project's."""
    if not (found := _CHOOSES_A_MANAGER.match(sentence)):
        return None
    others = [manager for manager in _MANAGERS if manager != found[1].lower()]
    commands = tuple(f"{manager} {verb}" for manager in others for verb in ("install", "add"))
    exceptions = tuple(f"{command} {flag}" for command in commands for flag in ("-g", "--global"))
    return Guard(commands, instead=f"{found[1].lower()} install", exceptions=exceptions)


_DRAFTERS: tuple[Callable[[str, Inventory], Guard | None], ...] = (
    _before_editing,
    _for_a_language,
    _for_a_part,
    _several_commands,
    _in_the_venv,
    _one_package_manager,
    guard_from_wording,
)
