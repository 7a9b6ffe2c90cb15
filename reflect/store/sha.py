"""SHA-256 for short texts. `hashlib` would load OpenSSL, which takes a twentieth of a hook's time."""

import sys

if sys.version_info >= (3, 12):
    from _sha2 import sha256  # type: ignore[import-not-found,unused-ignore]
else:
    from _sha256 import sha256  # type: ignore[import-not-found,unused-ignore]


def hex_digest(data: bytes) -> str:
    return str(sha256(data).hexdigest())


def text_hash(text: str) -> str:
    """The SHA-256 of its UTF-8, in hex. Local state stores it, so it never changes."""
    return hex_digest(text.encode("utf-8", "replace"))
