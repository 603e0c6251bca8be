"""Making programs in the sandbox trust the gate, beside all that the user trusts."""

import hashlib
import os
import re
import shutil
import struct
import time
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pincerfs.host.atomic import write_atomically
from pincerfs.network.inside.authority import authority, network_folder
from pincerfs.sandbox.agent import OWN_FOLDER, AgentSandbox
from pincerfs.sandbox.environment import CERTIFICATES, matches
from pincerfs.sandbox.user import in_real_home

ROOTS, NODE_ROOTS = f"{OWN_FOLDER}/roots.pem", f"{OWN_FOLDER}/node-roots.pem"
SYSTEM_BUNDLES = (
    *("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"),
    *("/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"),
)
ALWAYS_SET = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
# A tool with a file of its own trusts only that: its settings, the key, and the variable that overrides it.
OWN_FILES = (
    ((".npmrc",), "cafile", "NPM_CONFIG_CAFILE"),
    ((".config/pip/pip.conf", ".pip/pip.conf", "/etc/pip.conf"), "cert", "PIP_CERT"),
    ((".gitconfig", ".config/git/config"), "sslcainfo", "GIT_SSL_CAINFO"),
    ((".cargo/config.toml",), "cainfo", "CARGO_HTTP_CAINFO"),
    ((".condarc",), "ssl_verify", "CONDA_SSL_VERIFY"),
)
_KEPT_SECONDS = 90 * 86_400
_JAVA_STORE = b"\xfe\xed\xfe\xed\0\0\0\2"
_certificates = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----").findall


def trust_gate(room: AgentSandbox) -> str:
    """Returns the file, on the host, with all that the sandbox trusts."""
    environment = room.environment
    named = dict(_tools_own_files()) | {
        name: value for name, value in environment.items() if matches(name, CERTIFICATES)
    }
    named = {name: path for name, path in named.items() if os.path.isfile(path)}
    system = [*dict.fromkeys(map(os.path.realpath, filter(os.path.isfile, SYSTEM_BUNDLES)))]
    roots = _kept([*system, *named.values()], _bundle)
    for place in (ROOTS, *filter(room.view.is_shown, system)):
        room.bind(roots, place)
    # Node adds these to its own, and reads them at every start.
    room.bind(_kept([named[name] for name in named.keys() & {"NODE_EXTRA_CA_CERTS"}], _bundle), NODE_ROOTS)
    environment |= dict.fromkeys((*ALWAYS_SET, *named), ROOTS) | {"NODE_EXTRA_CA_CERTS": NODE_ROOTS}
    for store in filter(room.view.is_shown, _java_stores(environment)):
        room.bind(_kept([store, roots], _java_store), store)
    return roots


def _tools_own_files() -> Iterator[tuple[str, str]]:
    for files, key, variable in OWN_FILES:
        for name in files:
            with suppress(OSError):
                text = Path(name if name.startswith("/") else in_real_home(name)).read_text(errors="replace")
                for path in re.findall(rf"""(?mi)^\s*{key}\s*[=:]\s*["']?([~/][^"'\r\n]*)""", text):
                    yield variable, os.path.expanduser(path.strip())


def _kept(sources: Sequence[str], make: Callable[[Sequence[str]], bytes]) -> str:
    """A file that is made from `sources`, and made again only when one of them changes."""
    stamps = [(path, os.stat(path).st_ctime_ns) for path in dict.fromkeys(sources)]
    name = hashlib.sha256(authority() + repr((make.__name__, stamps)).encode()).hexdigest()[:32]
    file = network_folder() / f"trust-{name}"
    if not file.exists():
        for old in network_folder().glob("trust-*"):
            with suppress(OSError):
                if old.stat().st_atime < time.time() - _KEPT_SECONDS:
                    old.unlink()
        write_atomically(file, make(sources), mode=0o644)
    return str(file)


def _bundle(sources: Sequence[str]) -> bytes:
    """Only certificates are copied: such a file may also hold a key."""
    texts = (*(Path(path).read_bytes() for path in sources if os.access(path, os.R_OK)), authority())
    return b"".join(
        each + b"\n" for each in dict.fromkeys(found for text in texts for found in _certificates(text))
    )


def _java_stores(environment: dict[str, str]) -> Iterable[str]:
    java = shutil.which("java", path=environment["PATH"])
    homes = filter(
        None, (environment.get("JAVA_HOME"), java and os.path.realpath(java).removesuffix("/bin/java"))
    )
    stores = (f"{home}/{place}/security/cacerts" for home in homes for place in ("lib", "jre/lib"))
    return dict.fromkeys(map(os.path.realpath, filter(os.path.isfile, stores)))


def _java_store(sources: Sequence[str]) -> bytes:
    """In the JKS format, which every Java reads. An original in that format keeps its entries."""
    original, roots = (Path(path).read_bytes() for path in sources)
    count, entries = 0, b""
    if original.startswith(_JAVA_STORE):
        count, entries, roots = int.from_bytes(original[8:12]), original[12:-20], authority()
    for certificate in _certificates(roots):
        alias, encoded, count = b"pincerfs-%d" % count, b64decode(certificate.split(b"-----")[2]), count + 1
        entries += (
            struct.pack(f">IH{len(alias)}sQH5sI", 2, len(alias), alias, 0, 5, b"X.509", len(encoded))
            + encoded
        )
    body = _JAVA_STORE + count.to_bytes(4) + entries
    # The format's checksum, under the password that Java ships with.
    return body + hashlib.sha1("changeit".encode("utf-16-be") + b"Mighty Aphrodite" + body).digest()
