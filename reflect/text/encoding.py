"""Text as people's editors really save it, and the way back to the same bytes."""

import codecs
from typing import NamedTuple

from reflect.errors import InvalidInput

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Encoding(NamedTuple):
    """How a file was saved: its codec and its byte order mark."""

    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError:  # New text that an old code page cannot hold: the file moves to UTF-8.
            return text.encode("utf-8", "replace")


def sniff(head: bytes) -> Encoding:
    """The Unicode encoding that a file's first bytes point to."""
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return Encoding(codec, mark)
    even, odd = head[:200:2].count(0), head[1:200:2].count(0)
    if max(even, odd) > len(head[:200]) / 4 > min(even, odd) * 4:
        return Encoding("utf-16-be" if even > odd else "utf-16-le")
    return Encoding()


def decode(data: bytes) -> tuple[str, Encoding]:
    """The text of a file, line endings untouched, and how to write it back."""
    encoding = sniff(data)
    data = data[len(encoding.mark) :]
    try:
        text = data.decode(encoding.codec)
    except UnicodeDecodeError as error:
        if encoding.codec != "utf-8":
            raise InvalidInput(f"the file is not valid {encoding.codec.upper()} (byte {error.start})") from error
        # One stray byte in a UTF-8 file must not turn every other accent in it into two wrong letters.
        text = data.decode("utf-8", "reflect-cp1252")
        if data.decode("utf-8", "ignore").isascii():
            encoding = Encoding("cp1252")
    if "\0" in text:
        raise InvalidInput("the file is not text: it holds NUL bytes")
    return text, encoding


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("reflect-cp1252", _as_cp1252)
