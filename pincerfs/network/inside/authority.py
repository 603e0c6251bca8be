"""The certificate authority that only sandboxes trust. It is kept, since making one would slow each start."""

import fcntl
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import state_folder
from twin.hosts.destination import literal

_NAME = "pincerfs sandbox gate"
_AUTHORITY_DAYS, _HOST_DAYS = 36_500, 365


def network_folder() -> Path:
    folder = state_folder() / "network"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@cache
def authority() -> bytes:
    """Its key and its certificate, as PEM."""
    file = network_folder() / "authority.pem"
    if not file.exists():
        with open(file.with_name("lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not file.exists():
                write_atomically(file, _issue(None))
    return file.read_bytes()


def certificate_for(host: str) -> bytes:
    """A key and its certificate, as PEM."""
    return _issue(host)


def _issue(host: str | None) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    def named(text: str) -> x509.Name:
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text[:64])])

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    signer: Any = serialization.load_pem_private_key(authority(), None) if host else key
    # Python 3.13 refuses a chain without the key usage and the two identifiers.
    draft = (
        x509.CertificateBuilder(
            named(_NAME), named(host or _NAME), key.public_key(), x509.random_serial_number()
        )
        .not_valid_before(now - timedelta(1 if host else _HOST_DAYS))
        .not_valid_after(now + timedelta(_HOST_DAYS if host else _AUTHORITY_DAYS))
        .add_extension(x509.BasicConstraints(not host, None if host else 0), critical=True)
        .add_extension(
            x509.KeyUsage(True, False, False, False, False, not host, not host, False, False), critical=True
        )
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    if host:
        name = x509.IPAddress(address) if (address := literal(host)) else x509.DNSName(host)
        # Every loopback address counts as localhost.
        names = [
            name,
            *(
                x509.IPAddress(each)
                for each in map(literal, ("127.0.0.1", "::1"))
                if each and host == "localhost"
            ),
        ]
        draft = draft.add_extension(x509.SubjectAlternativeName(names), critical=False)
        draft = draft.add_extension(
            x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False
        )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + draft.sign(signer, hashes.SHA256()).public_bytes(pem)
