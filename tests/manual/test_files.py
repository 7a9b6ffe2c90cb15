from tests.support.manual import commands
from tests.support.product import run, run_json, write


def test_the_commands_of_the_page(no_vectors, home):
    write(home / "notes/db.md", "Backups run at night\n")
    remembered, listed, logged, undone, adopted, checked = (run(*command) for command in commands("files"))
    assert "(commit " in remembered.stdout
    assert "Staging runs Postgres 16" in listed.stdout
    assert "+type: fact" in logged.stdout
    assert "Undid" in undone.stdout and run_json("list") == []
    assert "Made a knowledge base" in adopted.stdout and "No problems" in checked.stderr
    assert [note["id"] for note in run_json("list", "--kb", home / "notes")] == ["db"]
