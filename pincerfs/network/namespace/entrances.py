"""The sockets through which a sandbox reaches its gate."""

import socket
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Network

from pincerfs.network.addresses import GATE_PORT, RESOLVER
from pincerfs.network.namespace import netlink
from pincerfs.network.namespace.listeners import listening
from pincerfs.network.namespace.redirect import redirect
from pincerfs.network.namespace.sockets import SandboxSockets
from pincerfs.network.terms import NetworkTerms
from twin.hosts.destination import EVERY_HOST, LOCALHOST

USUAL_PORTS = (22, 80, 443)
_MOST_HOST_PORTS = 500  # The rules must fit in one message.


class Entrances:
    def __init__(self, pid: int, terms: NetworkTerms) -> None:
        self.pid = pid
        self._leads_to_host = bool(terms.mount) or any(
            each.startswith((LOCALHOST, EVERY_HOST)) for each in terms.hosts
        )
        self._own_address = IPv4Network(terms.address_block)[1].packed
        self.sockets = sockets = SandboxSockets(pid, self._own_address)
        self.resolver = sockets.make(socket.AF_INET, socket.SOCK_DGRAM)
        self.resolver.bind((RESOLVER, 53))
        self.listeners = [sockets.listener("127.0.0.1", GATE_PORT)]
        self.host_ports: frozenset[int] = frozenset()
        self._rules: socket.socket | None = None
        self._families = [socket.AF_INET]
        try:
            self._rules = sockets.netlink(netlink.NETFILTER)
            redirect(self._rules, socket.AF_INET, self._own_address)
        except OSError:
            self._rules = None
            self.listeners += (sockets.listener("0.0.0.0", port) for port in {*USUAL_PORTS, *terms.ports})
        else:
            with suppress(OSError):  # IPv6 may be switched off.
                self.listeners.append(sockets.listener("::1", GATE_PORT))
                self._families.append(socket.AF_INET6)
        self._own_ports = {listener.getsockname()[1] for listener in self.listeners}
        self._on_host, self._inside = (
            netlink.open_netlink(netlink.SOCK_DIAG),
            sockets.netlink(netlink.SOCK_DIAG),
        )
        self.lead_to_host(self.listening_on_host())

    @property
    def redirects(self) -> bool:
        """False on a kernel without nftables, where only the ports that are listened on reach the gate."""
        return self._rules is not None

    def listening_on_host(self) -> dict[int, str]:
        return listening(self._on_host) if self._leads_to_host else {}

    def listening_inside(self) -> dict[int, str]:
        return {port: at for port, at in listening(self._inside).items() if port not in self._own_ports}

    def lead_to_host(self, ports: Collection[int]) -> None:
        """Connections to these loopback ports go to the gate. A server inside can still take them."""
        wanted = frozenset(sorted(set(ports) - self._own_ports)[:_MOST_HOST_PORTS])
        if wanted != self.host_ports and self._rules:
            for family in list(self._families):
                try:
                    redirect(self._rules, family, self._own_address, wanted)
                except OSError:
                    if family == socket.AF_INET:
                        raise
                    self._families.remove(family)
                    self._rules = self.sockets.netlink(netlink.NETFILTER)  # The old one holds unread errors.
        self.host_ports = wanted
