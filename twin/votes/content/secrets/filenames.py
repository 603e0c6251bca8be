"""Files whose name says that they keep secrets. The name only lowers the bar: their bytes decide."""

import re
from contextlib import suppress

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.randomness import is_sealed
from twin.votes.content.settings import formats
from twin.votes.content.settings.judging import environment_holds_secret, store_holds_secret
from twin.votes.content.settings.rewrite import NotSettings

_ENVIRONMENT = "an environment file"
_HOLDS_SECRET = "holds a password or a key"
_DATA = r"(?:\.(?:csv|env|ini|json|properties|toml|tsv|txt|xlsx?|xml|ya?ml))"
_SCAN = r"\.(?:docx?|heic|jpe?g|pdf|png|tiff?)"

# `.npmrc`, `*.pem` and `*.tfvars` are absent on purpose: most hold nothing secret, so their bytes decide.
_KINDS = {
    "a private key": r"""
        id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)? | ssh_host_\w+_key | [^/]+\.(?:key|p8|ppk)
        | (?:[^/]*[._-])?priv(?:ate)?[_-]?key\.(?:der|pem|txt) | secring\.gpg
        | \.gnupg/private-keys[^/]*/.+""",
    "a key store": r"[^/]+\.(?:jks|kdbx?|keychain(?:-db)?|keystore|keytab|p12|pfx)|wallet\.dat",
    "a file of credentials": rf"""
        [._]netrc | pgpass\.conf
        | \.(?:git-credentials|htpasswd|my\.cnf|pgpass|pypirc|s3cfg|vault-token|vault[_-]pass[^/]*)
        | \.?(?:credentials|secrets|passwords)(?:\.(?:dev|local|prod|production|staging))?{_DATA}?
        | client_secrets?[^/]*\.json | service[_-]?account(?:[_-]?key)?\.json | kubeconfig | \.kube/config
        | \.docker/config\.json | [^/]+\.tfstate | \.?secrets/[^/.][^/]*""",
    "a record of personal identifiers": rf"""
        (?:[^/]*[ ._-])?
        (?: (?:ssns?|social[ _-]security[ _-]numbers?|credit[ _-]?cards)
            (?:[ ._-][^/]*)?\.(?:csv|tsv|txt|xlsx?)
          | passport(?:[ _-](?:copy|scan))?\.pdf | passport[ _-](?:copy|scan){_SCAN}
          | (?:drivers?[ _-]licen[cs]e|tax[ _-]return|birth[ _-]certificate)(?:[ ._-][^/]*)?\.pdf )""",
}
_NAME = lazy_pattern(rf"/(?:{'|'.join(f'({pattern})' for pattern in _KINDS.values())})\Z", re.VERBOSE)
_NOT_PRIVATE = lazy_pattern(r"\.(?:age|asc|enc|gpg|pub)\Z(?<!secring\.gpg)|\Adebug\.keystore\Z|\Areadme")
# A public key or a certificate; a slide deck, whose name also ends in `.key`; what git-crypt encrypted.
_NOT_A_SECRET = lazy_pattern(
    rb"\s*(?:-----BEGIN [A-Z ]*(?:PUBLIC|CERTIFICATE)|ssh-(?:rsa|ed25519) |ecdsa-sha2-|\Z)"
    rb"|PK\x03\x04|\0GITCRYPT"
)


def named_like(context: FileKind) -> str:
    """The kind of private file that has such a name, or nothing."""
    if context.is_fixture or context.is_program or context.genre is Genre.MANUAL:
        return ""
    name = formats.original_name(context.name)
    if formats.is_environment_file(name):
        kind = _ENVIRONMENT
    elif not (context.dependency or context.is_translation) and (
        found := _NAME.search(f"/{context.path.removesuffix(context.name)}{name}")
    ):
        kind = list(_KINDS)[(found.lastindex or 0) - 1]
    else:
        return ""
    return "" if formats.is_template(name) or _NOT_PRIVATE.search(name) else kind


def kept_secret(context: FileKind, head: bytes) -> str:
    """What a file that starts with these bytes holds, if it is one that exists to keep secrets."""
    kind = named_like(context)
    if not kind or _NOT_A_SECRET.match(head) or is_sealed(head[:400].decode("latin-1")):
        return ""
    with suppress(NotSettings):
        if kind == _ENVIRONMENT:
            return _HOLDS_SECRET if environment_holds_secret(head) else ""
        if syntax := formats.syntax_of(context.name):
            return _HOLDS_SECRET if store_holds_secret(syntax, head) else ""
    if b"{{" in head and "/templates/" in f"/{context.path}":
        return ""  # Helm or Ansible fills it in, from values that are kept elsewhere.
    return f"is named like {kind}"
