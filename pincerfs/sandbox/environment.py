"""Which variables reach the sandbox: all but secrets, and those that point at what is not there."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from twin.paths import within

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

_is_secret_name = re.compile(
    r"""SECRET | PASSW(OR)?D | PASSPHRASE | CREDENTIAL | (API|ACCESS|PRIVATE|AUTH)KEY | TOKEN(?!S|IZ)
    | (^|_) (KEYS?|PASS|PW|PAT|AUTH(ORIZATION)?|BEARER|JWT|COOKIES?|DSN|SALT|WEBHOOK|MNEMONIC|TOKENS) (_|\d*$)
    | _PWD$ | _SESSION$ | ^OP_SESSION_ | CONNECTION_?STRING""",
    re.VERBOSE,
).search
# A switch or a count is no secret, whatever it is called: MAX_THINKING_TOKENS=8000, DISABLE_AUTH=true.
_is_switch = re.compile(r"|[01]|true|false|yes|no|on|off", re.IGNORECASE).fullmatch
_is_count = re.compile(r".*(TOKENS|_LIMIT|_LENGTH|_SIZE|_MS|_SECONDS|_TTL)=\d+").fullmatch
_has_secret_shape = re.compile(
    r"""://[^/\s@]*:[^/\s@]+@ | ://[\w-]{20,}@ | PRIVATE\ KEY----- | \beyJ[\w-]{8,}\.[\w-]{8,}\.
    | \b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|xox[a-z]-|npm_|pypi-|hf_|AIza|ya29\.)[\w-]{20,}
    | \b(AKIA|ASIA)[A-Z0-9]{16}\b | hooks\.slack\.com/ | /api/webhooks/
    | (?i: (password|passwd|[;&?]pwd|secret|token|api[_-]?key|_auth|[;&?](account)?key|[&?]sig)
           ["']?\s*[=:]\s*["']?[^\s"'$]{4,} | \b(bearer|basic)\ [\w.+/=-]{12,})""",
    re.VERBOSE,
).search
_long_words = re.compile(r"[A-Za-z0-9+/_-]{20,}").findall
_syllables = re.compile(r"[a-z]{3,}").findall


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.upper(), pattern.upper()) for pattern in patterns)


def holds_secret(text: str) -> bool:
    """By its look alone. Quicker and stricter than the content vote: a false alarm costs only an --env."""
    if _has_secret_shape(text):
        return True
    return not text.startswith("/") and "://" not in text and any(map(_is_random, _long_words(text)))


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


def is_secret_variable(name: str, value: str) -> bool:
    if _is_secret_name(name.upper()):
        return not (_is_switch(value) or _is_count(f"{name.upper()}={value}"))
    return holds_secret(value)


def _dangles(name: str, value: str, writable: list[str]) -> bool:
    if value.startswith("/") and matches(name, WRITTEN_TO):
        return not any(within(value, folder) for folder in writable)
    return matches(name, LEFT_OUTSIDE)


def _is_random(word: str) -> bool:
    """Mixed case in no order. Hashes and ids are in one case, and names have syllables and separators."""
    separators, in_syllables = sum(map(word.count, "/_-")), sum(map(len, _syllables(word)))
    return (
        word.lower() != word != word.upper() and separators < len(word) / 7 and in_syllables < len(word) * 0.4
    )
