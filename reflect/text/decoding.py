"""Text for looking through, from a file that may be damaged or no text at all."""

from reflect.errors import InvalidInput
from reflect.text.encoding import decode, sniff


def leniently_decoded(data: bytes) -> str:
    """As `decode` reads it, but bytes that it would refuse only spoil the characters that they stand for."""
    try:
        return decode(data)[0]
    except InvalidInput:
        encoding = sniff(data)
        return data.removeprefix(encoding.mark).decode(encoding.codec, "replace")
