from tests.support.manual import commands
from tests.support.product import run, run_json


def test_the_commands_run(no_vectors, kb):
    assert all(run(*command).output for command in commands("settings"))
    assert (run_json("config", "get", "recall.budget"), run_json("config", "get", "half_life.event")) == (2000, 60)
