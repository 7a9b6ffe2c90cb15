"""Invented sessions in which one job is asked for again and again."""

from pathlib import Path

from tests.support.product import agent, shell, transcript

COMMIT_RULES = [
    "Always write commit messages in the imperative",
    "Never put emoji in commit messages",
    "Always keep commit messages under 72 characters",
]
ASKS = ["Cut a release", "please cut the next release", "Cut a release, patch only", "time to cut a release"]


def failed(command):
    return shell(command), {"role": "tool", "content": "Exit code 1", "is_error": True}


def release(number, *midway, ask=None, month=6, **options):
    """One session. `midway` stands between the tests and the tag."""
    version = f"1.{number}.0"
    messages = [
        ask or ASKS[number % len(ASKS)],
        shell("git status && cat CHANGELOG.md | head"),
        shell("make test 2>&1 | tail -5"),
        *midway,
        shell(f"git tag v{version} && git push origin v{version}"),
        agent(f"Tagged {version}. Shall I publish it?"),
        "yes",
        shell("cd web && npm publish"),
        agent("Done."),
    ]
    return transcript(
        Path.home() / f"chats/r{number}.jsonl", *messages, day=f"2026-{month:02}-{number + 1:02}", **options
    )
