from reflect.text.chunks import sections


def test_a_heading_loses_its_closing_hashes_but_not_those_of_a_name():
    found = sections("# Using C#\n\n## Builds ##\n\n```\n# a comment\n```")
    assert [section.headings for section in found] == [("Using C#",), ("Using C#", "Builds")]
