"""One spelling for accented letters. The tool hook imports this."""


def composed(text: str) -> str:
    """With one character for an accented letter, which macOS may write as two."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)
