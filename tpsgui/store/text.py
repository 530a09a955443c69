"""Text as it is stored, and as search compares it."""

import unicodedata

from tpsgui.text.phrases import without_overrides


def one_line(text: str) -> str:
    """A title or location as it is stored. A command line can hold bytes that are not text."""
    return " ".join(without_overrides(text).encode(errors="replace").decode().split())


def folded(text: str) -> str:
    """As search compares it. SQLite's own folding stops at ASCII."""
    return unicodedata.normalize("NFKC", text).casefold()
