import re

from reflect.hosts.transcripts.formats import formats
from tests.support.manual import commands, text_of
from tests.support.product import run, write


def test_the_plain_example_is_learned_from(no_vectors, kb, home):
    [example] = re.findall(r"(?ms)^```json\n(.*?)^```", text_of("transcripts"))
    [learn] = commands("transcripts")
    write(home / learn[-1], example)
    run(*learn)
    [episode] = kb.notes("episode")
    assert "No, this repo uses uv." in episode.text


def test_the_table_lists_every_format():
    table = text_of("transcripts").partition("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `(.+?)`", table)) == {known.name for known in formats()}
