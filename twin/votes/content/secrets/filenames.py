"""Files that are known by their name to hold secrets or personal identifiers."""

import re

from twin.votes.content.file_kind import FileKind, Genre

_DATA = r"(?:\.(?:csv|env|ini|json|properties|toml|tsv|txt|xlsx?|xml|ya?ml))"
_SCAN = r"\.(?:docx?|heic|jpe?g|pdf|png|tiff?)"
_COPY = r"(?:~|[._-](?:backup|bak|copy|old|orig|save|swp|\d+))?"

# `.npmrc`, `*.pem` and `*.tfvars` are absent on purpose: most hold nothing secret, so their bytes decide.
_KINDS = {
    "an environment file": r"\.?\.env(?:[._-][^/]*)?|[^/]+\.env|\.dev\.vars",
    "a private key": r"""
        id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)? | ssh_host_\w+_key | [^/]+\.(?:key|p8|ppk)
        | (?:[^/]*[._-])?priv(?:ate)?[_-]?key\.(?:der|pem|txt) | secring\.gpg
        | \.gnupg/private-keys[^/]*/.+""",
    "a key store": r"[^/]+\.(?:jks|kdbx?|keychain(?:-db)?|keystore|keytab|p12|pfx)|wallet\.dat",
    "a file of credentials": rf"""
        [._]netrc | \.(?:git-credentials|htpasswd|my\.cnf|pgpass|pypirc|s3cfg|vault-token|vault[_-]pass[^/]*)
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
_NAME = re.compile(rf"/(?:{'|'.join(f'({pattern})' for pattern in _KINDS.values())}){_COPY}\Z", re.VERBOSE)
_HARMLESS = re.compile(
    r"(?:^|[._-])(?:defaults?|dist|enc|examples?|j2|pub|public|samples?|schema|skel|sops|template|tmpl|tpl)"
    r"(?:[._-]|$)|^debug\.keystore$|^readme"
)


def named_like(context: FileKind) -> str:
    """The kind of private file that has such a name, or nothing."""
    if context.dependency or context.genre in (Genre.CODE, Genre.MANUAL):
        return ""
    found = _NAME.search("/" + context.path)
    if not found or not found.lastindex or _HARMLESS.search(context.name):
        return ""
    return list(_KINDS)[found.lastindex - 1]
