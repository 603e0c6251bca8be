"""What a gate is told when it starts, and what it is answered about each destination."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pincerfs.network.addresses import ADDRESS_BLOCK
from twin.hosts.destination import Destination


class Permit(NamedTuple):
    """The verdict on a destination, as the gate needs it."""

    allowed: bool
    reason: str
    role: str = ""
    """What the host is to the user: a `twin.hosts.standing.Role`, or nothing."""
    fetch_only: bool = False
    """Each request must be read, since an upload there is a decision of its own."""
    unchecked: bool = False
    """Every host is open, so there is no point in comparing names."""
    lasts: bool = False
    """It holds for further connections, until it is withdrawn."""
    once: bool = False
    """The user answered for this once."""


@dataclass
class LentSecret:
    """A secret of which the sandbox holds only a stand-in."""

    name: str
    stand_in: str
    hosts: Sequence[Destination]
    real: str = ""
    in_clear: bool = False
    """It may also go over plain HTTP, because the user's own address for it says so."""
    fetch: Callable[[], str] | None = None
    """For a login that is lent only after a question about its first host: how to get it."""


@dataclass
class NetworkTerms:
    hosts: Sequence[str] = ()
    """All that is open, where there is no `mount` to decide."""
    mount: Path | None = None
    """The runtime folder of the mount that decides."""
    ports: set[int] = field(default_factory=set)
    """Those known to be needed, for a kernel that cannot redirect every port."""
    address_block: str = ADDRESS_BLOCK
    proxies: Mapping[str, str] = field(default_factory=dict)
    """The user's proxy variables, by their names in lower case."""
    roots: str = ""
    """A file with the certificates that the user trusts."""
    secrets: list[LentSecret] = field(default_factory=list)
    users_texts: Callable[[], Iterable[str]] = tuple
    """The variables and files that hold the user's own credentials, as they are now."""
    has_login: bool = False
    """The agent may refresh a login of the user's, whose new token is then theirs too."""
    web_filter: Callable[[], Any] | None = None
    """Makes the filter for all replies but those of the agent's service and of registries."""
