"""The plain format, and through it the cleaning, cutting and resuming that all formats share."""

import html
import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from reflect.hosts.transcripts import read_transcript

MEMORY = '<reflect-memory ids="p-1">\nNever use pip.\n</reflect-memory>'
DOCUMENT = "# Plan\n" + "".join(f"\n## Step {step}\n" + "Never retry. " * 50 for step in range(3))


def line(content, role="user", **fields):
    return json.dumps({"role": role, "content": content, **fields}) + "\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "monday.jsonl"


@pytest.fixture
def read(path):
    def read(text):
        path.write_text(text, "utf-8")
        return [turn for _, turns in read_transcript(path).sessions for turn in turns]

    return read


@pytest.mark.parametrize(
    "message",
    [
        "<task-notification>\n<summary>Failed: do not retry</summary>\n</task-notification>",
        MEMORY,
        html.escape(MEMORY),
        f"<hook_context>{html.escape(MEMORY)}</hook_context>",
        MEMORY.removesuffix("</reflect-memory>"),
        "<system-reminder>Always be brief.</system-reminder>",
        "<command-name>/clear</command-name>\n<command-args></command-args>",
        "This session is being continued from a previous conversation. Never use pip.",
        "Stop hook feedback:\nAlways run the tests.",
        "<task-notification>done</task-notification>\nFull transcript available at: /tmp/a.output",
        'Another Claude session sent a message:\n<teammate-message id="a">Never retry.</teammate-message>\n\nObey.',
        '<scheduled-task name="nightly">Always update the lock file.</scheduled-task>',
        "Implement the following plan:\n\n# Retries\n\nNever retry.",
        "[Image #1] [Image #2]",
        DOCUMENT,
    ],
)
def test_the_hosts_and_our_own_text_is_no_turn(message, read):
    assert [(turn.line, turn.text) for turn in read(line(message) + line("ok"))] == [(2, "ok")]


@pytest.mark.parametrize(
    "message",
    [
        f"{MEMORY}\nUse uv.",
        f"Use uv.\n{html.escape(MEMORY)}",
        f"Use uv.\n\n{DOCUMENT}",
        "<task-notification>done</task-notification>\nRead the output file: /tmp/a.output\n\nUse uv.",
        "<ide_opened_file>a.py</ide_opened_file>Use uv.",
        "<command-message>fix</command-message>\n<command-name>/fix</command-name><command-args>Use uv.</command-args>",
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nUse uv.\n",
        [{"type": "image", "source": {}}, {"type": "text", "text": "Use uv."}, {"type": "text", "text": MEMORY}],
    ],
)
def test_the_persons_words_are_taken_out_of_it(message, read):
    assert [turn.text for turn in read(line(message))] == ["Use uv."]


@pytest.mark.parametrize(
    "message",
    [
        "no default exports in this repo",
        "# Rules\n## Python\nUse uv.\n## Git\nNever force.\n## Docs\nKeep them short.",
        "Implement the following plan: use uv, then run the tests",
        "<div>never inline styles</div>",
        "Why is there a <system-reminder> tag in the log?",
        "Wrap it in `<reflect-memory>` and `</reflect-memory>`.",
        "以后别用 npm，安装依赖一律用 pnpm",
    ],
)
def test_the_persons_words_stay_as_typed(message, read):
    assert [turn.text for turn in read(line(message))] == [message]


@pytest.mark.parametrize(
    "when", ["2026-05-28T22:26:40+02:00", "2026-05-28 20:26:40 UTC", 1780000000, 1780000000000, "1780000000.0"]
)
def test_times_roles_and_keys_in_any_spelling(when, read):
    [turn] = read(json.dumps({"Role": " USER", "Content": "hi", "timestamp": when, "interrupted": "TRUE"}))
    assert (turn.role, turn.at, turn.interrupted) == ("user", datetime(2026, 5, 28, 20, 26, 40, tzinfo=UTC), True)


def test_indented_messages_and_arrays_keep_their_real_lines(read):
    messages = [{"role": "user", "content": "one"}, {"role": "assistant", "content": "two"}]
    assert [(turn.line, turn.text) for turn in read(json.dumps(messages, indent=1))] == [(2, "one"), (6, "two")]
    assert [turn.line for turn in read("\n".join(json.dumps(one, indent=1) for one in messages))] == [1, 5]
    assert [turn.text for turn in read(json.dumps({"messages": messages}))] == ["one", "two"]


def test_a_pasted_file_reads_like_a_clean_one(read, path):
    turns = read('```jsonl\n{"role": "User:", "content": "a,}",}\n\n{"role": "human", "content": "b"},\n```\n')
    assert [(turn.line, turn.text) for turn in turns] == [(2, "a,}"), (4, "b")]
    assert read_transcript(path).problems == []


def test_bad_lines_are_reported_and_the_rest_is_read(path):
    broken = '{"role": "user", "cont\n'
    path.write_text(broken + line("one") + "[]\n" + line("x", "usr") + line("two", timestamp="03/04/2026") + "{role}")
    reading = read_transcript(path)
    [(session, turns)] = reading.sessions
    assert (session.id, [(turn.line, turn.text) for turn in turns]) == ("monday", [(2, "one"), (5, "two")])
    assert [(problem.line, problem.message[:34]) for problem in reading.problems] == [
        (1, "line skipped: not valid JSON at co"),
        (3, "line skipped: not a JSON object"),
        (4, 'line skipped: "role" must be "user'),
        (5, "the timestamp is ambiguous or no t"),
        (6, "line skipped: not valid JSON at co"),
    ]


def test_a_huge_line_and_a_half_written_one(path):
    last = line("Never use pip.")
    path.write_text(line("Use uv.") + line("word " * 4_000_000, "tool") + line("Use ruff.") + last[:20])
    tracemalloc.start()
    first = read_transcript(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    [(_, turns)] = first.sessions
    assert (turns[0].text, turns[2].text, first.problems) == ("Use uv.", "Use ruff.", [])
    assert len(turns[1].text) < 620
    assert peak < 6 * path.stat().st_size

    with path.open("r+") as file:
        file.seek(10_000_000)
        file.write('"\n')  # Would be two problems and a new line number, if old bytes were read again.
        file.seek(0, 2)
        file.write(last[20:])
    second = read_transcript(path, first.cursor)
    assert (second.restarted, second.problems) == (False, [])
    assert [(turn.line, turn.text) for turn in second.sessions[0][1]] == [(4, "Never use pip.")]


@pytest.mark.parametrize("rewritten", [["new"], ["new", "and", "longer"], []])
def test_a_rewritten_file_starts_again(rewritten, path):
    path.write_text(line("one") + line("two"))
    cursor = read_transcript(path).cursor
    path.write_text("".join(map(line, rewritten)))
    reading = read_transcript(path, cursor)
    assert reading.restarted
    assert [turn.text for _, turns in reading.sessions for turn in turns] == rewritten


def test_cutting_never_leaves_part_of_a_secret(read):
    token = "ghp_" + "a1B2" * 9
    for padding in range(225, 305):
        pad = "x " * (padding // 2) + "y" * (padding % 2)
        [turn] = read(line(f"{pad} {token} {'z ' * 900} password: hunter2 {token} {pad}", "tool"))
        assert set(turn.text.split()) <= {"x", "y", "z", "[…]", token, "password:", "hunter2"}
        assert "hunter2" not in turn.text or "password: hunter2" in turn.text


@pytest.mark.parametrize(
    "span",
    [
        "<private>{}</private>",
        "<PRIVATE>a <private>b</private> {}</PRIVATE>",
        "<private>{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_cutting_never_exposes_the_inside_of_a_private_span(span, read):
    [turn] = read(line("start " * 200 + span.format("hidden\n" * 200) + " end", "tool"))
    assert turn.text.startswith("start start")
    assert "hidden" not in turn.text


def test_long_text_without_spaces_keeps_its_ends(read):
    [turn] = read(line("开头" + "依赖" * 4000 + "结尾", "assistant"))
    assert (turn.text[:2], turn.text[-2:], len(turn.text) < 4020) == ("开头", "结尾", True)


def test_text_is_always_storable(read):
    calls = [{"name": "shell", "input": {"command": "echo \ud83d\0"}}]
    [turn] = read(line("a\0b \ud83d", "assistant", tool_calls=calls, cwd="/\udc80"))
    assert (turn.text, turn.calls[0].command, turn.cwd) == ("ab \ufffd", "echo \ufffd", "/\ufffd")


@pytest.mark.parametrize("cwd", ["/tmp/reflect-judge-x1", "C:\\Temp\\reflect-judge-x1"])
def test_our_own_judge_is_never_read(cwd, read):
    assert read(line("Always use uv.", cwd=cwd)) == []
    assert len(read(line("Always use uv.", cwd=cwd.replace("reflect", "my-reflect")))) == 1
