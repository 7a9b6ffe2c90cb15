import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reflect.guard.shell.script import read_script


def words(script):
    return [command.words for command in read_script(script).commands]


def test_words_arrive_as_the_program_would_get_them():
    assert words("""N=b; A=1 p\\rog "a $N \\"c\\""'d' $'e\\n' f\\ g $UNKNOWN""") == [
        ("prog", 'a b "c"d', "e\n", "f g", "$UNKNOWN")
    ]


def test_each_layer_is_a_command():
    assert words("sudo python -m pip list") == [
        ("sudo", "python", "-m", "pip", "list"),
        ("python", "-m", "pip", "list"),
        ("pip", "list"),
    ]


def test_a_script_saved_on_windows_reads_like_a_clean_one():
    script = "cat > a <<EOF\nx\nEOF\nmake \\\n all\n"
    assert read_script("\ufeff" + script.replace("\n", "\r\n")) == read_script(script)


@pytest.mark.parametrize(
    ("script", "writes"),
    [
        ("echo a && echo b > f 2> e", [("/r/f", "b\n"), ("/r/e", "")]),
        ("make > /dev/null 2>&1 < in", []),
        ("> f", [("/r/f", "")]),
        ("{ echo a; echo b; } >> f", [("/r/f", "a\nb\n")]),
        ("printf '%s\\n' a b | sudo tee -a f g", [("/r/f", "a\nb\n"), ("/r/g", "a\nb\n")]),
        ("cd a && cat <<EOF > f\nx\nEOF", [("/r/a/f", "x\n")]),
        ("cat <<EOF | tee f\nx\nEOF", [("/r/f", "x\n")]),
        ("(cd a; touch f); touch g", [("/r/a/f", ""), ("/r/g", "")]),
        ("pushd a; popd; cd b; cd -; touch f", [("/r/f", "")]),
        ('F=a/b; rm "$F"', [("/r/a/b", "")]),
        ("sed -i '' -e 's/a/b/' f", [("/r/f", "b\n")]),
        ("perl -pi.bak -e 's/a/b/' f", [("/r/f", "b\n")]),
        ("cp a b c", [("/r/c/a", ""), ("/r/c/b", "")]),
        ("mv -t d a", [("/r/a", ""), ("/r/d/a", "")]),
        ("dd if=a of=b; curl -so c localhost", [("/r/b", ""), ("/r/c", "")]),
        ("[[ a > b ]] && echo $((1 > 2))", []),
    ],
)
def test_writes(script, writes):
    assert [(write.path, write.added) for write in read_script(script, "/r").writes] == writes


@pytest.mark.parametrize(
    "script", ["echo 'a", "if a; then", "a\0b", "(" * 3000 + "a" + ")" * 3000, "a " * 600_000], ids=range(5)
)
def test_what_cannot_be_read_gives_no_commands(script):
    assert read_script(script) == ([], [], False)


def test_a_long_chain_is_read_to_its_end():
    assert words("a && " * 3000 + "b")[-1] == ("b",)


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
@given(st.text(st.characters(exclude_characters="'\0\r", exclude_categories=["Cs"])))
def test_quoted_text_is_never_a_command(text):
    assert words(f"echo '{text}'") == [("echo", text)]
