"""Finds the files and scripts that a rule names, that the repository once had, and that it has no more."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from reflect.hosts.rule_files.lines import plain_words
from reflect.reports.audit.findings import AuditedRule
from reflect.store.git import history
from reflect.store.git.runner import GitError
from reflect.store.git.working_tree import ignored, tracked
from reflect.text.decoding import searchable_text

_PATH = re.compile(r"(?<![\w/.@~$<{*:-])(?:\./)?((?:[\w.-]+/)+[\w.-]*|[\w-][\w.-]*\.[a-z]{1,5})(?![\w/*<{(-])")
_CODE_OR_LINK = re.compile(r"`([^`]+)`|\]\(([^)#\s:]+)[)#]")
_SCRIPT = re.compile(r"(?:^|&& |; )(?:(npm|pnpm|yarn|bun) run|(pnpm|yarn|make|just)|(mise) run) ([a-z][\w:-]*)")
_MANIFESTS = {"make": "Makefile", "just": "justfile", "mise": "mise.toml"}
_KNOWS_IT_IS_GONE = re.compile(
    r"(?i)\b(?:never|not|no|don't|removed|deleted|replace[sd]?|renamed|former\w*"
    r"|legacy|old|was|were|used to|e\.g|example)\b"
)
_SECONDS = 20
_MOST_NAMES = 400
_VERSIONS = 100


def what_is_gone(rules: Sequence[AuditedRule], root: Path) -> Iterator[tuple[AuditedRule, str]]:
    """Each rule with a reason. A name that git has never had may be anything, and is passed over."""
    named = {rule: _code_in(rule) for rule in rules if not rule.file.is_users and not _speaks_of_the_past(rule)}
    try:
        files = tracked(root)
        yield from _files(named, root, files)
        yield from _scripts(named, root, files)
    except GitError:  # A history that is too long to search proves nothing.
        return


def _speaks_of_the_past(rule: AuditedRule) -> bool:
    return bool(_KNOWS_IT_IS_GONE.search(re.sub(r"`[^`]*`", "", rule.meaning.text)))


def _code_in(rule: AuditedRule) -> list[str]:
    return [span or link for span, link in _CODE_OR_LINK.findall(rule.meaning.text)]


def _files(named: dict[AuditedRule, list[str]], root: Path, files: set[str]) -> Iterator[tuple[AuditedRule, str]]:
    listing = "".join(f"/{name}/\n" for name in files)
    absent: dict[str, list[AuditedRule]] = {}
    for rule, spans in named.items():
        for name in {name.rstrip("/.") for span in spans for name in _PATH.findall(span)}:
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(rule.file.shown), name))
            places = [
                each
                for each in dict.fromkeys((posixpath.normpath(name), beside))
                if not each.startswith((".git/", "..", "~", "/"))
            ]
            # People name a file from whichever folder they have in mind.
            if f"/{name}/" not in listing and not any((root / place).exists() for place in places):
                for place in places:
                    absent.setdefault(place, []).append(rule)
    names = sorted(absent.keys() - ignored(root, absent))[:_MOST_NAMES]
    once = history.ever_added(root, names, timeout=_SECONDS) if names and files else set()
    for name in names:
        if any(path == name or path.startswith(f"{name}/") for path in once):
            yield from ((rule, f"it names `{name}`, which is gone") for rule in absent[name])


def _scripts(named: dict[AuditedRule, list[str]], root: Path, files: set[str]) -> Iterator[tuple[AuditedRule, str]]:
    by_manifest: dict[str, list[tuple[AuditedRule, str]]] = {}
    for rule, spans in named.items():
        for found in (found for span in spans for found in _SCRIPT.finditer(span)):
            manifest = _MANIFESTS.get(found[1] or found[2] or found[3], "package.json")
            by_manifest.setdefault(manifest, []).append((rule, found[4]))
    for manifest, scripts in by_manifest.items():
        paths = sorted(name for name in files if posixpath.basename(name) == manifest and (root / name).is_file())
        # A task may have moved into a file of its own, or into one that the manifest includes.
        others = [name for name in files if name.endswith(".mk") and (root / name).is_file()]
        texts = [searchable_text((root / name).read_bytes()) for name in (*paths, *others)]
        today = plain_words(" ".join([*texts, *(name for name in files if "tasks/" in name)]))
        if absent := [(rule, script) for rule, script in scripts if paths and plain_words(script) not in today]:
            versions = history.mainline_versions(root, paths[:_MOST_NAMES], _VERSIONS)
            past = "\n".join(searchable_text(data) for _, changed in versions for data in changed.values())
            for rule, script in absent:
                if re.search(rf"(?m)(?:^|\"|tasks\.){re.escape(script)}\"?[:\]]", past):
                    yield rule, f"it names the script `{script}`, which {manifest} no longer has"
