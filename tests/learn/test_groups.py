from reflect.learn.likeness.groups import Sentence, like_sentences


def said(*texts):
    return [Sentence(text, f"t{number}", f"s{number}") for number, text in enumerate(texts)]


def test_like_sentences_of_three_sessions_are_a_group_and_the_largest_comes_first():
    groups = like_sentences(
        said(
            "Cut a release",
            "Run the linter before you commit",
            "The cart page is slow",
            "please cut a new release",
            "run the linter before committing",
            "cut the release!",
            "Did you run the linter before the commit?",
            "Always run the linter before committing",
        )
    )
    assert [[each.turn for each in group.sentences] for group in groups] == [
        ["t1", "t4", "t6", "t7"],
        ["t0", "t3", "t5"],
    ]
    assert "linter" in groups[0].typical.text


def test_one_session_that_repeats_itself_is_no_group():
    assert like_sentences([Sentence("cut a release", f"t{number}", f"s{number % 2}") for number in range(9)]) == []


def test_a_go_ahead_of_one_word_is_no_group():
    assert like_sentences(said("yes", "Yes!", "yes please", "continue", "continue", "continue")) == []
