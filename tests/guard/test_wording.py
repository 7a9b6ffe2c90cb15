"""Guards from a rule's plain wording, with no judge."""

import pytest
import yaml

from reflect.guard.draft.from_wording import guard_from_wording
from reflect.guard.draft.inventory import Inventory
from reflect.model.guard import parse_guard

SHOP = Inventory(
    commands=["make test", "make lint", "go build", "go test", "gh pr create", "pnpm install"],
    files=["cmd/main.go", "cmd/main_test.go", "README.md", "README.de.md", "docs/plans/tax.md"],
    branches=["work", "master"],
    helpers=["team:code-review"],
    template_headings=["Why"],
)
ON_COMMITS, ON_REQUESTS = "command: git commit", "command: gh pr create"


@pytest.mark.parametrize(
    ("rule", "fields"),
    [
        ("Never commit directly to main or master.", f"{ON_COMMITS}, branch: [main, master]"),
        ("**Do not** commit to `main` unless I ask you to", f"{ON_COMMITS}, branch: main"),
        ("Always work on a feature branch", f"{ON_COMMITS}, branch: master"),
        ("Don’t push to main", "command: git push origin main"),
        ("Never commit plans", f"{ON_COMMITS}, changed: docs/plans/**"),
        ("Do not commit `.env` or `*.pem`, because they hold keys", f"{ON_COMMITS}, changed: [.env, '*.pem']"),
        ("No Co-Authored-By lines in commits", f"{ON_COMMITS}, text: '(?i)co-authored-by'"),
        ("Never add “WIP” to a commit message", f"{ON_COMMITS}, text: WIP"),
        ("Link the issue in every pull request", ON_REQUESTS + r", unless: {text: '#\d+|/issues/\d+'}"),
        ("Use the PR template", ON_REQUESTS + ", unless: {text: '(?i)# *(?:Why)'}"),
        ("Run the linter before committing", ON_COMMITS + ", changed: '*.go', unless: {ran: make lint}"),
        (
            "Before every push, run `just check <crate>`",
            "command: git push, changed: '*.go', unless: {ran: just check}",
        ),
        (
            "Never commit without running the tests",
            ON_COMMITS + ", changed: '*.go', unless: {ran: [make test, go test]}",
        ),
        ("Make sure make test passes before finishing", "finish: true, changed: '*.go', unless: {ran: make test}"),
        ("After changing `api/`, run `make gen`", "finish: true, changed: api/**, unless: {ran: make gen}"),
        ("Use the code-review skill before opening a PR", ON_REQUESTS + ", unless: {used: code-review}"),
        (
            "Update README.de.md whenever README.md changes",
            "finish: true, changed: /README.md, unless: {changed: /README.de.md}",
        ),
        ("Add tests for every fix", "finish: true, changed: '*.go', unless: {changed: '*_test.*'}"),
        ("Never merge the pull request yourself", "command: gh pr merge"),
        ("Never use `--amend`", "command: git commit --amend"),
        ("FORBIDDEN: gh pr merge", "command: gh pr merge"),
        ("Use `pnpm add` instead of `npm install`", "command: npm install, instead: pnpm add"),
    ],
)
def test_a_plain_wording_gives_its_guard(rule, fields):
    assert guard_from_wording(rule, SHOP) == parse_guard(yaml.safe_load(f"{{{fields}}}"))


@pytest.mark.parametrize(
    "rule",
    [
        "Check out master and pull before you start",
        "Never amend commits after a PR has been created",
        "Do not commit to main when a release is running",
        "Don't commit unless asked to",
        "Never commit secrets",
        "Should we run the tests before committing?",
        "No need to run the tests before committing",
        "Run the type checker before committing",
        "If you changed the schema, run `make lint` before committing",
        "Write a failing test before you commit",
        "Update the docs when behaviour changes",
        "Look for a helper before writing one",
        "Use `NewForm()` instead of `huh.Form()` when a form is accessible",
    ],
)
def test_what_cannot_be_checked_for_sure_gives_none(rule):
    assert guard_from_wording(rule, SHOP) is None
