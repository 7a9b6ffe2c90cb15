"""A text file line by line, in any Unicode encoding, with the byte offset at which to go on."""

import hashlib
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from reflect.text.decoding import decode_any, stream_encoding

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGED_ARCHIVE = (zstd.ZstdError, EOFError)
LONGEST_LINE = 96 * 2**20
_SAMPLE = 4096


class Line(NamedTuple):
    number: int
    data: bytes | None
    """UTF-8, with its line ending. None for a line that is too long to hold."""
    end: int
    terminated: bool


def open_transcript(path: Path) -> BinaryIO:
    """Its bytes, unpacked if it is a `.zst` file. Reading those may raise one of `DAMAGED_ARCHIVE`."""
    if path.suffix.lower() == ".zst":
        return cast("BinaryIO", zstd.open(path))
    return path.open("rb", buffering=2**18)


class TextFile:
    """An open file whose encoding and line ending are told from its `head`, the first few kilobytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        head = file.read(_SAMPLE)
        self._encoding = stream_encoding(head)
        self.head = head[len(self._encoding.mark) :].decode(self._encoding.codec, "replace")
        self._ending = "\r" if "\n" not in self.head and re.search(r"\r[^\r\ufffd]", self.head) else "\n"

    def fingerprint(self, offset: int) -> str:
        """Of the first and the last bytes before `offset`."""
        self._file.seek(0)
        first = self._file.read(min(offset, _SAMPLE))
        self._file.seek(max(0, offset - _SAMPLE))
        return hashlib.sha256(first + self._file.read(min(offset, _SAMPLE))).hexdigest()[:16]

    def lines(self, offset: int = 0, number: int = 1) -> Iterator[Line]:
        """From `offset`, which is on line `number`."""
        offset = max(offset, len(self._encoding.mark))
        self._file.seek(offset)
        too_long = False
        for data, size in self._pieces():
            offset += size
            terminated = data[-1] == ord(self._ending)
            too_long = too_long or (not terminated and len(data) >= LONGEST_LINE)
            if terminated or not too_long:
                yield Line(number, None if too_long else data, offset, terminated)
                if not terminated:  # Whatever the host writes next belongs to this line, so leave it for later.
                    return
                number, too_long = number + 1, False

    def text_lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number, and its text without the ending."""
        for line in self.lines():
            yield line.number, decode_any(line.data or b"")[0].rstrip("\r\n")

    def text(self, limit: int) -> str | None:
        """The whole file, or None if it has more than `limit` bytes."""
        if self._file.seek(0, io.SEEK_END) > limit:
            return None
        self._file.seek(0)
        return decode_any(self._file.read())[0].replace(self._ending, "\n")

    def _pieces(self) -> Iterator[tuple[bytes, int]]:
        """Lines as UTF-8, each with its size on disk."""
        codec = self._encoding.codec
        if codec == "utf-8" and self._ending == "\n":
            while data := self._file.readline(LONGEST_LINE):
                yield data, len(data)
            return
        # Latin-1 passes UTF-8 bytes through unchanged.
        stored, wanted = ("latin-1", "latin-1") if codec == "utf-8" else (codec, "utf-8")
        with (
            open_transcript(Path(self._file.name)) as raw,
            io.TextIOWrapper(raw, stored, "replace", self._ending) as reader,
        ):
            raw.seek(self._file.tell())
            while text := reader.readline(LONGEST_LINE):
                # A last character that is only half written is not there yet.
                if text := text.removesuffix("\ufffd"):
                    yield text.encode(wanted), len(text.encode(stored))
