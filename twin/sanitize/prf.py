"""The keyed function that stands between names and the two trusted votes.

A token says only whether two texts are equal, so a file's name cannot argue its case. Tokens are
integers: neither the type checker nor the interpreter will take a string for one.
"""

from functools import lru_cache
from typing import NewType

from cryptography.hazmat.primitives import hashes, hmac

from twin.store.connection import Store
from twin.store.schema import migrations
from twin.text.words import name_key

Token = NewType("Token", int)
TokenPath = tuple[Token, ...]


def covers(folder: TokenPath, path: TokenPath) -> bool:
    return path[: len(folder)] == folder


class Prf:
    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.HMAC(key, hashes.SHA256())
        self.token = lru_cache(maxsize=1 << 14)(self._token)
        self._name_token = lru_cache(maxsize=1 << 14)(lambda name: self.token(name_key(name)))
        self._folder = lru_cache(maxsize=1 << 12)(lambda folder: (self.path(folder), self.names(folder)))

    @classmethod
    def of(cls, store: Store) -> "Prf":
        """Under this user's key."""
        store.migrate(migrations)
        return cls(store.sql.execute("SELECT key FROM prf").fetchone()[0])

    def _token(self, text: str) -> Token:
        keyed = self._keyed.copy()
        keyed.update(text.encode(errors="surrogatepass"))
        return Token(int.from_bytes(keyed.finalize()[:8], signed=True))

    def path(self, path: str) -> TokenPath:
        """One token a segment, so siblings share a prefix."""
        return tuple(map(self.token, filter(None, path.split("/"))))

    def names(self, path: str) -> TokenPath:
        """The same for each segment as a person would type it, whatever its case or accents."""
        return tuple(map(self._name_token, filter(None, path.split("/"))))

    def both(self, path: str) -> tuple[TokenPath, TokenPath]:
        """`path` and `names` of anything but the root, quickly where its folder was seen before."""
        folder, _, name = path.rpartition("/")
        tokens, names = self._folder(folder)
        return (*tokens, self.token(name)), (*names, self._name_token(name))
