"""One allowed connection: its destination, its permits and the way to its server."""

import ssl
from collections.abc import Callable

from pincerfs.network.gate.dial import Dialler, connect
from pincerfs.network.gate.opening import Stopped, Unreadable
from pincerfs.network.gate.permits import HeldPermits
from pincerfs.network.gate.proxy import Proxies, Proxy
from pincerfs.network.gate.wire import Wire
from pincerfs.network.http.tls import Certificates
from pincerfs.network.terms import NetworkTerms, Permit
from twin.hosts.destination import Destination


class WayOut:
    """What all connections share."""

    def __init__(self, terms: NetworkTerms, on_host: Callable[[int], str | None]) -> None:
        self.dialler = Dialler(on_host)
        self.proxies = Proxies(terms.proxies)
        self.certificates = Certificates(terms.roots)


class Visit:
    def __init__(self, way: WayOut, destination: Destination, permit: Permit, held: HeldPermits) -> None:
        self.destination, self.permit, self.held = destination, permit, held
        self.server: Wire | None = None
        self.forwarding: Proxy | None = None
        """The proxy to which `server` leads, where that takes plain requests itself."""
        self._way = way

    async def reach(self, scheme: str = "", *, tls: bool = False) -> Wire:
        """`scheme` is the client's protocol, where that is known. With `tls` the gate speaks that itself."""
        self.close()
        proxy = self._way.proxies.towards(self.destination, scheme)
        if proxy is None:
            self.server = await self._way.dialler.dial(self.destination, self.held)
        else:
            try:
                self.server = await connect([*await self._way.dialler.look_up(proxy.at.host)], proxy.at.port)
                if proxy.scheme == "https":
                    await self.server.start_tls(self._way.certificates.as_client, proxy.at.host)
                if scheme == "http" and proxy.speaks_http:
                    self.forwarding = proxy
                else:
                    await proxy.tunnel(self.server, self.destination)
            except OSError as error:
                raise Stopped(
                    f"cannot use the user's proxy: {error.strerror or error}", refused=False
                ) from None
        if tls:
            await self._secure(self.server)
        return self.server

    async def _secure(self, server: Wire) -> None:
        host = self.destination.host
        if server.secure:
            raise Stopped(f"cannot read requests for {host} through an https:// proxy", refused=False)
        try:
            await server.start_tls(self._way.certificates.as_client, host)
        except ssl.SSLCertVerificationError as error:
            advice = "the user can name its issuer in SSL_CERT_FILE"
            raise Unreadable(f"its certificate is not trusted ({error.verify_message}); {advice}") from None
        except OSError as error:
            raise Stopped(f"cannot speak TLS with {host}: {error.strerror}", refused=False) from None

    def close(self, *, reset: bool = False) -> None:
        if self.server:
            self.server.close(reset=reset)
        self.server = self.forwarding = None
