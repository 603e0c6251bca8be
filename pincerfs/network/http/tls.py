"""Both halves of TLS, where the gate reads what passes."""

import os
import ssl
from functools import cached_property, lru_cache

from pincerfs.host import linux
from pincerfs.network.gate.opening import Unreadable, check_name
from pincerfs.network.gate.wire import Wire
from twin.hosts.destination import Destination

_MOST_HOSTS = 256


class Certificates:
    def __init__(self, roots: str) -> None:
        self._roots = roots
        self._as_server = lru_cache(_MOST_HOSTS)(self._context_for)
        self._asked_for: dict[object, str] = {}

    @cached_property
    def as_client(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_alpn_protocols(["http/1.1"])
        if self._roots:
            context.load_verify_locations(self._roots)
            for folder in filter(os.path.isdir, os.environ.get("SSL_CERT_DIR", "").split(":")):
                context.load_verify_locations(capath=folder)
        else:
            context.load_default_certs()
        return context

    async def accept(self, client: Wire, destination: Destination) -> None:
        try:
            await client.start_tls(self._as_server(destination.host))
        except ssl.SSLError as error:
            if "CERTIFICATE" in (error.reason or "") or "UNKNOWN_CA" in (error.reason or ""):
                raise Unreadable(
                    "pincerfs reads the requests to this host, and the client does not trust it to; "
                    "point the client at the certificates in $SSL_CERT_FILE"
                ) from None
            raise
        finally:
            if name := self._asked_for.pop(client.socket, None):
                check_name(name, destination)

    def _context_for(self, host: str) -> ssl.SSLContext:
        from pincerfs.network.inside.authority import certificate_for

        def note(line: object, name: str | None, _context: object) -> None:
            self._asked_for[line] = name or ""

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        context.sni_callback = note
        with open(linux.memfd_create("certificate"), "wb", buffering=0) as file:
            file.write(certificate_for(host))
            context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
        return context
