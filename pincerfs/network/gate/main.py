"""The life of a gate's process."""

import logging
import resource
import socket
from functools import partial

import trio

from pincerfs.host.xdg import state_folder
from pincerfs.network.gate.connections import Connections
from pincerfs.network.gate.loopback import Loopback, accept_all
from pincerfs.network.gate.permits import Permits
from pincerfs.network.gate.resolver import StubResolver
from pincerfs.network.link.gate_end import ListedHosts, MountDecider
from pincerfs.network.namespace.callers import program_at
from pincerfs.network.namespace.entrances import Entrances
from pincerfs.network.terms import NetworkTerms


def serve(entrances: Entrances, terms: NetworkTerms, parent: socket.socket) -> None:
    """Returns when `parent` or the mount hangs up. Whatever ends the gate also ends the network."""
    errors = logging.FileHandler(state_folder() / "errors.log", delay=True, errors="backslashreplace")
    logging.basicConfig(handlers=[errors], format="%(asctime)s %(process)d %(message)s", force=True)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    try:
        trio.run(_serve, entrances, terms, parent)
    except* ConnectionError:
        pass  # The mount or the sandbox has ended.
    except* Exception:
        logging.getLogger("pincerfs").exception("the network gate failed")


async def _serve(entrances: Entrances, terms: NetworkTerms, parent: socket.socket) -> None:
    async with trio.open_nursery() as nursery:
        if terms.mount:
            mount = MountDecider(terms.mount, partial(program_at, entrances.pid))
            permits = Permits(mount, nursery)
            nursery.start_soon(mount.listen, permits.withdraw)
        else:
            permits = Permits(ListedHosts(terms.hosts), nursery)
        names, loopback = StubResolver(terms.address_block), Loopback(entrances, permits, nursery)
        connections = Connections(terms, permits, names, loopback)
        nursery.start_soon(names.serve, entrances.resolver)
        nursery.start_soon(loopback.follow, connections.serve)
        for listener in entrances.listeners:
            nursery.start_soon(accept_all, listener, connections.serve, nursery)
        await trio.lowlevel.wait_readable(parent)
        nursery.cancel_scope.cancel()
