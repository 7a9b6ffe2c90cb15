"""A history that its host has compressed or changed is read or reported, and never counted as empty."""

import json

import pytest

from reflect.errors import InvalidInput
from reflect.hosts.transcripts import find_transcripts, lines, read_transcript, reading, walk_transcripts
from reflect.hosts.transcripts.lines import zstd
from tests.hosts.test_transcripts import sample


def test_a_compressed_rollout_is_found_and_reads_like_the_plain_one(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    plain, packed = sample("codex/transcript.interactive.jsonl", tmp_path), tmp_path / "sessions/2026/r.jsonl.zst"
    packed.parent.mkdir(parents=True)
    packed.write_bytes(zstd.compress(plain.read_bytes()))
    assert packed in find_transcripts(None)
    assert packed in walk_transcripts(tmp_path)
    assert read_transcript(packed) == read_transcript(plain)


@pytest.mark.parametrize("damage", [slice(None, -20), slice(4, None)])
def test_a_damaged_archive_is_reported(damage, tmp_path):
    path = tmp_path / "r.jsonl.zst"
    path.write_bytes(zstd.compress(sample("codex/transcript.interactive.jsonl", tmp_path).read_bytes())[damage])
    with pytest.raises(InvalidInput, match="cannot be unpacked"):
        read_transcript(path)


def problems(path, *entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return [(problem.severity, problem.message) for problem in read_transcript(path).problems]


@pytest.mark.parametrize(
    "entries",
    [
        [{"type": "user", "sessionId": "q", "message": {"role": "user", "parts": [{"text": "Use uv."}]}}],
        [
            {"type": "event_msg", "payload": {"type": "prompt_v9", "message": "Use uv."}},
            {"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": "Done."}},
        ],
        [{"sessionId": "s", "projectHash": "0", "messages": [{"type": "user", "body": "Use uv."}]}],
    ],
)
def test_messages_that_give_no_prompt_are_reported(entries, tmp_path):
    [(severity, message)] = problems(tmp_path / "s.jsonl", *entries)
    assert severity == "warning"
    assert "no prompt could be read" in message


@pytest.mark.parametrize(
    "entry",
    [
        {"type": "file-history-snapshot"},
        {"type": "user", "message": {"role": "user", "content": "<command-name>/exit</command-name>"}},
        {"type": "user", "isMeta": True, "message": {"role": "user", "content": "Expanded."}},
        {"type": "user", "isSidechain": True, "message": {"role": "user", "content": "Search."}},
    ],
)
def test_a_session_in_which_the_person_said_nothing_is_not(entry, tmp_path):
    assert problems(tmp_path / "s.jsonl", entry) == []


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_document_on_one_long_line_is_read_or_called_too_large(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 1000)
    path = tmp_path / "s.json"
    path.write_text(json.dumps([{"role": "user", "content": "Use uv."}] * 100) + ending)
    assert len(read_transcript(path).sessions[0][1]) == 100
    monkeypatch.setattr(reading, "LARGEST_DOCUMENT", 2000)
    with pytest.raises(InvalidInput, match="too large"):
        read_transcript(path)
