import codecs
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect.errors import InvalidInput
from reflect.text.decoding import decode, decode_any, searchable_text, text_of

TEXT = "Café “crème” costs 3 €\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_and_is_written_back_as_it_was_saved(codec, ending):
    saved = TEXT.replace("\n", ending).encode(codec)
    text, encoding = decode(saved)
    assert text_of(saved) == TEXT
    assert encoding.encode(text) == saved


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_an_empty_file_with_a_byte_order_mark_is_empty(codec, capfd):
    text, encoding = decode("".encode(codec))
    assert (text, encoding.encode("é"), capfd.readouterr().err) == ("", "é".encode(codec), "")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "NUL bytes"),
        (TEXT.encode("utf-16-le"), "without a byte order mark"),
        (TEXT.encode("utf-16") + b"x", "byte order mark names"),
        (codecs.BOM_UTF8 + TEXT.encode("cp1252"), "byte order mark names"),
        ("設定、確認。".encode("shift-jis"), "save it as UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(saved, cause):
    with pytest.raises(InvalidInput, match=cause):
        decode(saved)


@given(st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE]), st.binary())
def test_any_bytes_come_back_as_they_were(mark, data):
    text, encoding = decode_any(mark + data)
    assert encoding.encode(text) == mark + data


def test_a_damaged_file_can_still_be_searched():
    assert "token=abc\n" in searchable_text("token=abc\r\n".encode("utf-16") + b"\x81")


@pytest.mark.parametrize(("codec", "needs_decoder"), [("utf-8", False), ("utf-8-sig", False), ("utf-16", True)])
def test_a_hook_reads_utf_8_settings_without_the_decoder(kb, codec, needs_decoder):
    (kb.root / "reflect.toml").write_text("# Café\nformat = 1\n", codec)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": str(kb.root)}
    command = [sys.executable, "-X", "importtime", "-m", "reflect", "hook", "claude-code"]
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, check=True)
    assert ("bs4" in done.stderr.split(), done.stdout) == (needs_decoder, "")
    assert "markdown_it" not in done.stderr.split()
