"""Text as a person means it, whatever its case, accents, quotes or Unicode form."""

import unicodedata

from twin.text.patterns import lazy_pattern

# Scripts written without spaces, or with particles joined on: each letter counts as a word.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Python's \w leaves out the vowel signs of Indic scripts.
LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
WORD = lazy_pattern(rf"{LETTER}+|[{UNSPACED}]")

_SPACES = lazy_pattern(r"[^\S\n]{2,}|[^\S\n ]")
_ASCII_WORD = lazy_pattern("[a-z0-9]+")
_UNSEEN = lazy_pattern("[\u0300-\u036f\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_PLAIN = str.maketrans("‘’ʼ´“”„«»「」『』‐‑。、ıøłđ", '\'\'\'\'"""""""""--;,iold')


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    spelled_out = unicodedata.normalize("NFKD", text.replace("…", " ").translate(_PLAIN)).casefold()
    return unicodedata.normalize("NFC", _UNSEEN.sub("", spelled_out)).translate(_PLAIN)


def tidy(prompt: str) -> str:
    """Folded, with plain spaces and line ends, and with paths as Linux spells them."""
    return _SPACES.sub(" ", fold(prompt).replace("\r\n", "\n").replace("\\ ", " ")).replace("\\", "/")


def words_of(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else WORD).findall(fold(text))


def name_key(name: str) -> str:
    """Equal for `Café_Menu` and "cafe menu", but not for `.env` and `env`."""
    return ("." if name.startswith(".") else "") + " ".join(words_of(name)) or name
