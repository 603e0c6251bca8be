"""A destination as the trusted votes see it: three tokens, for the host, the port and the act."""

from twin.hosts.destination import Destination
from twin.modes import Mode
from twin.sanitize.access import SanitizedRequest
from twin.sanitize.prf import Prf, TokenPath


def tokens_of(destination: Destination, prf: Prf) -> TokenPath:
    # No file's name holds a slash, so none of these equals the token of one.
    return tuple(prf.token(f"/{part}") for part in (destination.host, destination.port, destination.act))


def sanitized(destination: Destination, prf: Prf) -> SanitizedRequest:
    path = tokens_of(destination, prf)
    return SanitizedRequest(
        Mode.CONNECT,
        path,
        path,
        0,
        at_home=False,
        border=0,
        is_folder=False,
        creates=False,
        own=False,
        disposable=False,
    )
