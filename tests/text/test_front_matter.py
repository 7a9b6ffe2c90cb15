import pytest

from reflect.text.front_matter import read_front_matter


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("title: no\nversion: 1.10\ntags: [a, b]", {"title": "no", "version": "1.10", "tags": ["a", "b"]}),
        ("metadata:\n  type: feedback", {"metadata": {"type": "feedback"}}),
        ("description: a: b\nglobs: *.py", {"description": "a: b", "globs": "*.py"}),
        ("a: &a [x]\nname: [*a, *a, y]", {"a": ["x"], "name": ["y"]}),
        ("a: " + "[" * 1000 + "]" * 1000, {"a": "[" * 1000 + "]" * 1000}),
    ],
    ids=range(5),
)
def test_fields_are_text_and_the_body_keeps_its_line_numbers(header, fields):
    text = f"\n---\n{header}\n---\n\nUse uv.\n\n---\n"
    read = read_front_matter(text)
    assert read.fields == fields
    assert read.body.strip() == "Use uv.\n\n---"
    assert read.body.split("\n").index("Use uv.") == text.split("\n").index("Use uv.")


@pytest.mark.parametrize("text", ["Use uv.", "---\nUse uv.\n---\nMore", "---\n- Use uv\n---\n", "---\nname: open\n"])
def test_text_without_a_header_is_kept_whole(text):
    assert read_front_matter(text) == ({}, text)
