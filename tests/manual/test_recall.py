from tests.support.manual import ROOT, commands
from tests.support.product import run


def test_the_commands_do_what_the_page_says(no_vectors):
    run("learn", ROOT / "examples/transcripts")
    dependency, changed, then, timeline, asked, trace, last, stop, index = (
        run(*each).output for each in commands("recall")
    )
    assert "This repo uses uv" in dependency
    assert "plan: timeline" in changed and "Add a client for the carrier" not in changed
    assert "Never put emoji" in then and "72 characters" not in then
    days = [line.split()[0] for line in timeline.splitlines()[1:] if "↳" not in line]
    assert days == sorted(days) and len(set(days)) > 1
    assert "seven attempts fit" in asked
    assert "how many attempts does the carrier allow?" in trace
    assert "72 characters" in last and "Ended: " in last
    assert stop == "No watcher is running.\n"
    assert "notes indexed" in index and " 0 files read" not in index
