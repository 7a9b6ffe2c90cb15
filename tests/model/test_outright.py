import pytest

from reflect.model.outright import outright_rules


@pytest.mark.parametrize(
    "text",
    [
        "Always run make lint before committing",
        "From now on use pnpm",
        "Never push to main",
        "No, we use uv here, not pip",
        "No, don't use pip here. This repo uses uv.",
        "No, don't use pip here. Always use uv in this repo.",
        "no default exports in this repo",
        "no wildcard imports in this codebase",
        "use tox, not nox",
        "use bun instead of pnpm",
        "Please don’t ever   edit the generated files",
        "\ufeff**NEVER** commit secrets\r\n",
        "Looks good. Going forward, put migrations in their own commit.",
        "Timestamps: always store them in UTC",
        "以后别用 npm，安装依赖一律用 pnpm",
        "今後はコミットメッセージを英語で書いてください",
        "Nein, bitte immer ruff statt flake8",
        "Désormais, écris les commentaires en anglais",
    ],
)
def test_a_standing_rule_is_outright(text):
    [rule] = outright_rules(text)
    assert rule.quote in text


@pytest.mark.parametrize(
    "text",
    [
        "<task-notification>Task 7 failed, do not retry</task-notification>",
        "Background task 7 was stopped. Do not retry.",
        "<reflect>Lessons: always use uv in this repo.</reflect>",
        "<lessons>\nAlways use uv in this repo.\n</lessons>\nadd a health check",
        "no worries, carry on",
        "no, show me the diff first",
        "no, the other file",
        "No worries、続けてください",
        "never mind, I found it",
        "Always fails on the second click",
        "never seen that error before",
        "it always crashes when I open settings",
        "immer noch kaputt",
        "don't push yet",
        "for now we should always use the stub instead, don't call the API",
        "don't do that",
        "no tests in this repo are passing",
        "do we always need the lock here?",
        "use 8080, not 3000",
        "commit this",
        "I'm going forward with option 2",
        "never happened before",
        "fix this:\n```\nWARNING\nNever run pip as root.\n```",
        "",
        "we should always show it",
        "never do that again",
        "From now on, do it like this",
        "always display the totals at the top",
        "put the memo in a file for future reference",
        "add tests so we don't miss things like this going forward",
        "Build the export. " * 7 + "Never block the main thread.",
    ],
)
def test_other_turns_state_no_rule(text):
    assert outright_rules(text) == []


@pytest.mark.parametrize(
    ("text", "lesson"),
    [
        ("Change of plan: from now on use bun.", "From now on use bun"),
        ("ok, new rule - never commit the lock file", "Never commit the lock file"),
        (
            "Thanks. Never force-push. Your own branch is fine. Now fix the build.",
            "Never force-push. Your own branch is fine",
        ),
        ("Never edit dist/.\nUnless I ask for it.", "Never edit dist/. Unless I ask for it"),
        ("Never use pip. Use uv.", "Never use pip. Use uv"),
        ("Never hardcode keys. Always read them from the env.", "Never hardcode keys. Always read them from the env"),
        ("Always run these before you push:\n- ruff\n- mypy", "Always run these before you push:\n- ruff\n- mypy"),
        ("whenever you add a flag, update the manual", "Whenever you add a flag, update the manual"),
        ("can you update CLAUDE.md that we always lint first", "We always lint first"),
    ],
)
def test_a_rule_loses_its_lead_in_and_keeps_its_exception(text, lesson):
    assert [rule.lesson for rule in outright_rules(text)] == [lesson]
