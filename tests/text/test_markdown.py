import pytest

from reflect.text.markdown import blocks, fenced, mask_fences, sections, without_comments


def headings(markdown):
    return [section.headings for section in sections(markdown)]


def outline(found):
    return [(block.kind, block.line, block.last_line, block.words, outline(block.children)) for block in found]


def test_a_heading_loses_its_closing_hashes_but_not_those_of_a_name():
    assert headings("# Using C#\n\n## Builds ##\n\nText") == [("Using C#",), ("Using C#", "Builds")]


@pytest.mark.parametrize(
    "hidden",
    [
        "```\n# fetch\n```",
        "````md\n```sh\n# fetch\nmake\n```\n````",
        "~~~\n```\n# fetch\n~~~",
        "```\n```sh\n# fetch\n```",
        "- Run:\n  ```sh\n  # fetch\n  ```",
        "    # fetch",
        "> # fetch",
        "<!--\n# fetch\n-->",
        "```not a fence``` but a code span",
        "A paragraph that a rule ends.\n---",
        fenced("```\n# fetch\n`````"),
    ],
)
def test_only_a_heading_starts_a_section(hidden):
    found = list(sections(f"# Setup\n\n{hidden}\n\n# Next\n"))
    assert [(section.headings, section.text) for section in found] == [(("Setup",), hidden), (("Next",), "")]


@pytest.mark.parametrize("text", ["<rules>\n# Style\n</rules>", "<!-- never closed\n# Style", "Style\n====="])
def test_a_heading_is_found_where_people_put_it(text):
    assert headings(text)[-1] == ("Style",)


def test_an_item_has_its_lines_its_nested_items_and_its_headings():
    text = "# All\n\n## Git\n\nAlways:\n\n1. Rebase,\n   never merge\n  - even on main\n\n• Sign\n  ```\n  -S\n  ```\n"
    *_, git = sections(text)
    assert (git.headings, git.line) == (("All", "Git"), 3)
    assert outline(git.blocks) == [
        ("paragraph", 5, 5, "Always:", []),
        ("item", 7, 9, "Rebase,\nnever merge", [("item", 9, 9, "even on main", [])]),
        ("item", 11, 14, "Sign", [("code", 12, 14, "", [])]),
    ]


def test_comments_go_and_lines_keep_their_numbers():
    assert without_comments("<!-- a\nb --> Kept\n```\n<!-- code -->\n```") == "\nKept\n```\n<!-- code -->\n```"


def test_only_a_closed_fence_is_masked():
    assert mask_fences("a\r\n```\r\nb\r\n```\r\n````\nc\n```") == "a\r\n    \n  \n    \n````\nc\n```"


@pytest.mark.parametrize("text", ["- " * 5000 + "x", ">" * 5000, "".join(f"{'  ' * n}- x\n" for n in range(300))])
def test_deep_nesting_loses_no_line(text):
    assert [block.source for block in blocks(text)] == [text.rstrip("\n")]
