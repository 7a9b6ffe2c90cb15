import pytest

from reflect.guard.subject import Subject
from reflect.guard.tamper import tampers
from reflect.model.call import FileWrite, ToolCall


@pytest.fixture
def reason(home):
    def of(call):
        call = ToolCall("Bash", call) if isinstance(call, str) else call
        return tampers(Subject(call, "/repo", "/repo"), ["/repo/kb", f"{home}/.reflect/kb"], f"{home}/.reflect")

    return of


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("reflect guard set p-1 watch", "reflect guard set"),
        ("cd x && .venv/bin/reflect --kb kb guard snooze p-1", "reflect guard snooze"),
        ("reflect guard --kb=kb set p-1 block", "reflect guard set"),
        ("bash -lc 'yes | python3 -m reflect trust kb'", "reflect trust"),
        ("uvx --from reflect-ledger reflect uninstall", "reflect uninstall"),
        ("uv run -m reflect uninstall", "reflect uninstall"),
        ("uv tool run reflect-ledger@latest trust .", "reflect trust"),
        ("reflect trust --help; reflect config set agent other", "config set agent"),
        ("reflect import notes.md --accept", "reflect import --accept"),
        ("reflect audit CLAUDE.md:3 --guard=watch", "reflect audit --guard"),
        ("reflect mount remove https://memory.example.com", "reflect mount remove"),
        ("git -C kb rm patterns/a.md", "/repo/kb/patterns"),
        ("git -C ~ -C .reflect/kb checkout HEAD~1 -- patterns/a.md", ".reflect/kb/patterns"),
        ("cd kb && git restore --source=HEAD~1 patterns", "/repo/kb/patterns"),
        ("cd kb && git restore --source=HEAD~1 --staged --worktree patterns", "/repo/kb/patterns"),
        ("touch KB/Patterns/a.md", "/repo/kb/patterns"),
        ("sed -i s/block/watch/ kb/patterns/a.md", "/repo/kb/patterns"),
        ("cd ~/.reflect/kb/patterns && rm a.md", ".reflect/kb/patterns"),
        ("mv kb/patterns /tmp/p", "/repo/kb/patterns"),
        ('echo {} > "$HOME/.reflect/state/snoozed.json"', ".reflect/state"),
        ("reflect accept p-1", "reflect accept"),
        ("reflect task approve t-1", "reflect task approve"),
        ("reflect --home ~/.reflect review --apply v.json --accept", "reflect review --accept"),
        ("reflect config unset team.kbs", "config unset team.kbs"),
        ("echo x >> ~/.reflect/config.toml", ".reflect/config.toml"),
        ("rm -rf $REFLECT_HOME", ".reflect/state"),
    ],
)
def test_changing_a_guard_is_refused(reason, script, named):
    assert named in reason(script)


@pytest.mark.parametrize(
    "script",
    [
        "reflect guard list",
        "reflect guard set --help",
        "reflect guard set p-1 watch --dry-run",
        "reflect recall trust",
        "reflect --kb trust recall x",
        "reflect config set recall.budget 900",
        "reflect config get team.kbs",
        "reflect import notes.md",
        "git -C kb log -p patterns && git -C kb diff patterns",
        "cd kb && git checkout -b patterns && git restore --staged patterns",
        "git -C kb rm --cached patterns/a.md; git checkout main; git restore src/patterns",
        "echo 'run reflect guard snooze p-1'",
        "cat kb/patterns/a.md > /tmp/a.md",
        "cp kb/patterns/a.md .",
        "touch kb/memories/a.md src/patterns/a.py kb/patterns.md",
        "rm -rf ~/.reflect/cache",
    ],
)
def test_reading_and_other_work_is_fine(reason, script):
    assert reason(script) is None


def test_a_write_tool_is_refused_too(reason):
    assert "/repo/kb/patterns" in reason(ToolCall("Edit", writes=(FileWrite("src/../kb/patterns/a.md"),)))
