"""How names are looked up in a gated sandbox. The host's own files and search domains apply at the gate."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from pincerfs.network.addresses import GATE_PORT, RESOLVER

_PROXY_NAMES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")


def resolver_files() -> dict[str, bytes]:
    switch = Path("/etc/nsswitch.conf")
    others = re.sub(rb"(?m)^\s*hosts:.*\n?", b"", switch.read_bytes() if switch.exists() else b"")
    return {
        "/etc/resolv.conf": f"nameserver {RESOLVER}\nsearch .\n".encode(),
        "/etc/hosts": os.fsencode(
            f"127.0.0.1 localhost {os.uname().nodename}\n::1 localhost ip6-localhost\n"
        ),
        "/etc/nsswitch.conf": b"hosts: files dns\n" + others,
    }


def proxies_in(variables: Mapping[str, str]) -> dict[str, str]:
    """By their names in lower case, which is also the spelling that wins."""
    return {name.lower(): value for name, value in sorted(variables.items()) if name.lower() in _PROXY_NAMES}


def gate_as_proxy() -> dict[str, str]:
    """Where the kernel cannot redirect, these lead programs that heed them to the gate on any port."""
    address = f"http://127.0.0.1:{GATE_PORT}"
    variables = {"http_proxy": address, "https_proxy": address, "no_proxy": "localhost,127.0.0.1,::1"}
    return (
        variables | {name.upper(): value for name, value in variables.items()} | {"NODE_USE_ENV_PROXY": "1"}
    )
