"""Which variables reach the sandbox: all but secrets, and those that point at what is not there."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from twin.paths import within
from twin.votes.content.secrets.by_look import is_secret_variable

# The user's session, and places that pincerfs has moved into the private home.
LEFT_OUTSIDE = """
    SSH_AUTH_SOCK SSH_AGENT_PID *_ASKPASS GPG_AGENT_INFO GPG_TTY GNUPGHOME GNOME_KEYRING_* KRB5CCNAME DBUS_*
    DISPLAY WAYLAND_* XAUTHORITY SESSION_MANAGER ICEAUTHORITY AT_SPI_BUS* PULSE_* SWAYSOCK I3SOCK
    NOTIFY_SOCKET DOCKER_HOST CONTAINER_HOST TMUX TMUX_PANE STY ZELLIJ* NVIM NVIM_LISTEN_ADDRESS
    KITTY_LISTEN_ON WEZTERM_UNIX_SOCKET VSCODE_*IPC* VSCODE_GIT_* WSL_INTEROP GIT_CONFIG* OLDPWD
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME
""".split()  # noqa: SIM905
# Folders that tools write to. Outside the home they would be read-only or absent, so the default is better.
WRITTEN_TO = (
    "*CACHE",
    "*CACHE_DIR",
    "*CACHEPREFIX",
    "*_TARGET_DIR",
    "CARGO_HOME",
    "GOPATH",
    "GRADLE_USER_HOME",
)
TEMPORARY = ("TMPDIR", "TMP", "TEMP")
# Each names a file or folder of certificates, which must be there for TLS to work.
CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "*_SSL_CERT_FILE", "*_CA_BUNDLE", "*_CA_CERTS", "*_CA_CERTS_FILE"),
    *("*_CAINFO", "*_CAFILE", "*_CA_CERTIFICATE", "*_SSL_ROOTS_FILE_PATH", "PIP_CERT"),
)
# The way out to the network, so they pass even with a password in them.
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
# Where packages come from. Without one, a tool would silently turn to the public registry.
MIRRORS = ("GOPROXY", "*_INDEX_URL", "UV_*INDEX", "*_REGISTRY", "*_REGISTRY_SERVER", "*_MIRROR", "*_REPOURL")

_LOGIN_IN_URL = re.compile(r"""(?<=://)(?:[^/\s"'<>:@]*:[^/\s"'<>]*|[\w.-]{20,})@""")
_plain_parts = re.compile(r"[*?]|\[.*\]").split


def matches(name: str, patterns: Iterable[str]) -> bool:
    name = name.upper()
    # Compiling each pattern would add to every start, and most can be ruled out by their plain parts.
    likely = (each for each in map(str.upper, patterns) if all(part in name for part in _plain_parts(each)))
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in likely)


def without_login(text: str) -> str:
    """With the password or token taken out of each URL."""
    return _LOGIN_IN_URL.sub("", text)


def withheld(host: Mapping[str, str], inside: Mapping[str, str]) -> list[str]:
    """The names of the user's secret variables that the sandbox lacks, or has only in part."""
    differing = (
        name
        for name, value in host.items()
        if inside.get(name) in (None, without_login(value)) and inside.get(name) != value
    )
    return sorted(
        name
        for name in differing
        if not matches(name, (*LEFT_OUTSIDE, *WRITTEN_TO, *PROXIES)) and is_secret_variable(name, host[name])
    )


def filtered(host: Mapping[str, str], own: Iterable[str], writable: Iterable[str]) -> dict[str, str]:
    """`own` holds the patterns of variables that pass whatever they hold."""
    own, writable = (*own, *PROXIES), list(writable)
    host = {name: without_login(value) if matches(name, MIRRORS) else value for name, value in host.items()}
    secrets = {name: value for name, value in host.items() if is_secret_variable(name, value)}
    # One of these is as secret under another name. A short one may be a word, and a path only leads to one.
    telling = [value for value in secrets.values() if len(value) >= 16 and not value.startswith("/")]
    kept = {
        name: value
        for name, value in host.items()
        if matches(name, own)
        or not (name in secrets or any(each in value for each in telling) or _dangles(name, value, writable))
    }
    return kept | {name: "/tmp" for name in TEMPORARY if name in kept}


def _dangles(name: str, value: str, writable: list[str]) -> bool:
    if value.startswith("/") and matches(name, WRITTEN_TO):
        return not any(within(value, folder) for folder in writable)
    return matches(name, LEFT_OUTSIDE)
