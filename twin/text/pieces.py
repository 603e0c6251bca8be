"""Splits words into the pieces that a model knows."""

from collections.abc import Sequence

START, UNKNOWN = "[CLS]", "[UNK]"
_MOST_PIECES = 4
_LONGEST_PIECE = 20
_SHORTEST_TYPO = 4


class Pieces:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.ids = {piece: id for id, piece in enumerate(vocabulary)}

    def of(self, word: str) -> list[int]:
        """Longest first, as WordPiece does, after mending swapped letters. A rare word's start is enough."""
        found: list[int] = []
        if word not in self.ids and _SHORTEST_TYPO <= len(word) <= _LONGEST_PIECE:
            swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1))
            word = next((each for each in swaps if each in self.ids), word)
        while word and len(found) < _MOST_PIECES:
            mark = "##" if found else ""
            sizes = range(min(len(word), _LONGEST_PIECE), 0, -1)
            if not (size := next((size for size in sizes if mark + word[:size] in self.ids), 0)):
                break
            found.append(self.ids[mark + word[:size]])
            word = word[size:]
        return found or [self.ids[UNKNOWN]]

    def encode(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The pieces, and where each word starts among them."""
        ids, firsts = [self.ids[START]], []
        for word in words:
            firsts.append(len(ids))
            ids += self.of(word)
        return ids, firsts
