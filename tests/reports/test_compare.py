"""The verdict's rule, and the reports."""

import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from reflect.reports.eval.compare import Check, Comparison
from reflect.reports.eval.compare_report import html, markdown
from reflect.reports.eval.scores import Answered

HIT = Answered("When was it?", "time", ("a",), ("a",), 1499, 500)
MISS = replace(HIT, results=("b", None))
WON = Comparison(10, [MISS] * 4 + [HIT], [HIT] * 5, 500, Check("passes the correction test", True, ""))


def test_four_wins_in_five_within_the_limits_is_a_move_whatever_the_other_questions_say():
    wider = replace(WON, ours=[*WON.ours, replace(HIT, kind="other")], theirs=[*WON.theirs, MISS])
    assert (WON.verdict, wider.move) == ("Move retrieval to Hindsight.", True)
    assert wider.to_json()["hindsight"]["traceable"] == 0.8571


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        ({"ours": [MISS] * 3 + [HIT] * 2}, 0),
        ({"ours": [replace(MISS, kind="other")] * 5}, 0),
        ({"theirs": [replace(HIT, tokens=1500)] * 5}, 1),
        ({"p95_limit_ms": 499}, 2),
        ({"correction": Check("passes the correction test", False, "")}, 3),
    ],
)
def test_any_one_condition_keeps_retrieval_here(change, failing):
    comparison = replace(WON, **change)
    assert [check.passed for check in comparison.checks] == [place != failing for place in range(4)]
    assert "**Keep retrieval in reflect.**" in markdown(comparison)


def test_a_question_stays_text_in_both_reports():
    text = "<script>x</script> | *a* `b` [c](d) ![e](f) &amp; \\|\n# g"
    comparison = replace(WON, ours=[replace(HIT, text=text)], theirs=[HIT])
    cell = "<td>&lt;script&gt;x&lt;/script&gt; | *a* `b` [c](d) ![e](f) &amp;amp; \\| # g</td>"
    for page in (html(comparison), MarkdownIt().enable("table").render(markdown(comparison))):
        assert cell in page and not re.search("<(script|img|a|em|code)[ >]", page)
