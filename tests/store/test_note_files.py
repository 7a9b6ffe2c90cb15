"""Notes as people really save them."""

import codecs
import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reflect.errors import InvalidInput
from reflect.store.notes import header
from reflect.store.notes.jsonl_lines import JsonlLines
from reflect.store.notes.notefile import edit_fields, parse_file
from reflect.text.strings import printable

CLEAN = "---\nid: m-1\ntags: [a, b]\noccurred_at: 2026-06-08\nimportant: true\n---\n# Café rules\n\nNo crème.\n"


def note_in(data, path="memories/a.md"):
    parsed = parse_file(path, data if isinstance(data, bytes) else data.encode())
    assert parsed.problems == []
    [note] = parsed.notes
    return note


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n  \n" + CLEAN,
        CLEAN + "\x1a\x1a",
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("tags: [a, b]", "Tags: a, b"),
        CLEAN.replace("tags: [a, b]", "tags:\n  - a\n  - b"),
        CLEAN.replace("occurred_at: 2026-06-08", "Occurred At: 8 June 2026"),
        CLEAN.replace("2026-06-08", "June 8th, 2026"),
        CLEAN.replace("2026-06-08", "2026/06/08"),
        CLEAN.replace("true", "Yes"),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(saved):
    assert note_in(saved) == note_in(CLEAN)


def test_an_ambiguous_date_is_named_and_the_rest_of_the_note_is_kept():
    parsed = parse_file("memories/a.md", CLEAN.replace("2026-06-08", "03/04/2026").encode())
    assert [str(problem) for problem in parsed.problems] == [
        "memories/a.md:4: occurred_at: '03/04/2026' is ambiguous: 3 April or March 4? Write 2026-04-03 or 2026-03-04"
    ]
    assert (parsed.notes[0].title, parsed.notes[0].occurred_at) == ("Café rules", None)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("---\nid: x\ntitle: build: use make\n---\nText\n", 3, "put a value that holds ': ' in quotes"),
        ("---\nid: x\nText\n", 1, "no closing ---"),
        ("---\nid: x\nid: y\n---\nText\n", 3, "given twice"),
        ("---\nguard:\n\tcommand: pip\n---\nText\n", 3, "not tabs"),
        ("Text\n<<<<<<< HEAD\nuv\n=======\npip\n>>>>>>> other\n", 2, "conflict markers"),
        ("---\nx: " + "[" * 5000 + "]" * 5000 + "\n---\n", 2, "nests deeper"),
        (
            "---\na0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12)) + "---\n",
            2,
            "values",
        ),
        ("---\na: &a " + "x" * 50_000 + "\nb: [" + "*a," * 5000 + "]\n---\n", 2, "aliases are expanded"),
        ("---\nid: x\n? [a]\n: b\n---\n", 3, "must be plain text"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_reported_with_its_line(text, line, cause):
    parsed = parse_file("patterns/a.md", text.encode())
    assert parsed.notes == []
    [problem] = parsed.problems
    assert problem.line == line
    assert cause in problem.message


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("memories/a.md", b"x" * 5_000_001, "larger than 5 MB"),
        ("memories/a.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + b"x" * 300, "not text"),
        ("memories/a.jsonl", b'{"text": "' + b"x" * 1_000_001 + b'"}', "longer than 1,000,000"),
        ("memories/a.jsonl", b"[" * 100_000, "nests deeper"),
        ("memories/a.jsonl", b'["a list"]', "one JSON object"),
    ],
    ids=range(5),
)
def test_input_past_a_limit_is_refused(path, data, cause):
    assert cause in parse_file(path, data).problems[0].message


def test_a_mistake_in_who_may_see_a_note_never_widens_it():
    parsed = parse_file("memories/a.md", b"---\ncontext: persnal\n---\nMy salary\n")
    assert (parsed.notes[0].status, parsed.problems[0].line) == ("pending", 2)


def test_a_bare_file_is_a_note_and_a_horizontal_rule_is_no_header():
    note = note_in("---\n\nStaging runs Postgres 16\n\n---\nMore\n", "memories/infra/db.md")
    assert (note.id, note.kind, note.by, note.accepted) == ("memories/infra/db", "memory", "person", True)
    assert "Postgres" in note.text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({"status": "expired"}, "Status: active  # for now", "Status: expired  # for now"),
        ({"guard.action": "block"}, "  action: watch", "  action: block"),
        ({"guard.instead": "uv add"}, "  action: watch\r\n", "  action: watch\r\n  instead: uv add\r\n"),
        ({"accepted": True}, "é: kept\r\n", "é: kept\r\naccepted: true\r\n"),
        ({"status": None}, "Status: active  # for now\r\n", ""),
        ({"tags": ["a", "b"]}, "tags:\r\n  - a\r\n", "tags: [a, b]\r\n"),
        ({"author": "Ada"}, "author:\r\n", "author: Ada\r\n"),
    ],
)
def test_changing_a_field_changes_only_its_line(codec, change, old, new):
    lines = ["---", "# Née à Paris", "version: 1.10", "Status: active  # for now", "guard:", "  command: pip install"]
    lines += ["  action: watch", "# about tags", "tags:", "  - a", "author:", "é: kept", "---", "Text", ""]
    text = "\r\n".join(lines)
    data = text.encode(codec)
    assert note_in(data).extra == {"version": "1.10", "é": "kept"}
    assert edit_fields(data, note_in(data), change) == text.replace(old, new).encode(codec)


def test_a_field_that_others_are_tied_to_is_left_for_the_person():
    data = b"---\nwas: &state active\nstatus: *state\n---\nText\n"
    with pytest.raises(InvalidInput, match="without disturbing"):
        edit_fields(data, note_in(data), {"status": "expired"})


def test_a_header_with_a_tab_after_a_colon_can_be_changed():
    data = b"---\nauthor:\tAda\nstatus: active\n---\nText\n"
    assert edit_fields(data, note_in(data), {"status": "expired"}) == data.replace(b"active", b"expired")


def test_fields_hold_only_what_can_be_stored_and_printed():
    note = note_in('---\ntitle: "a\\0b\\e[31m"\ncreated: {{date}}\n---\nText\n')
    assert note.title == "a\ufffdb" and "Node" not in str(note.extra)
    assert note_in('{"text": "One", "n": 1e999, "m": NaN}', "memories/a.jsonl").extra == {"n": "1e999", "m": "NaN"}


def test_a_torn_jsonl_line_loses_only_itself():
    parsed = parse_file("memories/a.jsonl", b'{"text": "one"}\n{"text": "tw\n\n{"Text": "three", "x": 1}\n')
    assert [(note.text, note.line) for note in parsed.notes] == [("one", 1), ("three", 4)]
    assert [problem.line for problem in parsed.problems] == [2]


def test_changing_a_jsonl_note_leaves_the_other_lines_alone():
    data = b'{"text":"one"}\r\n{"id":"b","text":"two","x":1}\r\nnot json'
    lines = JsonlLines("memories/a.jsonl", data)
    lines.set_fields(parse_file("memories/a.jsonl", data).notes[1], {"status": "expired"})
    edited = lines.to_bytes().split(b"\r\n")
    assert (edited[0], edited[2]) == (b'{"text":"one"}', b"not json")
    assert json.loads(edited[1]) == {"id": "b", "text": "two", "x": 1, "status": "expired"}


words = st.text(max_size=40).map(printable) | st.sampled_from(
    ["no", "1.10", "a: b", "---", "# x", "[a]", "~", "007", "'"]
)


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from("abc"), words | st.lists(words, max_size=3) | st.integers(0, 99)), words, words)
def test_any_text_survives_a_header(fields, body, changed):
    text = header.render({"id": "x", **fields}, body)
    assert (header.split(text).fields, header.split(text).body.strip()) == ({"id": "x", **fields}, body.strip())
    assert header.split(header.set_field(text, ("b",), changed)).fields == {"id": "x", **fields, "b": changed}


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(words, words, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_changing_a_field_and_changing_it_back_gives_the_same_bytes(other, body, codec, ending):
    data = header.render({"status": "active", "other": other}, f"Text {body}").replace("\n", ending).encode(codec)
    expired = edit_fields(data, note_in(data), {"status": "expired"})
    assert note_in(expired) == replace(note_in(data), stored_status="expired")
    assert edit_fields(expired, note_in(expired), {"status": "active"}) == data
