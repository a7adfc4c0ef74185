"""Text from a host's files and file names, made fit for a result."""

from ._redact import redact


def printable(text: str) -> str:
    """Replace the bytes that were not UTF-8, and mask secrets."""
    return redact(text.encode(errors="surrogateescape").decode(errors="replace"))
