"""Bytes to text and back, for files and input that people saved or typed. Other formats are decoded as they specify."""

import codecs
import re
from typing import NamedTuple

from reflect.errors import InvalidInput

# Latin-1 takes any byte, so the library never goes on to guess.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


class Encoding(NamedTuple):
    """How a file was saved: its codec and its byte order mark."""

    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError:  # New text that an old code page cannot hold: the file moves to UTF-8.
            return text.encode("utf-8", "replace")


def decode_any(data: bytes) -> tuple[str, Encoding]:
    """Any bytes as text that encodes back to the same bytes, even if they are damaged or no text at all."""
    if data.isascii():  # The library would give the same, and a hook has no time to import it.
        return data.decode(), Encoding()
    if data == codecs.BOM_UTF16_LE:  # PowerShell's empty file, in which the library sees two letters.
        return "", Encoding("utf-16-le", data)
    from bs4.dammit import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=_ENCODINGS)
    mark = data[: len(data) - len(read.markup)]
    return read.unicode_markup or "", Encoding(codecs.lookup(read.original_encoding or "utf-8").name, mark)


def decode(data: bytes) -> tuple[str, Encoding]:
    """A file's text, line endings untouched, and how to write it back. Raises `InvalidInput` with the cause."""
    text, encoding = decode_any(data)
    if encoding.mark and not encoding.codec.startswith("utf"):
        raise InvalidInput("the file is damaged: it is not in the encoding that its byte order mark names")
    if "\0" in text:
        raise InvalidInput("the file is not text, or is UTF-16 without a byte order mark: it holds NUL bytes")
    if encoding.codec == "iso8859-1":
        raise InvalidInput("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return text, encoding


def text_of(data: bytes) -> str:
    """A file's text, with `\\n` for every line ending. Raises `InvalidInput` with the cause."""
    return unix_lines(decode(data)[0])


def searchable_text(data: bytes) -> str:
    """As `text_of`, for looking through a file that may be damaged. It refuses nothing."""
    return unix_lines(decode_any(data)[0].replace("\0", ""))


def stream_encoding(head: bytes) -> Encoding:
    """What the byte order mark names, or UTF-8, for a file that is too large to decode whole."""
    from bs4.dammit import EncodingDetector

    rest, codec = EncodingDetector.strip_byte_order_mark(head)
    return Encoding(codec or "utf-8", head[: len(head) - len(rest)])


def unix_lines(text: str) -> str:
    """With `\\n` for every line ending, and without the Ctrl-Z that old Windows tools end a file with."""
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def restore_line_ends(original: str, edited: str) -> str:
    """`edited`, which has `\\n`, with the line endings of `original`, even where those are mixed."""
    if "\r" not in original:
        return edited
    endings = re.findall(r"([^\r\n]*)(\r\n|\r|\n)", original)
    usual = max(("\r\n", "\n", "\r"), key=[ending for _, ending in endings].count)
    known: dict[str, list[str]] = {}
    for line, ending in reversed(endings):
        known.setdefault(line, []).append(ending)
    *lines, last = edited.split("\n")
    return "".join(line + (known[line].pop() if known.get(line) else usual) for line in lines) + last
