import pytest

from reflect.model.skill import DO, DO_NOT, rule_in, rule_line, with_line, without_markers, without_rules


@pytest.mark.parametrize("pattern", ["p-uv-1a2b", "patterns/use uv", "patterns/a beef"])
def test_a_marker_names_its_pattern_whatever_the_id_holds(pattern):
    line = rule_line("Keep <!-- this --> comment.", pattern)
    assert rule_in(line) == (pattern, False)
    assert rule_in(line.replace("Keep", "Drop")) == (pattern, True)
    assert without_markers(line) == "- Keep <!-- this --> comment."
    assert without_rules(f"a\r\n{line}\r\nb\n", {pattern}) == "a\r\nb\n"


def test_a_rule_goes_at_the_end_of_its_section_and_never_into_code():
    body = "## Do\n\n- A\n\n```sh\n# comment\n```\n\n## Notes"
    assert with_line(body, DO, "- B") == "## Do\n\n- A\n\n```sh\n# comment\n```\n- B\n\n## Notes"
    assert with_line(body, DO_NOT, "- B") == f"{body}\n\n## Don't\n\n- B"
