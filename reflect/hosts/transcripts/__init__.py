"""Every host's transcripts, as the same sessions and turns."""

from reflect.hosts.transcripts.finding import find_transcripts, stamp, walk_transcripts
from reflect.hosts.transcripts.format import JUDGE_FOLDER_PREFIX
from reflect.hosts.transcripts.reading import read_transcript
from reflect.hosts.transcripts.results import Cursor, Reading, UnknownFormat

__all__ = [
    "JUDGE_FOLDER_PREFIX",
    "Cursor",
    "Reading",
    "UnknownFormat",
    "find_transcripts",
    "read_transcript",
    "stamp",
    "walk_transcripts",
]
