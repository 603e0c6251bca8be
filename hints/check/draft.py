"""A hint before it is checked."""

from typing import Literal, NamedTuple

DraftKind = Literal["statement", "span", "address", "typed"]
"""A statement speaks for the document. A span or an address is a piece that the question picked out."""


class Draft(NamedTuple):
    text: str
    kind: DraftKind = "statement"
    source: str = ""
    """The passage that it was cut from. Cutting must not make an injection look harmless."""
    names: tuple[str, ...] = ()
    """What else the agent has been told once it has this hint."""
    is_general: bool = False
    """Another statement of the document would answer the question as well."""
