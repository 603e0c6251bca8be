"""Showing untrusted text to a person."""


def escape_for_terminal(text: str) -> str:
    """Spell out whatever a terminal could act on or hide: controls, bidi marks, invalid bytes."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else _spelled(letter) for letter in text)


def _spelled(letter: str) -> str:
    if "\udc80" <= letter <= "\udcff":
        return f"\\x{ord(letter) - 0xDC00:02x}"
    return letter.encode("unicode_escape").decode()
